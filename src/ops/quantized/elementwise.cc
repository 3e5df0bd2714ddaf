// Conversion to and from real numbers, lookup tables, and arithmetic on bytes.
#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/byte_elementwise.h"
#include "kernels/parallel.h"
#include "ops/evaluate.h"
#include "ops/quantized/quantization_attributes.h"
#include "ops/quantized/tables.h"

namespace sigrun::ops {
namespace {

using kernels::ByteArithmetic;
using kernels::ByteFormat;

constexpr Types<int16_t, int32_t, int64_t> kWideTypes;
/// In multiply-adds.
constexpr int64_t kCostPerElement = 4;

/// Calls `visit(start, count)` on ranges that cover `size` elements, on several threads.
void inParallel(int64_t size, FunctionRef<void(int, int)> visit) {
  kernels::parallelFor(size, size * kCostPerElement, [&](int64_t begin, int64_t end, int /*lane*/) {
    visit(static_cast<int>(begin), static_cast<int>(end - begin));
  });
}

/// The runs of a tensor's elements that share a scale and a zero point.
class QuantizedRuns {
 public:
  QuantizedRuns(const Attributes& attrs, QuantizedRole role, const TensorType& type)
      : size_(type.size()), length_(size_) {
    const std::vector<float>& scales = scalesIn(attrs, role);
    for (int channel = 0; channel < scales.size(); ++channel) {
      // Wider integers have no zero point, or a small one.
      formats_.push_back(
          elementSize(type.dtype()) == 1
              ? byteFormatIn(attrs, role, type.dtype(), channel)
              : ByteFormat{true, scales[channel], static_cast<int32_t>(zeroPointsIn(attrs, role)[channel])});
    }
    if (scales.size() == 1) return;
    const int axis = type.shape().resolveAxis(attrs.integer("axis"));
    require(type.dim(axis) == scales.size(), scales.size(), " scales do not fit axis ", axis, " of ", type);
    length_ = type.shape().product(axis + 1, type.rank());
  }

  /// Calls `visit(format, start, count)`, which must be fit for parallelFor().
  void forEach(FunctionRef<void(const ByteFormat&, int, int)> visit) const {
    inParallel(size_, [&](int start, int count) {
      for (const int end = start + count; start < end; start += count) {
        count = static_cast<int>(std::min<int64_t>(length_ - start % length_, end - start));
        visit(formats_[start / length_ % formats_.size()], start, count);
      }
    });
  }

