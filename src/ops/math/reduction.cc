// Reductions. Floats go to the SIMD kernels; other numbers are widened and go through one plain loop.
#include "kernels/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/complex.h"
#include "kernels/conversion.h"
#include "ops/math/axes.h"
#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

using enum DataType;
using kernels::AxisSplit;

enum class Kind { kSum, kMean, kProduct, kMax, kMin, kAll, kAny, kEuclideanNorm, kL2Loss };

constexpr bool addsSquares(Kind kind) { return kind == Kind::kEuclideanNorm || kind == Kind::kL2Loss; }
constexpr bool isExtreme(Kind kind) { return kind == Kind::kMax || kind == Kind::kMin; }

/// One pass for each run of neighbouring axes that are reduced. Axes of size 1 join any run. There is at least one.
std::vector<AxisSplit> passesFor(Shape shape, Axes axes) {
  std::vector<AxisSplit> passes;
  for (int begin = 0; begin < shape.rank(); ++begin) {
    if (!axes[begin] || shape[begin] == 1) continue;
    int end = begin;
    while (end < shape.rank() && (axes[end] || shape[end] == 1)) ++end;
    passes.push_back(splitAround(shape, begin, end));
    for (int axis = begin; axis < end; ++axis) shape.set(axis, 1);
  }
  if (passes.empty()) passes.push_back(splitAround(shape, 0, 0));
  return passes;
}

template <typename T, typename Combine>
void reduceWith(const T* input, T* output, const AxisSplit& split, Combine combine) {
  const auto [outer, length, inner] = split;
  for (int slice = 0; slice < outer; ++slice, output += inner) {
    if (inner == 1) {
      *output = std::accumulate(input + 1, input + length, *input, combine);
      input += length;
      continue;
    }
    for (int i = 0; i < inner; ++i) output[i] = *input++;
    for (int step = 1; step < length; ++step) {
      for (int i = 0; i < inner; ++i) output[i] = combine(output[i], *input++);
    }
  }
}

/// Integers are added and multiplied without their signs, so that they wrap around.
template <typename T>
using Wrapping = std::conditional_t<std::is_same_v<T, int64_t>, uint64_t, T>;

constexpr Types<double, int64_t, uint64_t> kWideReals;
constexpr auto kWideNumbers = kWideReals + Types<Complex128>{};

void reduceWide(Kind kind, const Tensor& input, Tensor& output, const AxisSplit& split) {
  if (kind == Kind::kAll || kind == Kind::kAny) {
    const bool neutral = kind == Kind::kAll;
    return reduceWith(input.data<bool>(), output.mutableData<bool>(), split,
                      [=](bool a, bool b) { return a == neutral ? b : a; });
  }
  if (isExtreme(kind)) {
    return dispatch(kWideReals, input.dtype(), [&]<typename T>() {
      reduceWith(input.data<T>(), output.mutableData<T>(), split,
                 [=](T a, T b) { return (kind == Kind::kMax ? a < b : b < a) || b != b ? b : a; });
    });
  }
  dispatch(kWideNumbers, input.dtype(), [&]<typename Signed>() {
    using T = Wrapping<Signed>;
    reduceWith(reinterpret_cast<const T*>(input.bytes()), reinterpret_cast<T*>(output.mutableBytes()), split,
               [=](T a, T b) { return kind == Kind::kProduct ? a * b : a + b; });
  });
}

Tensor squaredMagnitudes(const Tensor& input) {
  Tensor squares = input.clone();
  dispatch(kWideNumbers, input.dtype(), [&]<typename T>() {
    for (T& x : squares.mutableValues<T>()) {
      if constexpr (std::is_same_v<T, Complex128>) {
        x = std::norm(x);
      } else {
        x = static_cast<T>(static_cast<Wrapping<T>>(x) * static_cast<Wrapping<T>>(x));
      }
    }
  });
  return squares;
}

