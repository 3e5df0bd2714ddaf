// Rounding floats to the values that a quantised tensor could hold.
#include "ops/math/elementwise.h"
#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

/// Rounds input 0 to levels between `min` and `max`, which are first moved a little, so that 0 falls on a level.
Computation quantize(PrepareContext& op, ProgramBuilder& program, Operand min, Operand max) {
  const int64_t bits = op.attrs().integer("num_bits", 8);
  require(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16, not ", bits);
  const auto apply = [&](std::string_view name, std::initializer_list<Operand> operands) {
    return applyElementwise(program, name, operands);
  };
  const Operand half = program.constant(DataType::kFloat, 0.5);
  const auto round = [&](Operand x) { return apply("Floor", {apply("AddV2", {x, half})}); };

  const Operand lowestLevel = program.constant(DataType::kFloat, op.attrs().flag("narrow_range") ? 1 : 0);
  const Operand highestLevel = program.constant(DataType::kFloat, (1 << bits) - 1);
  const Operand steps = apply("Sub", {highestLevel, lowestLevel});
  const Operand width = apply("Sub", {max, min});
  const Operand scale = apply("RealDiv", {width, steps});
  // A range that was never set, from 0 to 0, gives zeros.
  const Operand inverseScale = apply("DivNoNan", {steps, width});
  const Operand exactZeroLevel = apply("Sub", {lowestLevel, apply("DivNoNan", {min, scale})});
  const Operand zeroLevel = apply("ClipByValue", {round(exactZeroLevel), lowestLevel, highestLevel});
  const Operand stepsBelowZero = apply("Sub", {zeroLevel, lowestLevel});
  const Operand low = apply("Mul", {apply("Neg", {stepsBelowZero}), scale});
  const Operand high = apply("Mul", {apply("Sub", {highestLevel, zeroLevel}), scale});

  const Operand aboveLow = apply("Sub", {apply("ClipByValue", {program.input(0), low, high}), low});
  const Operand level = round(apply("Sub", {apply("Mul", {aboveLow, inverseScale}), stepsBelowZero}));
  const Operand result = apply("Mul", {level, scale});
  return program.finish({&result, 1});
}

Computation withArguments(PrepareContext& op) {
  const float min = op.attrs().number("min", -6);
  const float max = op.attrs().number("max", 6);
  require(min < max, "min must be less than max, but they are ", min, " and ", max);
  ProgramBuilder program(op);
  return quantize(op, program, program.constant(DataType::kFloat, min), program.constant(DataType::kFloat, max));
}

Computation withRanges(PrepareContext& op, const Shape& rangeShape) {
  require(op.input(1).shape() == rangeShape && op.input(2).shape() == rangeShape, "min and max must have shape ",
          rangeShape, ", but have ", op.input(1).shape(), " and ", op.input(2).shape());
  ProgramBuilder program(op);
  return quantize(op, program, program.input(1), program.input(2));
}

Computation withVariables(PrepareContext& op) { return withRanges(op, {}); }

Computation withVariablesPerChannel(PrepareContext& op) { return withRanges(op, {op.input(0).dim(-1)}); }

}  // namespace

OpTable fakeQuantOps() {
  static constexpr OpDefinition kTable[] = {
      {"FakeQuantWithMinMaxArgs", withArguments},
      {"FakeQuantWithMinMaxVars", withVariables},
      {"FakeQuantWithMinMaxVarsPerChannel", withVariablesPerChannel},
  };
  return kTable;
}

}  // namespace sigrun::ops
