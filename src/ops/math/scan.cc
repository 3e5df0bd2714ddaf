// Running totals along an axis.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/complex.h"
#include "kernels/conversion.h"
#include "ops/math/axes.h"
#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

using enum DataType;

struct Scan {
  kernels::AxisSplit split;
  /// Whether a total leaves out the element at its own place.
  bool isExclusive;
  bool isReversed;

  template <typename T, typename Combine>
  void run(const Tensor& from, Tensor& to, T identity, Combine combine) const {
    const auto [outer, length, inner] = split;
    const int step = isReversed ? -inner : inner;
    const int lag = isExclusive ? step : 0;
    for (int slice = 0; slice < outer; ++slice) {
      const int start = (slice * length + (isReversed ? length - 1 : 0)) * inner;
      const T* input = from.data<T>() + start;
      T* output = to.mutableData<T>() + start;
      for (int i = 0; i < inner; ++i) output[i] = isExclusive ? identity : input[i];
      T total = *output;  // Of the first column. Reading it back from memory would be slow when that is the only one.
      for (int position = 1; position < length; ++position) {
        input += step;
        output += step;
        *output = total = combine(total, input[-lag]);
        for (int i = 1; i < inner; ++i) output[i] = combine(output[i - step], input[i - lag]);
      }
    }
  }
};

using ScanLoop = void (*)(const Scan&, const Tensor&, Tensor&);

constexpr Types<float, double, uint64_t, Complex128> kSummedTypes;

void sums(const Scan& scan, const Tensor& from, Tensor& to) {
  dispatch(kSummedTypes, from.dtype(), [&]<typename T>() { scan.run(from, to, T(0), [](T a, T b) { return a + b; }); });
}

void products(const Scan& scan, const Tensor& from, Tensor& to) {
  dispatch(kSummedTypes, from.dtype(), [&]<typename T>() { scan.run(from, to, T(1), [](T a, T b) { return a * b; }); });
}

void logSumExps(const Scan& scan, const Tensor& from, Tensor& to) {
  dispatch(kFloatTypes, from.dtype(), [&]<typename T>() {
    scan.run(from, to, -std::numeric_limits<T>::infinity(), [](double a, double b) {
      const double larger = std::max(a, b);
      return static_cast<T>(std::isinf(larger) && a == b ? larger : larger + std::log1p(std::exp(-std::abs(a - b))));
    });
  });
}

Computation prepareScan(PrepareContext& op, ScanLoop loop) {
  const TensorType& input = op.input(0);
  require(op.input(1).rank() == 0, "the axis must be a scalar, not ", op.input(1));
  const int axis = input.shape().resolveAxis(op.value(1).toInteger());
  // Unsigned integers wrap around, and give the same bits.
  const DataType computed = isInteger(input.dtype())    ? kUint64
                            : isFloating(input.dtype()) ? input.dtype()
                                                        : widestOfKind(input.dtype());
  op.declareOutput(0, input.dtype(), input.shape());
  if (input.size() == 0) return {};
  const Scan scan{splitAround(input.shape(), axis, axis + 1), op.attrs().flag("exclusive"), op.attrs().flag("reverse")};
  return [=](RunContext& op) {
    if (op.input(0).dtype() == computed) return loop(scan, op.input(0), op.output(0));
    Tensor totals(computed, op.input(0).shape());
    loop(scan, kernels::converted(op.input(0), computed), totals);
    kernels::convertInto(totals, op.output(0));
  };
}

template <ScanLoop kLoop>
Computation scan(PrepareContext& op) {
  return prepareScan(op, kLoop);
}

}  // namespace

OpTable scanOps() {
  static constexpr OpDefinition kTable[] = {
      {"Cumsum", scan<sums>},
      {"Cumprod", scan<products>},
      {"CumulativeLogsumexp", scan<logSumExps>},
  };
  return kTable;
}

}  // namespace sigrun::ops
