#include "ops/sparse/sparse_tensor.h"

#include <algorithm>

#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/ordering.h"

namespace sigrun::ops {
namespace {

int compareIndices(const int64_t* a, const int64_t* b, size_t rank) {
  for (size_t axis = 0; axis < rank; ++axis) {
    if (a[axis] != b[axis]) return a[axis] < b[axis] ? -1 : 1;
  }
  return 0;
}

std::vector<int64_t> printable(std::span<const int64_t> index) { return {index.begin(), index.end()}; }

}  // namespace

SparseTensor SparseTensor::fromInputs(const RunContext& op, int first, int step) {
  SparseTensor sparse{convertedTo(DataType::kInt64, op.input(first)), op.input(first + step),
                      integerVector(op.input(first + 2 * step), "the dense shape")};
  requireRank(sparse.values, 1, "the values");
  requireShape(sparse.indices, {sparse.count(), sparse.rank()}, "the indices");
  for (const int64_t size : sparse.shape) require(size >= 0, "the dense shape cannot be ", sparse.shape);
  return sparse;
}

SparseTensor SparseTensor::concatenated(std::span<const SparseTensor> parts) {
  std::vector<Tensor> indices;
  std::vector<Tensor> values;
  int64_t count = 0;
  for (const SparseTensor& part : parts) {
    indices.push_back(part.indices);
    values.push_back(part.values);
    count += part.count();
  }
  return {joined(indices, {count, parts.front().rank()}), joined(values, {count}), parts.front().shape};
}

void SparseTensor::toOutputs(RunContext& op, int first, int step) const {
  op.setOutput(first, indices);
  op.setOutput(first + step, values);
  op.setOutput(first + 2 * step, indexVector(DataType::kInt64, shape));
}

void SparseTensor::requireInBounds() const {
  for (int32_t entry = 0; entry < count(); ++entry) {
    if (!std::ranges::equal(index(entry), shape, [](int64_t i, int64_t size) { return i >= 0 && i < size; })) {
      fail(ErrorCode::kExecution, "index ", printable(index(entry)), " is outside shape ", shape);
    }
  }
}

void SparseTensor::requireOrdered() const {
  for (int32_t entry = 1; entry < count(); ++entry) {
    const int sign = compareIndices(index(entry - 1).data(), index(entry).data(), shape.size());
    if (sign >= 0) {
      fail(ErrorCode::kExecution, "index ", printable(index(entry)), sign == 0 ? " is repeated" : " is out of order");
    }
  }
}

SparseTensor SparseTensor::pick(const Tensor& entries) const {
  return {gather(indices, entries), gather(values, entries), shape};
}

SparseTensor SparseTensor::sorted() const { return pick(rowMajorOrder(indices)); }

void SparseTensor::shift(int axis, int64_t amount) {
  indices = std::move(indices).intoUnique();
  int64_t* index = indices.mutableData<int64_t>() + axis;
  for (int32_t entry = 0; entry < count(); ++entry, index += rank()) {
    require(!__builtin_add_overflow(*index, amount, index), "an index overflows");
  }
}

Tensor rowMajorOrder(const Tensor& indices) {
  const int64_t* rows = indices.data<int64_t>();
  const auto rank = static_cast<size_t>(indices.dim(1));
  return stableOrder(indices.dim(0),
                     [=](int32_t a, int32_t b) { return compareIndices(rows + a * rank, rows + b * rank, rank); });
}

}  // namespace sigrun::ops