void finishWide(Kind kind, Tensor& totals, int64_t divisor) {
  dispatch(kWideNumbers, totals.dtype(), [&]<typename T>() {
    for (T& total : totals.mutableValues<T>()) {
      if constexpr (std::is_integral_v<T>) {
        const double root = std::sqrt(static_cast<double>(total));
        total = kind != Kind::kEuclideanNorm ? total / static_cast<T>(divisor) : root >= 0 ? static_cast<T>(root) : 0;
      } else {
        total = kind == Kind::kEuclideanNorm ? std::sqrt(total) : total / static_cast<double>(divisor);
      }
    }
  });
}

Computation wideReduction(Kind kind, DataType wide, const std::vector<AxisSplit>& passes, int64_t divisor) {
  return [=](RunContext& op) {
    Tensor values = kernels::converted(op.input(0), wide);
    if (addsSquares(kind)) values = squaredMagnitudes(values);
    for (const AxisSplit& split : passes) {
      Tensor totals(wide, {split.outer, split.inner});
      reduceWide(kind, values, totals, split);
      values = std::move(totals);
    }
    if (divisor != 1 || kind == Kind::kEuclideanNorm) finishWide(kind, values, divisor);
    kernels::convertInto(values, op.output(0));
  };
}

Computation floatReduction(Kind kind, const std::vector<AxisSplit>& passes, int64_t divisor) {
  using kernels::Reduction;
  const Reduction later = kind == Kind::kMax ? Reduction::kMax : kind == Kind::kMin ? Reduction::kMin : Reduction::kSum;
  const Reduction first = addsSquares(kind) ? Reduction::kSumOfSquares : later;
  return [=](RunContext& op) {
    const float* values = op.input(0).data<float>();
    Reduction reduction = first;
    Tensor partial;
    for (const AxisSplit& split : std::span(passes).first(passes.size() - 1)) {
      Tensor totals(kFloat, {split.outer, split.inner});
      kernels::reduce(reduction, values, totals.mutableData<float>(), split);
      partial = std::move(totals);
      values = partial.data<float>();
      reduction = later;
    }
    kernels::reduce(reduction, values, op.output(0).mutableData<float>(), passes.back(), static_cast<float>(divisor));
    if (kind != Kind::kEuclideanNorm) return;
    for (float& total : op.output(0).mutableValues<float>()) total = std::sqrt(total);
  };
}

/// The result of reducing no elements.
Tensor emptyResult(Kind kind, DataType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (isExtreme(kind) && isInteger(dtype)) {
    const bool isSigned = dtype == kInt8 || dtype == kInt16 || dtype == kInt32 || dtype == kInt64;
    const uint64_t lowest = isSigned ? uint64_t{1} << (8 * elementSize(dtype) - 1) : 0;
    return kernels::converted(Tensor::scalar(kind == Kind::kMax ? lowest : ~lowest), dtype);
  }
  double value = kind == Kind::kProduct || kind == Kind::kAll ? 1 : 0;
  if (isExtreme(kind)) value = kind == Kind::kMax ? -kInfinity : kInfinity;
  if (kind == Kind::kMean && !isInteger(dtype)) value = std::numeric_limits<double>::quiet_NaN();
  return kernels::converted(Tensor::scalar(value), dtype);
}

Computation prepareReduction(PrepareContext& op, Kind kind, Axes axes, bool keepsDims) {
  const TensorType& input = op.input(0);
  const bool isLogical = kind == Kind::kAll || kind == Kind::kAny;
  const DataType wide = isLogical ? kBool : widestOfKind(input.dtype());
  if ((isLogical && input.dtype() != kBool) || (isExtreme(kind) && isComplex(wide))) failUnsupportedType(input.dtype());

  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!axes[axis] || keepsDims) shape.append(axes[axis] ? 1 : input.dim(axis));
  }
  if (shape.elementCount() == input.size() && !addsSquares(kind)) {
    op.declareView(0, 0, shape);
    return {};
  }
  op.declareOutput(0, input.dtype(), shape);
  if (input.size() == 0) {
    return [result = emptyResult(kind, input.dtype())](RunContext& op) {
      for (int64_t i = 0; i < op.output(0).size(); ++i) copyElements(result, 0, op.output(0), i, 1);
    };
  }
  const int64_t divisor = kind == Kind::kMean ? input.size() / shape.elementCount() : kind == Kind::kL2Loss ? 2 : 1;
  const std::vector<AxisSplit> passes = passesFor(input.shape(), axes);
  if (input.dtype() == kFloat && kind != Kind::kProduct) return floatReduction(kind, passes, divisor);
  return wideReduction(kind, wide, passes, divisor);
}