 private:
  int64_t size_;
  int64_t length_;
  std::vector<ByteFormat> formats_;
};

Computation dequantize(PrepareContext& op) {
  op.declareOutput(0, DataType::kFloat, op.input(0).shape());
  return [runs = QuantizedRuns(op.attrs(), QuantizedRole::kInput, op.input(0))](RunContext& run) {
    const Tensor& input = run.input(0);
    auto* reals = run.output(0).mutableData<float>();
    if (elementSize(input.dtype()) == 1) {
      return runs.forEach([&](const ByteFormat& format, int start, int count) {
        kernels::dequantizeBytes(bytesOf(input) + start, format, reals + start, count);
      });
    }
    dispatch(kWideTypes, input.dtype(), [&]<typename T>() {
      runs.forEach([reals, stored = input.data<T>()](const ByteFormat& format, int start, int count) {
        for (int index = start; index < start + count; ++index) {
          reals[index] = (static_cast<float>(stored[index]) - static_cast<float>(format.zeroPoint)) * format.scale;
        }
      });
    });
  };
}

Computation quantize(PrepareContext& op) {
  const TensorType type(op.attrs().type("out_type"), op.input(0).shape());
  op.declareOutput(0, type.dtype(), type.shape());
  return [runs = QuantizedRuns(op.attrs(), QuantizedRole::kOutput, type)](RunContext& run) {
    const auto* reals = run.input(0).data<float>();
    Tensor& output = run.output(0);
    if (elementSize(output.dtype()) == 1) {
      return runs.forEach([&](const ByteFormat& format, int start, int count) {
        kernels::quantizeBytes(reals + start, format, mutableBytesOf(output) + start, count);
      });
    }
    dispatch(Types<int16_t, int32_t>(), output.dtype(), [&]<typename T>() {
      runs.forEach([reals, stored = output.mutableData<T>()](const ByteFormat& format, int start, int count) {
        for (int index = start; index < start + count; ++index) {
          const double value = std::nearbyint(double{reals[index]} / format.scale) + format.zeroPoint;
          // In this order NaN becomes the lowest value.
          stored[index] = static_cast<T>(
              std::min<double>(std::max<double>(std::numeric_limits<T>::min(), value), std::numeric_limits<T>::max()));
        }
      });
    });
  };
}

/// Input 1 has the result for each byte, in the order of their bits.
Computation lookUpBytes(PrepareContext& op) {
  const TensorType& table = op.input(1);
  require(elementSize(op.input(0).dtype()) == 1 && elementSize(table.dtype()) == 1 && table.size() == 256,
          "cannot look ", op.input(0), " up in ", table);
  op.declareOutput(0, table.dtype(), op.input(0).shape());
  return [](RunContext& run) {
    inParallel(run.input(0).size(), [&](int start, int count) {
      kernels::lookUpBytes(bytesOf(run.input(0)) + start, bytesOf(run.input(1)), mutableBytesOf(run.output(0)) + start,
                           count);
    });
  };
}

/// `operand` as a pattern that repeats throughout `shape`, long enough for the kernel to pay.
Tensor asPattern(const Tensor& operand, const Shape& shape, ModelState& state) {
  constexpr int64_t kShortestPattern = 1024;
  if (operand.size() == shape.elementCount()) return operand;
  int firstAxis = 0;
  while (firstAxis < operand.rank() && operand.dim(firstAxis) == 1) ++firstAxis;
  const Shape own = operand.shape().slice(firstAxis);
  const Shape period = shape.slice(shape.rank() - own.rank());
  const Shape repeated = Shape{std::max<int64_t>(kShortestPattern / period.elementCount(), 1)}.append(period);
  if (repeated.elementCount() == operand.size()) return operand;
  const Tensor dims = Tensor::ofIndices(DataType::kInt32, {repeated.rank()}, repeated.toVector());
  return evaluate("BroadcastTo", {operand.reshaped(own), dims}, {}, state);
}

Computation arithmetic(PrepareContext& op, ByteArithmetic::Kind kind) {
  const Attributes& attrs = op.attrs();
  const ByteArithmetic arithmetic{kind, byteFormatIn(attrs, QuantizedRole::kInput, op.input(0).dtype()),
                                  byteFormatIn(attrs, QuantizedRole::kSecondInput, op.input(1).dtype()),
                                  byteResultIn(attrs)};
  op.declareOutput(0, attrs.type("out_type"), broadcastShapes(op.input(0).shape(), op.input(1).shape()));
  return [arithmetic](RunContext& run) {
    Tensor& output = run.output(0);
    const Tensor left = asPattern(run.input(0), output.shape(), run.state());
    const Tensor right = asPattern(run.input(1), output.shape(), run.state());
    inParallel(output.size(), [&](int start, int count) {
      for (const int end = start + count; start < end; start += count) {
        const int64_t leftStart = start % left.size();
        const int64_t rightStart = start % right.size();
        count = static_cast<int>(std::min({left.size() - leftStart, right.size() - rightStart, int64_t{end - start}}));
        kernels::combineBytes(arithmetic, bytesOf(left) + leftStart, bytesOf(right) + rightStart,
                              mutableBytesOf(output) + start, count);
      }
    });
  };
}

Computation add(PrepareContext& op) { return arithmetic(op, ByteArithmetic::Kind::kAdd); }
Computation subtract(PrepareContext& op) { return arithmetic(op, ByteArithmetic::Kind::kSubtract); }
Computation multiply(PrepareContext& op) { return arithmetic(op, ByteArithmetic::Kind::kMultiply); }

}  // namespace

OpTable quantizedElementwiseOps() {
  static constexpr OpDefinition kTable[] = {
      {"_Dequantize", dequantize}, {"_Quantize", quantize},     {"_LookUpBytes", lookUpBytes},
      {"_QuantizedAddV2", add},    {"_QuantizedSub", subtract}, {"_QuantizedMul", multiply},
  };
  return kTable;
}

}  // namespace sigrun::ops
