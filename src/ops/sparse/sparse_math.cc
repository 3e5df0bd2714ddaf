// Arithmetic on sparse tensors. The dense ops do the arithmetic itself, on the values.
#include <algorithm>
#include <numeric>

#include "ops/array/counting.h"
#include "ops/array/operands.h"
#include "ops/array/ordering.h"
#include "ops/evaluate.h"
#include "ops/sparse/segments.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/sparse/tables.h"

namespace sigrun::ops {
namespace {

/// The indices along some axes only.
Tensor indicesAlong(const SparseTensor& sparse, const std::vector<int64_t>& axes) {
  return gather(sparse.indices, indexVector(DataType::kInt64, axes), 1);
}

/// Merges the entries that have the same index, and sorts them. `groups` tells which were merged.
SparseTensor mergeRepeats(const SparseTensor& sparse, Combine combine, Groups& groups) {
  const SparseTensor sorted = sparse.sorted();
  groups = groupEqualRows(sorted.indices);
  return {gather(sorted.indices, groups.firstRowOfGroup),
          reduceSegments(sorted.values, groups.groupOfRow, groups.firstRowOfGroup.size(), combine), sparse.shape};
}

void sparseAdd(RunContext& op) {
  const SparseTensor terms[] = {SparseTensor::fromInputs(op, 0), SparseTensor::fromInputs(op, 3)};
  require(terms[0].shape == terms[1].shape, "cannot add shapes ", terms[0].shape, " and ", terms[1].shape);
  requireRank(op.input(6), 0, "thresh");
  Groups groups;
  const SparseTensor sum = mergeRepeats(SparseTensor::concatenated(terms), Combine::kAdd, groups);
  const Tensor termCounts = countIndices(groups.groupOfRow, sum.count(), DataType::kInt32);
  Attributes realType;
  realType.setType("Tout", op.input(6).dtype());
  const Tensor magnitudes =
      convertedTo(DataType::kDouble,
                  evaluate(isComplex(sum.values.dtype()) ? "ComplexAbs" : "Abs", {sum.values}, realType, op.state()));
  const double threshold = convertedTo(DataType::kDouble, op.input(6)).item<double>();
  // The threshold applies only where two entries met.
  const Tensor kept = indicesWhere(sum.count(), [&](int32_t entry) {
    return termCounts.data<int32_t>()[entry] == 1 || threshold <= magnitudes.data<double>()[entry];
  });
  sum.pick(kept).toOutputs(op);
}

SparseTensor reduceEntries(RunContext& op) {
  const SparseTensor input = SparseTensor::fromInputs(op, 0);
  std::vector<bool> isReduced(input.rank());
  for (const int64_t axis : op.input(3).toIntegers()) isReduced[resolveAxis(axis, input.rank())] = true;
  std::vector<int64_t> axes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!isReduced[axis] || op.attrs().flag("keep_dims")) axes.push_back(axis);
  }
  SparseTensor projected{indicesAlong(input, axes), input.values};
  for (const int64_t axis : axes) projected.shape.push_back(isReduced[axis] ? 1 : input.shape[axis]);
  size_t position = 0;
  for (int64_t& index : projected.indices.mutableValues<int64_t>()) {
    if (isReduced[axes[position++ % axes.size()]]) index = 0;
  }
  Groups groups;
  return mergeRepeats(projected, op.node().op.starts_with("SparseReduceMax") ? Combine::kMax : Combine::kAdd, groups);
}

void reduceToSparse(RunContext& op) { reduceEntries(op).toOutputs(op); }

/// Adds the entries to a tensor of the caller's own, which has their dense shape.
void addEntries(const SparseTensor& sparse, Tensor& dense) {
  const Tensor places = flatIndices(sparse.indices, dense.shape());
  combineRows(dense, {places.values<int32_t>(), nullptr, 1}, sparse.values, Combine::kAdd);
}

void reduceToDense(RunContext& op) {
  const SparseTensor reduced = reduceEntries(op);
  Tensor dense = Tensor::zeros(reduced.values.dtype(), Shape(reduced.shape));
  addEntries(reduced, dense);
  op.setOutput(0, std::move(dense));
}

void sparseDenseAdd(RunContext& op) {
  const SparseTensor sparse = SparseTensor::fromInputs(op, 0);
  requireShape(op.input(3), Shape(sparse.shape), "the dense term");
  Tensor sum = op.input(3).clone();
  addEntries(sparse, sum);
  op.setOutput(0, std::move(sum));
}

/// Applies a dense op to each value and the element of a dense tensor that broadcasts to its place.
void combineWithDense(RunContext& op, const char* denseOp) {
  const SparseTensor sparse = SparseTensor::fromInputs(op, 0);
  const Tensor& dense = op.input(3);
  const int skipped = sparse.rank() - dense.rank();
  std::vector<int64_t> axes;
  Shape varying;
  for (int axis = 0; axis < dense.rank(); ++axis) {
    require(skipped >= 0 && (dense.dim(axis) == 1 || dense.dim(axis) == sparse.shape[skipped + axis]),
            "cannot broadcast ", dense.type(), " to shape ", sparse.shape);
    if (dense.dim(axis) == 1) continue;
    axes.push_back(skipped + axis);
    varying.append(dense.dim(axis));
  }
  sparse.requireInBounds();
  const Tensor operands = gather(dense.reshaped({dense.size()}), flatIndices(indicesAlong(sparse, axes), varying));
  op.setOutput(0, evaluate(denseOp, {sparse.values, operands}, {}, op.state()));
}

