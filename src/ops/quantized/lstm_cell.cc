// One step of TFLite's integer LSTM, bit for bit: a step that rounds otherwise feeds its error to all later ones.
//
// The inputs are the sums of integer products for the input, forget, cell and output gates, as floats: four with the
// step's input and the bias, four with the previous output, and then the int16 cell. "sum_scales" has the real value of
// one unit of each sum. The outputs are the int8 output and the new cell.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/fixed_point.h"
#include "ops/quantized/quantization_attributes.h"
#include "ops/quantized/tables.h"

namespace sigrun::ops {
namespace {

enum Gate { kInputGate, kForgetGate, kCellGate, kOutputGate, kGates };
constexpr int kCell = 2 * kGates;
constexpr int kFractionBits = 15;
constexpr int kGateIntegerBits = 3;

/// Rounds ties away from zero.
int64_t shiftDown(int64_t value, int bits) {
  return bits == 0 ? value : (value + (int64_t{1} << (bits - 1)) - (value < 0 ? 1 : 0)) >> bits;
}

int16_t saturated(int64_t value) { return static_cast<int16_t>(std::clamp<int64_t>(value, INT16_MIN, INT16_MAX)); }

/// Multiplies by a fraction of 31 bits and a power of two, and rounds after each.
class Multiplier {
 public:
  Multiplier() = default;
  explicit Multiplier(float real) {
    require(real >= 0 && real < 0x1p16F, "the scales give the multiplier ", real);
    fraction_ = std::llround(std::ldexp(std::frexp(double{real}, &exponent_), 31));
  }

  int64_t operator()(int64_t value) const {
    const int firstShift = 31 - std::max(exponent_, 0);
    const int64_t product = (value * fraction_ + (int64_t{1} << (firstShift - 1))) >> firstShift;
    return shiftDown(product, std::clamp(-exponent_, 0, 40));
  }

 private:
  int64_t fraction_ = 0;
  int exponent_ = 0;
};

struct Cell {
  std::array<Multiplier, 2 * kGates> toGate;
  int integerBits;
  int64_t bound;
  Multiplier toOutput;
  int32_t outputZeroPoint;

  void operator()(RunContext& run) const {
    const auto size = static_cast<int>(run.input(kCell).size());
    // With room for what the kernels write past a row.
    Tensor scratch(DataType::kInt16, {kGates, size + int64_t{8}});
    const auto row = [&](int gate) { return scratch.mutableData<int16_t>() + gate * scratch.dim(1); };
    int16_t* const gates[] = {row(kInputGate), row(kForgetGate), row(kCellGate), row(kOutputGate)};
    for (int gate = 0; gate < kGates; ++gate) {
      std::fill_n(gates[gate], size, 0);
      for (const int part : {gate, kGates + gate}) {
        const auto* sums = run.input(part).data<float>();
        for (int index = 0; index < size; ++index) {
          // In this order, a NaN gives the lower bound.
          const auto sum = static_cast<int64_t>(std::min(std::max(-0x1p31F, sums[index]), 0x1p31F));
          gates[gate][index] = saturated(gates[gate][index] + toGate[part](sum));
        }
      }
      (gate == kCellGate ? kernels::fixedPointTanh : kernels::fixedPointSigmoid)(gates[gate], size, kGateIntegerBits);
    }

    const auto* previous = run.input(kCell).data<int16_t>();
    auto* cell = run.output(1).mutableData<int16_t>();
    int16_t* const squashed = gates[kCellGate];
    for (int index = 0; index < size; ++index) {
      const int64_t kept = shiftDown(gates[kForgetGate][index] * previous[index], kFractionBits);
      const int64_t added = shiftDown(gates[kInputGate][index] * gates[kCellGate][index], kFractionBits + integerBits);
      squashed[index] = cell[index] = saturated(std::clamp(kept + added, -bound, bound));
    }
    kernels::fixedPointTanh(squashed, size, integerBits);
    auto* output = run.output(0).mutableData<int8_t>();
    for (int index = 0; index < size; ++index) {
      const int64_t value = toOutput(gates[kOutputGate][index] * squashed[index]) + outputZeroPoint;
      output[index] = static_cast<int8_t>(std::clamp<int64_t>(value, INT8_MIN, INT8_MAX));
    }
  }
};

Computation lstmCell(PrepareContext& op) {
  const Attributes& attrs = op.attrs();
  const Shape& shape = op.input(kCell).shape();
  const kernels::ByteFormat output = byteFormatIn(attrs, QuantizedRole::kOutput, DataType::kInt8);
  const float cellScale = attrs.number("cell_scale");
  const float clip = attrs.number("cell_clip");
  require(cellScale > 0 && cellScale < 1, "the cell has the scale ", cellScale);
  Cell cell{.integerBits = kFractionBits + static_cast<int>(std::lround(std::log2(cellScale))),
            .bound = clip > 0 ? static_cast<int64_t>(std::min<float>(clip / cellScale, INT16_MAX)) : INT32_MAX,
            .toOutput = Multiplier(std::ldexp(1 / output.scale, -2 * kFractionBits)),
            .outputZeroPoint = output.zeroPoint};
  require(cell.integerBits >= 0 && cell.integerBits <= kernels::kMostIntegerBits, "the cell's scale ", cellScale,
          " is not between 2^-15 and 2^-9");
  const std::vector<float>& sumScales = attrs.numbers("sum_scales");
  for (int part = 0; part < kCell; ++part) {
    require(op.input(part).shape() == shape, "the gates ", op.input(part).shape(), " do not fit the cell ", shape);
    cell.toGate[part] = Multiplier(std::ldexp(sumScales[part], kFractionBits - kGateIntegerBits));
  }
  op.declareOutput(0, DataType::kInt8, shape);
  op.declareOutput(1, DataType::kInt16, shape);
  return cell;
}

}  // namespace

OpTable quantizedLstmOps() {
  static constexpr OpDefinition kTable[] = {{"_QuantizedLstmCell", lstmCell}};
  return kTable;
}

}  // namespace sigrun::ops