Computation reduceListedAxes(PrepareContext& op, Kind kind) {
  const Axes axes = resolveAxes(op.input(0).shape(), op.value(1).toIntegers());
  return prepareReduction(op, kind, axes, op.attrs().flag("keep_dims"));
}

template <Kind kKind>
Computation reduction(PrepareContext& op) {
  return reduceListedAxes(op, kKind);
}

Computation l2Loss(PrepareContext& op) { return prepareReduction(op, Kind::kL2Loss, Axes().set(), false); }

Computation biasAddGradient(PrepareContext& op) {
  return prepareReduction(op, Kind::kSum, Axes().set().reset(channelAxisOf(op.attrs(), op.input(0))), false);
}

/// The first of equal extremes wins, and a NaN never does.
template <typename T>
void findExtremesOf(bool isMin, const T* input, int64_t* indices, const AxisSplit& split) {
  const auto [outer, length, inner] = split;
  for (int slice = 0; slice < outer; ++slice, input += length * inner) {
    for (int i = 0; i < inner; ++i) {
      T best = isMin ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
      int bestStep = 0;
      for (int step = 0; step < length; ++step) {
        const T value = input[step * inner + i];
        if (!(isMin ? value < best : value > best)) continue;
        best = value;
        bestStep = step;
      }
      *indices++ = bestStep;
    }
  }
}

Computation argExtreme(PrepareContext& op) {
  const TensorType& input = op.input(0);
  const int axis = input.shape().resolveAxis(op.value(1).toInteger());
  require(input.dim(axis) > 0, "axis ", axis, " of ", input, " is empty");
  const DataType indexType = op.attrs().type("output_type", kInt64);
  if (!isInteger(indexType) || isComplex(input.dtype()))
    failUnsupportedType(isInteger(indexType) ? input.dtype() : indexType);
  const DataType compared = input.dtype() == kFloat  ? kFloat
                            : input.dtype() == kBool ? kInt64
                                                     : widestOfKind(input.dtype());
  op.declareOutput(0, indexType, Shape(input.shape()).erase(axis));
  if (input.size() == 0) return {};
  return [compared, split = splitAround(input.shape(), axis, axis + 1),
          isMin = op.node().op == "ArgMin"](RunContext& op) {
    const Tensor values = kernels::converted(op.input(0), compared);
    Tensor& output = op.output(0);
    Tensor indices = output.dtype() == kInt64 ? output : Tensor(kInt64, output.shape());
    if (compared == kFloat && split.inner == 1) {
      kernels::findExtremes(isMin, values.data<float>(), indices.mutableData<int64_t>(), split.outer, split.length);
    } else {
      dispatch(Types<float>{} + kWideReals, compared,
               [&]<typename T>() { findExtremesOf(isMin, values.data<T>(), indices.mutableData<int64_t>(), split); });
    }
    if (output.dtype() != kInt64) kernels::convertInto(indices, output);
  };
}

}  // namespace

OpTable reductionOps() {
  static constexpr OpDefinition kTable[] = {
      {"Sum", reduction<Kind::kSum>},
      {"Mean", reduction<Kind::kMean>},
      {"Prod", reduction<Kind::kProduct>},
      {"Max", reduction<Kind::kMax>},
      {"Min", reduction<Kind::kMin>},
      {"All", reduction<Kind::kAll>},
      {"Any", reduction<Kind::kAny>},
      {"EuclideanNorm", reduction<Kind::kEuclideanNorm>},
      {"L2Loss", l2Loss},
      {"BiasAddGrad", biasAddGradient},
      {"ArgMax", argExtreme},
      {"ArgMin", argExtreme},
  };
  return kTable;
}

}  // namespace sigrun::ops
