// Ops that read or write at indices, and that compute indices.
#include <algorithm>
#include <numeric>

#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

Computation gatherAlongAxis(PrepareContext& op) {
  if (op.inputCount() > 2) requireRank(op.input(2), 0, "the axis");
  const int64_t axis = op.inputCount() > 2 ? op.value(2).toInteger() : 0;
  const Gather gatherer(op.input(0).shape(), op.input(1).shape(), axis, op.attrs().integer("batch_dims", 0));
  op.declareOutput(0, op.input(0).dtype(), gatherer.shape());
  return [gatherer](RunContext& run) { gatherer.run(run.input(0), run.input(1), run.output(0)); };
}

Computation gatherByTuples(PrepareContext& op) {
  op.declareOutput(0, op.input(0).dtype(), gatherNdShape(op.input(0).shape(), op.input(1).shape()));
  return [policy = badIndicesPolicy(op.attrs())](RunContext& run) {
    gatherNd(run.input(0), run.input(1), policy, run.output(0));
  };
}

Computation scatterIntoZeros(PrepareContext& op) {
  const Shape shape = shapeIn(op.value(2));
  require(shape.elementCount() > 0 || op.input(1).size() == 0, "cannot scatter updates into shape ", shape);
  op.declareOutput(0, op.input(1).dtype(), shape);
  return [policy = badIndicesPolicy(op.attrs())](RunContext& run) {
    Tensor& output = run.output(0);
    fillWith(output, Tensor::zeros(output.dtype(), {}));
    scatterNd(output, run.input(0), run.input(1), Combine::kAdd, policy);
  };
}

/// Immediate, so that a loop can update a tensor in place.
void scatterIntoTensor(RunContext& op, Combine combine) {
  // Read first: the indices or updates may be the tensor that is taken.
  const Tensor indices = op.input(1);
  const Tensor updates = op.input(2);
  Tensor target = op.takeInput(0).intoUnique();
  scatterNd(target, indices, updates, combine, badIndicesPolicy(op.attrs()));
  op.setOutput(0, std::move(target));
}

template <Combine kCombine>
void tensorScatter(RunContext& op) {
  scatterIntoTensor(op, kCombine);
}

/// A bool for each element: whether it is not zero.
Tensor nonZero(const Tensor& tensor) {
  if (!isComplex(tensor.dtype()) && !isFloating(tensor.dtype())) return convertedTo(DataType::kBool, tensor);
  const bool isSingle = tensor.dtype() == DataType::kFloat || tensor.dtype() == DataType::kComplex64;
  const int parts = isComplex(tensor.dtype()) ? 2 : 1;
  Tensor flags(DataType::kBool, tensor.shape());
  dispatch(kFloatTypes, isSingle ? DataType::kFloat : DataType::kDouble, [&]<typename T>() {
    const T* value = reinterpret_cast<const T*>(tensor.bytes());
    for (bool& flag : flags.mutableValues<bool>()) {
      flag = value[0] != 0 || value[parts - 1] != 0;
      value += parts;
    }
  });
  return flags;
}

void where(RunContext& op) {
  requireRankAtLeast(op.input(0), 1, "the condition");
  const Tensor flags = nonZero(op.input(0));
  const std::span<const bool> isSet = flags.values<bool>();
  const int rank = flags.rank();
  int32_t count = 0;
  for (const bool flag : isSet) count += flag ? 1 : 0;
  Tensor output = op.allocateOutput(0, DataType::kInt64, {count, rank});
  if (output.size() == 0) return;

  int64_t* next = output.mutableData<int64_t>();
  const int32_t* sizes = flags.shape().begin();
  const int32_t columns = sizes[rank - 1];
  std::array<int32_t, limits::kRank> row{};
  for (size_t start = 0; start < isSet.size(); start += columns) {
    for (int32_t column = 0; column < columns; ++column) {
      if (!isSet[start + column]) continue;
      for (int axis = 0; axis < rank - 1; ++axis) *next++ = row[axis];
      *next++ = column;
    }
    for (int axis = rank - 2; axis >= 0 && ++row[axis] == sizes[axis]; --axis) row[axis] = 0;
  }
}

