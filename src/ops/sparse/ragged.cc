// Making ragged tensors, indexing them, and turning them into dense and sparse ones.
#include <algorithm>
#include <utility>

#include "kernels/strided_copy.h"
#include "ops/array/counting.h"
#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/range.h"
#include "ops/sparse/ragged_tensor.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/sparse/tables.h"

namespace sigrun::ops {
namespace {

void raggedGather(RunContext& op) {
  const RaggedTensor params = RaggedTensor::fromInputs(op, op.inputCount() - 2);
  const Tensor& indices = op.input(op.inputCount() - 1);
  RaggedTensor picked = params.pick(checkedIndices(indices, params.rowCount()).reshaped({indices.size()}));
  picked.groupRows(indices.shape());
  if (indices.rank() == 0 && !picked.splits.empty()) picked.splits.erase(picked.splits.begin());
  picked.toOutputs(op, op.input(0).dtype());
}

void raggedRange(RunContext& op) {
  Shape rows;
  for (int i = 0; i < 3; ++i) {
    require(op.input(i).rank() <= 1, "starts, limits and deltas must be scalars or vectors, got ", op.input(i).type());
    if (op.input(i).rank() == 1) rows = op.input(i).shape();
  }
  const auto perRow = [&](int index) {
    if (op.input(index).rank() == 0) return filled(rows, op.input(index));
    requireShape(op.input(index), rows, "each of starts, limits and deltas");
    return op.input(index);
  };
  const Tensor starts = perRow(0);
  const Tensor ends = perRow(1);
  const Tensor deltas = perRow(2);
  const Tensor splits = splitsOf(starts.size(), [&](int32_t row) {
    return dispatch(kRangeTypes, starts.dtype(), [&]<typename T>() {
      return rangeLength(starts.data<T>()[row], ends.data<T>()[row], deltas.data<T>()[row]);
    });
  });
  const int32_t* offsets = splits.data<int32_t>();
  Tensor values = op.allocateOutput(1, starts.dtype(), {offsets[starts.size()]});
  dispatch(kRangeTypes, starts.dtype(), [&]<typename T>() {
    T* value = values.mutableData<T>();
    for (int32_t row = 0; row < starts.size(); ++row) {
      const T start = starts.data<T>()[row];
      const T delta = deltas.data<T>()[row];
      for (int32_t i = offsets[row]; i < offsets[row + 1]; ++i)
        value[i] = i == offsets[row] ? start : value[i - 1] + delta;
    }
  });
  op.setOutput(0, convertedTo(op.attrs().type("Tsplits", DataType::kInt64), splits));
}

int64_t longestRow(const Tensor& splits) {
  const std::span<const int32_t> starts = splits.values<int32_t>();
  int32_t longest = 0;
  for (size_t row = 1; row < starts.size(); ++row) longest = std::max(longest, starts[row] - starts[row - 1]);
  return longest;
}

void raggedToSparse(RunContext& op) {
  const RaggedTensor ragged = RaggedTensor::fromInputs(op, op.inputCount() - 1);
  const Shape inner = ragged.values.shape().slice(1);
  const std::vector<Tensor>& levels = ragged.splits;
  SparseTensor sparse{{}, ragged.values.reshaped({ragged.values.size()}), {ragged.rowCount()}};
  for (const Tensor& level : levels) sparse.shape.push_back(longestRow(level));
  for (const int32_t size : inner) sparse.shape.push_back(size);
  sparse.indices = Tensor(DataType::kInt64, {sparse.count(), sparse.rank()});

  // Each entry walks up from its value to its outermost row, and leaves one index at each level.
  const auto setColumn = [&, rank = sparse.rank()](int axis, auto indexOf) {
    int64_t* index = sparse.indices.mutableData<int64_t>() + axis;
    for (int32_t entry = 0; entry < sparse.count(); ++entry) index[entry * rank] = indexOf(entry);
  };
  Tensor positions = indicesWhere(sparse.count(), [](int32_t /*entry*/) { return true; });
  int32_t* position = positions.mutableData<int32_t>();
  int axis = sparse.rank() - 1;
  for (; axis > levels.size(); --axis) {
    const auto size = static_cast<int32_t>(sparse.shape[axis]);
    setColumn(axis, [=](int32_t entry) { return std::exchange(position[entry], position[entry] / size) % size; });
  }
  for (int64_t children = ragged.values.dim(0); axis > 0; children = levels[--axis].size() - 1) {
    const Tensor parents = rowsOfValues(levels[axis - 1]);
    require(parents.size() == children, "row splits end at ", parents.size(), " but split ", children, " rows");
    setColumn(axis, [=, parentOf = parents.data<int32_t>(), starts = levels[axis - 1].data<int32_t>()](int32_t entry) {
      const int32_t child = position[entry];
      position[entry] = parentOf[child];
      return child - starts[position[entry]];
    });
  }
  setColumn(0, [=](int32_t entry) { return position[entry]; });
  sparse.toOutputs(op);
}

/// The row partitions of RaggedTensorToTensor, which come as splits or as the row of each value, as splits.
std::vector<Tensor> partitionSplits(const RunContext& op) {
  constexpr int kFirstPartition = 3;
  const std::vector<std::string>& kinds = op.attrs().texts("row_partition_types");
  std::vector<Tensor> levels;
  int64_t rows = -1;
  for (int i = 0; i < kinds.size(); ++i) {
    const Tensor& partition = op.input(kFirstPartition + i);
    if (kinds[i] == "FIRST_DIM_SIZE" && i == 0) {
      rows = Shape{partition.toInteger()}[0];
      continue;
    }
    if (kinds[i] == "VALUE_ROWIDS" && i > 0) {
      const Tensor parents = checkedIndices(partition, rows, "row");
      require(std::ranges::is_sorted(parents.values<int32_t>()), "value_rowids must be sorted");
      const Tensor lengths = countIndices(parents, rows, DataType::kInt32);
      levels.push_back(splitsOf(rows, [&](int32_t row) { return lengths.data<int32_t>()[row]; }));
    } else {
      requireValidModel(kinds[i] == "ROW_SPLITS", "row partition ", i, " cannot be ", kinds[i]);
      levels.push_back(checkedSplits(partition));
      require(rows < 0 || levels.back().size() - 1 <= rows, "row partition ", i, " has more than ", rows, " rows");
    }
    rows = levels.back().values<int32_t>().back();
  }
  requireValidModel(!levels.empty(), "there is no row partition");
  require(rows <= op.input(1).dim(0), "the row partitions need ", rows, " values, got ", op.input(1).type());
  return levels;
}

/// The shape that holds all of the ragged tensor, with the sizes that `requested` gives in place of its own.
Shape denseShape(const std::vector<Tensor>& levels, const Shape& inner, const Tensor& requested) {
  Shape shape{levels.front().size() - 1};
  for (const Tensor& level : levels) shape.append(longestRow(level));
  shape.append(inner);
  if (requested.rank() == 0) return shape;
  const std::vector<int64_t> sizes = integerVector(requested, shape.rank(), "the shape");
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (sizes[axis] != -1) shape.set(axis, sizes[axis]);
  }
  require(shape.slice(shape.rank() - inner.rank()) == inner, "shape ", sizes, " must end in ", inner);
  return shape;
}

/// Where the children of each row go in the dense tensor, or -1 if they are cut off, given the same of the rows.
Tensor placeChildren(const Tensor& rowPlaces, const Tensor& splits, int32_t width) {
  const std::span<const int32_t> starts = splits.values<int32_t>();
  Tensor places(DataType::kInt32, {starts.back()});
  int32_t* place = places.mutableData<int32_t>();
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    const int32_t parent = rowPlaces.data<int32_t>()[row];
    const int32_t length = starts[row + 1] - starts[row];
    for (int32_t i = 0; i < length; ++i) *place++ = parent >= 0 && i < width ? parent * width + i : -1;
  }
  return places;
}

