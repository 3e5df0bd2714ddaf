#include "ops/array/indexing.h"

#include <algorithm>
#include <type_traits>

#include "core/complex.h"
#include "core/deadline.h"
#include "core/dispatch.h"
#include "core/error.h"
#include "ops/array/operands.h"

namespace sigrun::ops {
namespace {

template <typename T, typename Function>
void combineWith(const kernels::RowPairs& pairs, const Tensor& updates, Tensor& target, Function function) {
  const T* from = reinterpret_cast<const T*>(updates.bytes());
  T* to = reinterpret_cast<T*>(target.mutableBytes());
  pairs.forEach([=, size = pairs.rowSize](size_t toOffset, size_t fromOffset) {
#pragma clang loop vectorize(disable)
    for (int i = 0; i < size; ++i) to[toOffset + i] = function(to[toOffset + i], from[fromOffset + i]);
  });
}

/// The type that T's sums and products are computed in. For an integer it is unsigned, so that they wrap around.
template <typename T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <typename T>
void combineArithmetic(const kernels::RowPairs& pairs, const Tensor& updates, Tensor& target, Combine combine) {
  using Promoted = std::conditional_t<sizeof(T) < sizeof(uint32_t), uint32_t, T>;
  if (combine == Combine::kAdd) return combineWith<T>(pairs, updates, target, [](T a, T b) { return a + b; });
  if (combine == Combine::kSubtract) return combineWith<T>(pairs, updates, target, [](T a, T b) { return a - b; });
  combineWith<T>(pairs, updates, target, [](Promoted a, Promoted b) { return a * b; });
}

template <typename T>
void divideRows(const kernels::RowPairs& pairs, const Tensor& updates, Tensor& target) {
  if constexpr (std::is_integral_v<T>) {
    require(std::ranges::none_of(updates.values<T>(), [](T b) { return b == 0; }), "integer division by zero");
  }
  combineWith<T>(pairs, updates, target, [](T a, T b) {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      if (b == -1) return static_cast<T>(0 - static_cast<uint64_t>(a));
    }
    return static_cast<T>(a / b);
  });
}

}  // namespace

OutOfRange badIndicesPolicy(const Attributes& attrs) {
  const std::string_view policy = attrs.text("bad_indices_policy", "");
  if (policy == "IGNORE") return OutOfRange::kSkip;
  requireValidModel(policy.empty() || policy == "DEFAULT" || policy == "ERROR", "unknown bad_indices_policy ", policy);
  return OutOfRange::kFail;
}

Tensor checkedIndices(const Tensor& indices, int64_t limit, const char* name, OutOfRange policy) {
  const auto isInRange = [limit](int64_t index) { return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit); };
  if (indices.dtype() == DataType::kInt32 && std::ranges::all_of(indices.values<int32_t>(), isInRange)) return indices;
  const Tensor wide = convertedTo(DataType::kInt64, indices);
  Tensor checked(DataType::kInt32, indices.shape());
  int32_t* next = checked.mutableData<int32_t>();
  for (const int64_t index : wide.values<int64_t>()) {
    if (isInRange(index)) {
      *next++ = static_cast<int32_t>(index);
    } else {
      const bool isSkipped = policy == OutOfRange::kSkip || (policy == OutOfRange::kSkipNegative && index < 0);
      require(isSkipped, name, " ", int64_t{index}, " is not in [0, ", limit, ")");
      *next++ = -1;
    }
  }
  return checked;
}

Tensor flatIndices(const Tensor& indices, const Shape& shape, OutOfRange policy) {
  require(indices.dim(-1) == shape.rank(), "indices of shape ", indices.shape(), " do not index shape ", shape);
  const Tensor wide = convertedTo(DataType::kInt64, indices);
  const int64_t* tuple = wide.data<int64_t>();
  Tensor flat(DataType::kInt32, indices.shape().slice(0, indices.rank() - 1));
  for (int32_t& result : flat.mutableValues<int32_t>()) {
    uint64_t position = 0;
    bool isInside = true;
    for (const int32_t size : shape) {
      const auto index = static_cast<uint64_t>(*tuple++);
      isInside &= index < static_cast<uint64_t>(size);
      position = position * size + index;
    }
    if (!isInside && policy == OutOfRange::kFail) {
      fail(ErrorCode::kExecution, "index ", std::vector<int64_t>(tuple - shape.rank(), tuple), " is outside shape ",
           shape);
    }
    result = isInside ? static_cast<int32_t>(position) : -1;
  }
  return flat;
}