void dynamicPartition(RunContext& op) {
  const Tensor& data = op.input(0);
  const int64_t count = op.attrs().integer("num_partitions");
  requireValidModel(count >= 1 && count <= limits::kNodeOutputs, "num_partitions cannot be ", count);
  requirePrefix(data, op.input(1).shape(), "the data");
  Tensor places = checkedIndices(op.input(1), count, "partition").clone();

  // A counting sort puts the rows in one tensor, of which each output is a view.
  std::vector<int64_t> starts(count + 1);
  for (const int32_t partition : places.values<int32_t>()) ++starts[partition + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Shape row = data.shape().slice(places.rank());
  const auto rowSize = static_cast<int32_t>(row.elementCount());
  Tensor sorted(data.type());
  for (int i = 0; i < count; ++i) {
    op.setOutput(i, sorted.view(starts[i] * rowSize, Shape{starts[i + 1] - starts[i]}.append(row)));
  }
  for (int32_t& place : places.mutableValues<int32_t>()) place = static_cast<int32_t>(starts[place]++);
  combineRows(sorted, {places.values<int32_t>(), nullptr, rowSize}, data, Combine::kReplace);
}

void dynamicStitch(RunContext& op) {
  const int count = op.inputCount() / 2;
  int64_t rows = 0;
  for (int i = 0; i < count; ++i) {
    for (const int64_t index : op.input(i).values<int32_t>()) rows = std::max(rows, index + 1);
    requirePrefix(op.input(count + i), op.input(i).shape(), "the data");
  }
  const Tensor& first = op.input(count);
  const Shape row = first.shape().slice(op.input(0).rank());
  Tensor merged = Tensor::zeros(first.dtype(), Shape{rows}.append(row));
  for (int i = 0; i < count; ++i) {
    requireShape(op.input(count + i), Shape(op.input(i).shape()).append(row), "the data");
    scatterRows(merged, op.input(i), op.input(count + i), Combine::kReplace);
  }
  op.setOutput(0, std::move(merged));
}

Computation invertPermutation(PrepareContext& op) {
  requireRank(op.input(0), 1, "the permutation");
  op.declareOutput(0, op.input(0).dtype(), op.input(0).shape());
  return [](RunContext& run) {
    const Tensor permutation = checkedIndices(run.input(0), run.input(0).size());
    Tensor inverse = filled(permutation.shape(), Tensor::scalar<int32_t>(-1));
    int32_t* sources = inverse.mutableData<int32_t>();
    int32_t position = 0;
    for (const int32_t index : permutation.values<int32_t>()) {
      require(sources[index] < 0, "the permutation repeats ", index);
      sources[index] = position++;
    }
    convertInto(inverse, run.output(0));
  };
}

void unravelIndex(RunContext& op) {
  require(op.input(0).rank() <= 1 && op.input(0).size() > 0,
          "the indices must be a scalar or a vector that is not empty");
  const Tensor indices = convertedTo(DataType::kInt64, op.input(0));
  const std::vector<int64_t> sizes = integerVector(op.input(1), "dims");
  for (const int64_t size : sizes) require(size > 0, "dims must be positive, got ", sizes);
  Tensor tuples(DataType::kInt64, Shape{op.input(1).size()}.append(indices.shape()));
  int64_t* column = tuples.mutableData<int64_t>();
  for (const int64_t index : indices.values<int64_t>()) {
    int64_t rest = index;
    for (size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis])
      column[axis * indices.size()] = rest % sizes[axis];
    require(index >= 0 && rest == 0, "index ", index, " is outside shape ", sizes);
    ++column;
  }
  op.setOutput(0, convertedTo(op.input(0).dtype(), tuples));
}

}  // namespace

OpTable gatherScatterOps() {
  static constexpr OpDefinition kTable[] = {
      {"Gather", gatherAlongAxis},
      {"GatherV2", gatherAlongAxis},
      {"GatherNd", gatherByTuples},
      {"ScatterNd", scatterIntoZeros},
      {"TensorScatterUpdate", tensorScatter<Combine::kReplace>},
      {"TensorScatterAdd", tensorScatter<Combine::kAdd>},
      {"TensorScatterSub", tensorScatter<Combine::kSubtract>},
      {"TensorScatterMin", tensorScatter<Combine::kMin>},
      {"TensorScatterMax", tensorScatter<Combine::kMax>},
      {"Where", where},
      {"DynamicPartition", dynamicPartition},
      {"DynamicStitch", dynamicStitch},
      {"ParallelDynamicStitch", dynamicStitch},
      {"InvertPermutation", invertPermutation},
      {"UnravelIndex", unravelIndex},
  };
  return kTable;
}

}  // namespace sigrun::ops
