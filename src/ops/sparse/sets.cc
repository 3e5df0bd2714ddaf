// Union, intersection and difference of the sets that lie along the last axis.
#include <algorithm>

#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/ordering.h"
#include "ops/evaluate.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/sparse/tables.h"

namespace sigrun::ops {
namespace {

SparseTensor denseOperand(RunContext& op, int index) {
  const Tensor& dense = op.input(index);
  return {evaluate("Where", {filled(dense.shape(), Tensor::scalar(true))}, {}, op.state()),
          dense.reshaped({dense.size()}), dense.shape().toVector()};
}

SparseTensor sparseOperand(RunContext& op, int first) {
  SparseTensor sparse = SparseTensor::fromInputs(op, first);
  sparse.requireInBounds();
  if (op.attrs().flag("validate_indices", true)) sparse.requireOrdered();
  return sparse;
}

/// Which members an operation keeps, by the sets that they are in.
struct Membership {
  bool onlyA;
  bool onlyB;
  bool both;
};

Membership membershipOf(std::string_view operation) {
  if (operation == "a-b") return {true, false, false};
  if (operation == "b-a") return {false, true, false};
  if (operation == "intersection") return {false, false, true};
  requireValidModel(operation == "union", "unknown set_operation ", operation);
  return {true, true, true};
}

/// Replaces the last index of each entry with its place in its set, and the last size with that of the largest set.
void numberMembers(SparseTensor& sets) {
  const int last = sets.rank() - 1;
  int64_t* index = sets.indices.mutableData<int64_t>();
  sets.shape[last] = 0;
  for (int32_t entry = 0; entry < sets.count(); ++entry, index += sets.rank()) {
    const bool continuesSet = entry > 0 && std::equal(index, index + last, index - sets.rank());
    index[last] = continuesSet ? index[-1] + 1 : 0;
    sets.shape[last] = std::max(sets.shape[last], index[last] + 1);
  }
}

void combineSets(RunContext& op, const SparseTensor& a, const SparseTensor& b) {
  require(a.rank() >= 2 && a.rank() == b.rank() && std::equal(a.shape.begin(), a.shape.end() - 1, b.shape.begin()),
          "shapes ", a.shape, " and ", b.shape, " must have rank 2 or more and differ only in the last size");
  const Membership keeps = membershipOf(op.attrs().text("set_operation"));

  // With its value's key for a last index, an entry sorts next to its equals, those of `a` first.
  SparseTensor all = SparseTensor::concatenated({{a, b}});
  const Tensor keys = sortKeys(all.values);
  for (int32_t entry = 0; entry < all.count(); ++entry) {
    all.indices.mutableData<int64_t>()[(entry + 1) * all.rank() - 1] = keys.data<int64_t>()[entry];
  }
  const Tensor order = rowMajorOrder(all.indices);
  const int32_t* entries = order.data<int32_t>();
  int32_t firstEqual = 0;
  const Tensor kept = indicesWhere(all.count(), [&](int32_t i) {
    if (i + 1 < all.count() && std::ranges::equal(all.index(entries[i]), all.index(entries[i + 1]))) return false;
    const bool isInA = entries[firstEqual] < a.count();
    const bool isInB = entries[i] >= a.count();
    firstEqual = i + 1;
    return isInA && isInB ? keeps.both : isInA ? keeps.onlyA : keeps.onlyB;
  });
  SparseTensor result = all.pick(gather(order, kept));
  numberMembers(result);
  result.toOutputs(op);
}

void denseToDense(RunContext& op) { combineSets(op, denseOperand(op, 0), denseOperand(op, 1)); }
void denseToSparse(RunContext& op) { combineSets(op, denseOperand(op, 0), sparseOperand(op, 1)); }
void sparseToSparse(RunContext& op) { combineSets(op, sparseOperand(op, 0), sparseOperand(op, 3)); }

}  // namespace

OpTable setOps() {
  static constexpr OpDefinition kTable[] = {
      {"DenseToDenseSetOperation", denseToDense},
      {"DenseToSparseSetOperation", denseToSparse},
      {"SparseToSparseSetOperation", sparseToSparse},
  };
  return kTable;
}

}  // namespace sigrun::ops