void raggedToDense(RunContext& op) {
  const Tensor& values = op.input(1);
  const std::vector<Tensor> levels = partitionSplits(op);
  const Shape inner = values.shape().slice(1);
  const Shape shape = denseShape(levels, inner, op.input(0));
  const Tensor& padding = op.input(2);
  require(padding.rank() <= inner.rank(), "default_value of shape ", padding.shape(), " does not fit shape ", inner);
  Tensor dense = op.allocateOutput(0, values.dtype(), shape);
  if (dense.size() == 0) return;
  kernels::StridedCopy(values.dtype(), kernels::CopyPattern::broadcast(padding.shape(), shape)).run(padding, dense);

  // The outermost rows are the children of one root.
  const Tensor root = splitsOf(1, [&](int32_t /*row*/) { return levels.front().size() - 1; });
  Tensor places = placeChildren(Tensor::scalar(0), root, shape[0]);
  for (size_t level = 0; level < levels.size(); ++level)
    places = placeChildren(places, levels[level], shape[level + 1]);
  combineRows(dense, {places.values<int32_t>(), nullptr, static_cast<int32_t>(inner.elementCount())}, values,
              Combine::kReplace);
}

void raggedBincount(RunContext& op) {
  const Tensor splits = checkedSplits(op.input(0));
  const int32_t count = splits.values<int32_t>().back();
  require(count == op.input(1).size(), "row splits end at ", count, " but split ", op.input(1).size(), " values");
  requireRank(op.input(2), 0, "size");
  op.setOutput(0, countBins(op.input(1), rowsOfValues(splits), {splits.size() - 1, op.input(2).toInteger()},
                            op.input(3), op.attrs().flag("binary_output")));
}

}  // namespace

OpTable raggedOps() {
  static constexpr OpDefinition kTable[] = {
      {"RaggedGather", raggedGather},           {"RaggedRange", raggedRange},
      {"RaggedTensorToSparse", raggedToSparse}, {"RaggedTensorToTensor", raggedToDense},
      {"RaggedBincount", raggedBincount},
  };
  return kTable;
}

}  // namespace sigrun::ops