Tensor indicesWhere(int64_t count, FunctionRef<bool(int32_t)> isKept) {
  Tensor indices(DataType::kInt32, {count});
  int32_t* kept = indices.mutableData<int32_t>();
  int32_t keptCount = 0;
  for (int32_t index = 0; index < count; ++index) {
    if (isKept(index)) kept[keptCount++] = index;
  }
  return indices.view(0, {keptCount});
}

Gather::Gather(const Shape& params, const Shape& indices, int64_t axis, int64_t batchDims)
    : axis_(params.resolveAxis(axis)) {
  require(batchDims >= -indices.rank() && batchDims <= indices.rank(), "batch_dims ", batchDims,
          " is out of range for indices of shape ", indices);
  batchDims_ = static_cast<int>(batchDims < 0 ? batchDims + indices.rank() : batchDims);
  require(batchDims_ <= axis_, "batch_dims ", batchDims_, " must not be past axis ", axis_);
  require(params.slice(0, batchDims_) == indices.slice(0, batchDims_), "shapes ", params, " and ", indices,
          " must agree in their first ", batchDims_, " dimensions");
  shape_ = params.slice(0, axis_).append(indices.slice(batchDims_)).append(params.slice(axis_ + 1));
}

void Gather::run(const Tensor& params, const Tensor& indices, Tensor& output) const {
  if (output.size() == 0) return;
  const Shape& from = params.shape();
  const Tensor checked = checkedIndices(indices, from[axis_]);
  const auto batches = static_cast<size_t>(from.product(0, batchDims_));
  const size_t count = checked.size() / batches;
  const size_t fromBytes = params.byteSize() / batches;
  const size_t toBytes = output.byteSize() / batches;
  const int64_t blocks = from.product(batchDims_, axis_);
  const int64_t rowSize = from.product(axis_ + 1, from.rank());
  for (size_t batch = 0; batch < batches; ++batch) {
    kernels::gatherRows(params.dtype(), params.bytes() + batch * fromBytes, blocks, from[axis_], rowSize,
                        checked.values<int32_t>().subspan(batch * count, count),
                        output.mutableBytes() + batch * toBytes);
  }
}

Tensor gather(const Tensor& params, const Tensor& indices, int64_t axis, int64_t batchDims) {
  const Gather gatherer(params.shape(), indices.shape(), axis, batchDims);
  Tensor output(params.dtype(), gatherer.shape());
  gatherer.run(params, indices, output);
  return output;
}

Shape gatherNdShape(const Shape& params, const Shape& indices) {
  require(params.rank() >= 1 && indices.rank() >= 1 && indices[-1] <= params.rank(), "indices of shape ", indices,
          " do not index shape ", params);
  return indices.slice(0, indices.rank() - 1).append(params.slice(static_cast<int>(indices[-1])));
}

void gatherNd(const Tensor& params, const Tensor& indices, OutOfRange policy, Tensor& output) {
  const auto depth = static_cast<int>(indices.dim(-1));
  const Tensor rows = flatIndices(indices, params.shape().slice(0, depth), policy);
  const auto rowSize = static_cast<int32_t>(params.shape().product(depth, params.rank()));
  if (policy == OutOfRange::kFail) {
    return kernels::gatherRows(params.dtype(), params.bytes(), 1, 0, rowSize, rows.values<int32_t>(),
                               output.mutableBytes());
  }
  fillWith(output, Tensor::zeros(params.dtype(), {}));
  int64_t offset = 0;
  for (const int64_t row : rows.values<int32_t>()) {
    if (row >= 0) copyElements(params, row * rowSize, output, offset, rowSize);
    offset += rowSize;
  }
}

