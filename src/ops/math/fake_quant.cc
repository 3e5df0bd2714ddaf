// Rounding floats to the values that a quantised tensor could hold.
#include <algorithm>
#include <cmath>

#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

/// The integers that values are mapped to.
struct Levels {
  explicit Levels(const Attributes& attrs) {
    const int64_t bits = attrs.integer("num_bits", 8);
    require(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16, not ", bits);
    lowest = attrs.flag("narrow_range") ? 1 : 0;
    highest = static_cast<float>((1 << bits) - 1);
  }

  float lowest;
  float highest;
};

/// Rounds every `stride`th value. The range is first moved a little, so that 0 falls on a level.
void quantize(std::span<const float> input, float* output, size_t stride, float min, float max, const Levels& levels) {
  const bool isUnset = min == 0 && max == 0;
  const float scale = (max - min) / (levels.highest - levels.lowest);
  const float inverseScale = (levels.highest - levels.lowest) / (max - min);
  const float zeroLevel = std::clamp(std::round(levels.lowest - min / scale), levels.lowest, levels.highest);
  const float low = (levels.lowest - zeroLevel) * scale;
  const float high = (levels.highest - zeroLevel) * scale;
  const float stepsToZero = std::floor(-low * inverseScale + 0.5F);
  for (size_t i = 0; i < input.size(); i += stride) {
    const float aboveLow = std::max(std::min(input[i], high), low) - low;
    output[i] = isUnset ? 0 : std::floor(aboveLow * inverseScale - stepsToZero + 0.5F) * scale;
  }
}

Computation withArguments(PrepareContext& op) {
  const float min = op.attrs().number("min", -6);
  const float max = op.attrs().number("max", 6);
  require(min < max, "min must be less than max, but they are ", min, " and ", max);
  op.declareOutput(0, DataType::kFloat, op.input(0).shape());
  return [=, levels = Levels(op.attrs())](RunContext& op) {
    quantize(op.input(0).values<float>(), op.output(0).mutableData<float>(), 1, min, max, levels);
  };
}

Computation withRanges(PrepareContext& op, const Shape& rangeShape) {
  require(op.input(1).shape() == rangeShape && op.input(2).shape() == rangeShape, "min and max must have shape ",
          rangeShape, ", but have ", op.input(1).shape(), " and ", op.input(2).shape());
  op.declareOutput(0, DataType::kFloat, op.input(0).shape());
  return [levels = Levels(op.attrs())](RunContext& op) {
    const std::span<const float> mins = op.input(1).values<float>();
    const float* maxes = op.input(2).data<float>();
    for (size_t channel = 0; channel < mins.size(); ++channel) {
      quantize(op.input(0).values<float>().subspan(channel), op.output(0).mutableData<float>() + channel, mins.size(),
               mins[channel], maxes[channel], levels);
    }
  };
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
