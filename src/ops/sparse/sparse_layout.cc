// Ops that move the entries of sparse tensors.
#include <algorithm>
#include <functional>
#include <utility>

#include "ops/array/counting.h"
#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/ordering.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/sparse/tables.h"

namespace sigrun::ops {
namespace {

Computation sparseToDense(PrepareContext& op) {
  const TensorType& indices = op.input(0);
  require(indices.rank() <= 2, "the indices may have at most 2 dimensions, got ", indices);
  const Shape tuples{indices.rank() > 0 ? indices.dim(0) : 1, indices.rank() > 1 ? indices.dim(1) : 1};
  requireShape(op.input(1), {tuples[1]}, "output_shape");
  if (op.input(2).rank() > 0) requireShape(op.input(2), {tuples[0]}, "the values");
  requireRank(op.input(3), 0, "default_value");
  op.declareOutput(0, op.input(2).dtype(), shapeIn(op.value(1)));
  return [tuples, checksOrder = op.attrs().flag("validate_indices", true)](RunContext& run) {
    Tensor& dense = run.output(0);
    const Tensor places = flatIndices(run.input(0).reshaped(tuples), dense.shape());
    const std::span<const int32_t> order = places.values<int32_t>();
    const auto disorder = checksOrder ? std::ranges::adjacent_find(order, std::ranges::greater_equal()) : order.end();
    require(disorder == order.end(), "index ", disorder - order.begin() + 1, " is repeated or out of order");
    fillWith(dense, run.input(3));
    Tensor flat = dense.reshaped({dense.size()});
    scatterRows(flat, places, run.input(2), Combine::kReplace);
  };
}

void sparseReorder(RunContext& op) {
  const SparseTensor sorted = SparseTensor::fromInputs(op, 0).sorted();
  op.setOutput(0, sorted.indices);
  op.setOutput(1, sorted.values);
}

/// The product of all sizes but a -1.
int64_t knownProduct(const std::vector<int64_t>& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) {
    require(size == -1 || (size >= 0 && !__builtin_mul_overflow(product, size, &product)), "a shape cannot be ", sizes);
  }
  return product;
}

void sparseReshape(RunContext& op) {
  const Tensor& indices = op.input(0);
  requireRank(indices, 2, "the indices");
  const std::vector<int64_t> from = integerVector(op.input(1), indices.dim(1), "the dense shape");
  std::vector<int64_t> to = integerVector(op.input(2), "the new shape");
  const int64_t size = knownProduct(from);
  const auto unknown = std::ranges::find(to, -1);
  if (unknown != to.end() && knownProduct(to) > 0) *unknown = size / knownProduct(to);
  const auto isKnown = [](int64_t dimension) { return dimension >= 0; };
  require(std::ranges::all_of(from, isKnown) && std::ranges::all_of(to, isKnown) && knownProduct(to) == size,
          "cannot reshape a sparse tensor of shape ", from, " to ", op.input(2).toIntegers());
  op.setOutput(1, indexVector(DataType::kInt64, to));
  if (from == to) return op.setOutput(0, indices);

  const int64_t count = indices.dim(0);
  require(size > 0 || count == 0, "a sparse tensor of shape ", from, " cannot have entries");
  Tensor output = op.allocateOutput(0, DataType::kInt64, {count, op.input(2).size()});
  const int64_t* source = indices.data<int64_t>();
  int64_t* target = output.mutableData<int64_t>();
  for (const int64_t* end = target + output.size(); target != end; target += to.size()) {
    uint64_t position = 0;
    for (const int64_t dimension : from) position = position * dimension + *source++;
    for (size_t axis = to.size() - 1; axis > 0; --axis) {
      const uint64_t outer = position / to[axis];
      target[axis] = static_cast<int64_t>(position - outer * to[axis]);
      position = outer;
    }
    target[0] = static_cast<int64_t>(position);
  }
}

void sparseFillEmptyRows(RunContext& op) {
  const SparseTensor sparse = SparseTensor::fromInputs(op, 0);
  require(sparse.rank() > 0, "the dense shape cannot be empty");
  requireRank(op.input(3), 0, "default_value");
  const int64_t rowCount = sparse.shape[0];
  Tensor isEmpty = op.allocateOutput(2, DataType::kBool, {rowCount});
  Tensor places = checkedIndices(gather(sparse.indices, Tensor::scalar(0), 1), rowCount, "row");
  const bool isSorted = std::ranges::is_sorted(places.values<int32_t>());

  // A counting sort by row, with one place kept for each empty row.
  Tensor starts = countIndices(places, rowCount, DataType::kInt32);
  int64_t total = 0;
  bool* empty = isEmpty.mutableData<bool>();
  for (int32_t& start : starts.mutableValues<int32_t>()) {
    *empty++ = start == 0;
    total += std::max(std::exchange(start, static_cast<int32_t>(total)), 1);
  }
  int32_t* startOf = starts.mutableData<int32_t>();
  for (int32_t& place : places.mutableValues<int32_t>()) place = startOf[place]++;
  if (op.isOutputUsed(3)) op.setOutput(3, convertedTo(DataType::kInt64, places));
  if (isSorted && total == sparse.count()) {
    op.setOutput(0, sparse.indices);
    return op.setOutput(1, sparse.values);
  }

  Tensor indices = Tensor::zeros(DataType::kInt64, {total, sparse.rank()});
  Tensor values = filled({total}, op.input(3));
  for (int32_t row = 0; row < rowCount; ++row) {
    if (isEmpty.data<bool>()[row]) indices.mutableData<int64_t>()[startOf[row] * sparse.rank()] = row;
  }
  scatterRows(indices, places, sparse.indices, Combine::kReplace);
  scatterRows(values, places, sparse.values, Combine::kReplace);
  op.setOutput(0, std::move(indices));
  op.setOutput(1, std::move(values));
}

void sparseConcat(RunContext& op) {
  const int count = op.inputCount() / 3;
  std::vector<int64_t> shape = SparseTensor::fromInputs(op, 0, count).shape;
  const int axis = resolveAxis(op.attrs().integer("concat_dim"), static_cast<int>(shape.size()));
  std::vector<SparseTensor> parts;
  int64_t length = 0;
  for (int i = 0; i < count; ++i) {
    SparseTensor& part = parts.emplace_back(SparseTensor::fromInputs(op, i, count));
    if (part.rank() == shape.size()) shape[axis] = part.shape[axis];
    require(part.shape == shape, "cannot concatenate shapes ", parts[0].shape, " and ", part.shape, " on axis ", axis);
    part.shift(axis, length);
    require(!__builtin_add_overflow(length, shape[axis], &length), "the dense shape overflows");
  }
  SparseTensor whole = SparseTensor::concatenated(parts).sorted();
  whole.shape[axis] = length;
  whole.toOutputs(op);
}

void sparseSlice(RunContext& op) {
  const SparseTensor whole = SparseTensor::fromInputs(op, 0);
  const std::vector<int64_t> starts = integerVector(op.input(3), whole.rank(), "start");
  std::vector<int64_t> sizes = integerVector(op.input(4), whole.rank(), "size");
  for (int axis = 0; axis < whole.rank(); ++axis) {
    require(starts[axis] >= 0 && sizes[axis] >= 0, "start and size cannot be negative");
    sizes[axis] = std::min(sizes[axis], std::max<int64_t>(whole.shape[axis] - starts[axis], 0));
  }
  SparseTensor part = whole.pick(indicesWhere(whole.count(), [&](int32_t entry) {
    const std::span<const int64_t> index = whole.index(entry);
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if (index[axis] < starts[axis] || index[axis] - starts[axis] >= sizes[axis]) return false;
    }
    return true;
  }));
  for (int axis = 0; axis < whole.rank(); ++axis) part.shift(axis, -starts[axis]);
  part.shape = sizes;
  part.toOutputs(op);
}