Tensor gatherNd(const Tensor& params, const Tensor& indices) {
  Tensor output(params.dtype(), gatherNdShape(params.shape(), indices.shape()));
  gatherNd(params, indices, OutOfRange::kFail, output);
  return output;
}

void combineRows(Tensor& target, const kernels::RowPairs& pairs, const Tensor& updates, Combine combine) {
  const DataType dtype = target.dtype();
  require(updates.dtype() == dtype, "cannot update ", target.type(), " with ", updates.type());
  // Rows may be picked again and again, so the tensors' sizes do not bound the work.
  constexpr int64_t kElementsPerTimeoutCheck = 1 << 24;
  if (const size_t half = pairs.toRows.size() / 2;
      pairs.fromRows != nullptr && int64_t{half} * pairs.rowSize > kElementsPerTimeoutCheck) {
    combineRows(target, {pairs.toRows.first(half), pairs.fromRows, pairs.rowSize}, updates, combine);
    checkTimeout();
    return combineRows(target, {pairs.toRows.subspan(half), pairs.fromRows + half, pairs.rowSize}, updates, combine);
  }
  if (combine == Combine::kReplace) return kernels::copyRows(dtype, pairs, updates.bytes(), target.mutableBytes());
  if (combine == Combine::kAdd && dtype == DataType::kFloat) {
    return kernels::addRows(pairs, updates.data<float>(), target.mutableData<float>());
  }
  if (dtype == DataType::kBool) {
    const bool isOr = combine == Combine::kAdd || combine == Combine::kMax;
    if (!isOr && combine != Combine::kMin) failUnsupportedType(dtype);
    return combineWith<bool>(pairs, updates, target, [isOr](bool a, bool b) { return isOr ? a || b : a && b; });
  }
  if (combine == Combine::kMin || combine == Combine::kMax) {
    return dispatch(kRealTypes, dtype, [&]<typename T>() {
      combineWith<T>(pairs, updates, target,
                     [isMax = combine == Combine::kMax](T a, T b) { return (isMax ? a < b : b < a) ? b : a; });
    });
  }
  if (combine == Combine::kDivide) {
    return dispatch(kRealTypes, dtype, [&]<typename T>() { divideRows<T>(pairs, updates, target); });
  }
  dispatch(kRealTypes + Types<Complex64, Complex128>{}, dtype,
           [&]<typename T>() { combineArithmetic<Wrapping<T>>(pairs, updates, target, combine); });
}

void scatterRows(Tensor& target, const Tensor& indices, const Tensor& updates, Combine combine) {
  requireRankAtLeast(target, 1, "the tensor to update");
  const Shape row = target.shape().slice(1);
  const Tensor rows = checkedIndices(indices, target.dim(0));
  kernels::RowPairs pairs{rows.values<int32_t>(), nullptr, static_cast<int32_t>(row.elementCount())};
  if (updates.rank() > 0) {
    requireShape(updates, Shape(indices.shape()).append(row), "the updates");
    return combineRows(target, pairs, updates, combine);
  }
  const Tensor firstRows = Tensor::zeros(DataType::kInt32, indices.shape());
  pairs.fromRows = firstRows.data<int32_t>();
  combineRows(target, pairs, filled(row, updates), combine);
}

void scatterNd(Tensor& target, const Tensor& indices, const Tensor& updates, Combine combine, OutOfRange policy) {
  requireRankAtLeast(target, 1, "the tensor to update");
  requireRankAtLeast(indices, 1, "the indices");
  if (indices.size() == 0 && updates.size() == 0) return;
  // A vector of indices is read as tuples of one.
  const Tensor tuples = indices.rank() == 1 ? indices.reshaped({indices.size(), 1}) : indices;
  requireShape(updates, gatherNdShape(target.shape(), tuples.shape()), "the updates");
  const auto depth = static_cast<int>(tuples.dim(-1));
  const Tensor rows = flatIndices(tuples, target.shape().slice(0, depth), policy);
  const auto rowSize = static_cast<int32_t>(target.shape().product(depth, target.rank()));
  combineRows(target, {rows.values<int32_t>(), nullptr, rowSize}, updates, combine);
}

}  // namespace sigrun::ops