void sparseSoftmax(RunContext& op) {
  const SparseTensor logits = SparseTensor::fromInputs(op, 0).sorted();
  require(logits.rank() >= 2, "the input must have rank 2 or more, got shape ", logits.shape);
  std::vector<int64_t> leadingAxes(logits.rank() - 1);
  std::iota(leadingAxes.begin(), leadingAxes.end(), 0);
  const Groups rows = groupEqualRows(indicesAlong(logits, leadingAxes));
  const auto overRow = [&](const Tensor& values, Combine combine) {
    return gather(reduceSegments(values, rows.groupOfRow, rows.firstRowOfGroup.size(), combine), rows.groupOfRow);
  };
  const Tensor shifted = evaluate("Sub", {logits.values, overRow(logits.values, Combine::kMax)}, {}, op.state());
  const Tensor powers = evaluate("Exp", {shifted}, {}, op.state());
  op.setOutput(0, evaluate("RealDiv", {powers, overRow(powers, Combine::kAdd)}, {}, op.state()));
}

void sparseDenseMatMul(RunContext& op) {
  SparseTensor a = SparseTensor::fromInputs(op, 0);
  Tensor b = op.input(3);
  require(a.rank() == 2 && b.rank() == 2, "expected matrices, got shapes ", a.shape, " and ", b.shape());
  const int rowAxis = op.attrs().flag("adjoint_a") ? 1 : 0;
  if (rowAxis == 1 && isComplex(a.values.dtype())) a.values = evaluate("Conj", {a.values}, {}, op.state());
  if (op.attrs().flag("adjoint_b"))
    b = evaluate("ConjugateTranspose", {b, Tensor::vector<int32_t>({1, 0})}, {}, op.state());
  require(a.shape[1 - rowAxis] == b.dim(0), "cannot multiply shapes ", a.shape, " and ", op.input(3).shape());
  const auto width = static_cast<int32_t>(b.dim(1));
  Tensor product = Tensor::zeros(b.dtype(), {a.shape[rowAxis], width});
  op.setOutput(0, product);
  if (product.size() == 0) return;

  const Tensor rows = checkedIndices(gather(a.indices, Tensor::scalar(rowAxis), 1), product.dim(0), "row");
  const Tensor columns = gather(a.indices, Tensor::scalar(1 - rowAxis), 1);
  // Some entries at a time, so that the scaled rows of b stay in cache.
  constexpr int32_t kElementsAtOnce = 1 << 14;
  const int32_t batch = std::max(kElementsAtOnce / width, 1);
  for (int32_t start = 0; start < a.count(); start += batch) {
    const int32_t count = std::min(batch, a.count() - start);
    const Tensor terms =
        evaluate("Mul", {gather(b, columns.view(start, {count})), a.values.view(start, {count, 1})}, {}, op.state());
    combineRows(product, {rows.values<int32_t>().subspan(start, count), nullptr, width}, terms, Combine::kAdd);
    checkTimeout();
  }
}

void sparseBincount(RunContext& op) {
  const SparseTensor input = SparseTensor::fromInputs(op, 0);
  require(input.rank() == 1 || input.rank() == 2, "the input must have rank 1 or 2, got shape ", input.shape);
  requireRank(op.input(3), 0, "size");
  input.requireInBounds();
  Shape shape{op.input(3).toInteger()};
  Tensor rows = Tensor::zeros(DataType::kInt32, {input.count()});
  if (input.rank() == 2) {
    shape.insert(0, input.shape[0]);
    rows = checkedIndices(gather(input.indices, Tensor::scalar(0), 1), shape[0], "row");
  }
  op.setOutput(0, countBins(input.values, rows, shape, op.input(4), op.attrs().flag("binary_output")));
}

}  // namespace

OpTable sparseMathOps() {
  static constexpr OpDefinition kTable[] = {
      {"SparseAdd", sparseAdd},
      {"SparseTensorDenseAdd", sparseDenseAdd},
      {"SparseDenseCwiseAdd", [](RunContext& op) { combineWithDense(op, "AddV2"); }},
      {"SparseDenseCwiseMul", [](RunContext& op) { combineWithDense(op, "Mul"); }},
      {"SparseDenseCwiseDiv", [](RunContext& op) { combineWithDense(op, "Div"); }},
      {"SparseReduceSum", reduceToDense},
      {"SparseReduceMax", reduceToDense},
      {"SparseReduceSumSparse", reduceToSparse},
      {"SparseReduceMaxSparse", reduceToSparse},
      {"SparseSoftmax", sparseSoftmax},
      {"SparseTensorDenseMatMul", sparseDenseMatMul},
      {"SparseBincount", sparseBincount},
  };
  return kTable;
}

}  // namespace sigrun::ops