void sparseSplit(RunContext& op) {
  const SparseTensor whole = SparseTensor::fromInputs(op, 1);
  const int axis = resolveAxis(op.input(0).toInteger(), whole.rank());
  const int64_t count = op.attrs().integer("num_split");
  require(count >= 1 && count <= std::min<int64_t>(whole.shape[axis], limits::kNodeOutputs), "cannot split axis ", axis,
          " of shape ", whole.shape, " into ", count);
  whole.requireInBounds();

  // The first parts are one longer, if the axis does not divide evenly.
  const int64_t shortSize = whole.shape[axis] / count;
  const int64_t longParts = whole.shape[axis] % count;
  const auto startOf = [&](int64_t part) { return part * shortSize + std::min(part, longParts); };
  const auto partOf = [&](int32_t entry) {
    const int64_t index = whole.index(entry)[axis];
    return static_cast<int>(index < startOf(longParts) ? index / (shortSize + 1) : (index - longParts) / shortSize);
  };
  const Tensor order = stableOrder(whole.count(), [&](int32_t a, int32_t b) { return partOf(a) - partOf(b); });
  int32_t end = 0;
  for (int i = 0; i < count; ++i) {
    const int32_t begin = end;
    while (end < whole.count() && partOf(order.data<int32_t>()[end]) == i) ++end;
    SparseTensor part = whole.pick(order.view(begin, {end - begin}));
    part.shift(axis, -startOf(i));
    part.shape[axis] = startOf(i + 1) - startOf(i);
    part.toOutputs(op, i, static_cast<int>(count));
  }
}

}  // namespace

OpTable sparseLayoutOps() {
  static constexpr OpDefinition kTable[] = {
      {"SparseToDense", sparseToDense}, {"SparseReorder", sparseReorder},
      {"SparseReshape", sparseReshape}, {"SparseFillEmptyRows", sparseFillEmptyRows},
      {"SparseConcat", sparseConcat},   {"SparseSlice", sparseSlice},
      {"SparseSplit", sparseSplit},
  };
  return kTable;
}

}  // namespace sigrun::ops
