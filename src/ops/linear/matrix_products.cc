// MatMul, BatchMatMul and Einsum, each as a way of labelling axes.
#include <algorithm>

#include "ops/linear/contraction.h"
#include "ops/linear/tables.h"

namespace sigrun::ops {
namespace {

/// Einsum's labels are characters; those of the batch axes, counted from the last, come after them.
constexpr Label kLastBatchAxis = 256;

void appendBatchLabels(std::vector<Label>& labels, int count) {
  for (int axis = count - 1; axis >= 0; --axis) labels.push_back(kLastBatchAxis + axis);
}

std::vector<Label> matrixLabels(int rank, Label rows, Label columns, bool isTransposed) {
  std::vector<Label> labels;
  appendBatchLabels(labels, rank - 2);
  labels.push_back(isTransposed ? columns : rows);
  labels.push_back(isTransposed ? rows : columns);
  return labels;
}

ContractionLabels productLabels(PrepareContext& op, bool transposesLeft, bool transposesRight) {
  const int left = op.input(0).rank();
  const int right = op.input(1).rank();
  require(left >= 2 && right >= 2, "expected matrices, got shapes ", op.input(0).shape(), " and ", op.input(1).shape());
  return {matrixLabels(left, 'm', 'k', transposesLeft), matrixLabels(right, 'k', 'n', transposesRight),
          matrixLabels(std::max(left, right), 'm', 'n', false), kLastBatchAxis};
}

DataType commonType(PrepareContext& op) {
  const DataType dtype = op.input(0).dtype();
  require(op.input(1).dtype() == dtype, "the operands are ", dtype, " and ", op.input(1).dtype());
  return dtype;
}

Computation matMul(PrepareContext& op) {
  require(op.input(0).rank() == 2 && op.input(1).rank() == 2, "expected matrices, got shapes ", op.input(0).shape(),
          " and ", op.input(1).shape());
  return prepareContraction(op, productLabels(op, op.attrs().flag("transpose_a"), op.attrs().flag("transpose_b")),
                            commonType(op));
}

Computation batchMatMul(PrepareContext& op) {
  const bool adjointLeft = op.attrs().flag("adj_x");
  const bool adjointRight = op.attrs().flag("adj_y");
  ContractionLabels labels = productLabels(op, adjointLeft, adjointRight);
  labels.conjugatesLeft = adjointLeft;
  labels.conjugatesRight = adjointRight;
  return prepareContraction(op, labels, op.attrs().has("Tout") ? op.attrs().type("Tout") : commonType(op));
}

constexpr std::string_view kEllipsis = "...";

/// How many axes the ellipsis of `subscripts` stands for in a tensor of this rank.
int batchRank(std::string_view subscripts, int rank) {
  const bool hasEllipsis = subscripts.find(kEllipsis) != std::string_view::npos;
  const int named = static_cast<int>(subscripts.size() - (hasEllipsis ? kEllipsis.size() : 0));
  require(hasEllipsis ? named <= rank : named == rank, "subscripts \"", subscripts, "\" do not fit a tensor of rank ",
          rank);
  return rank - named;
}

std::vector<Label> parseSubscripts(std::string_view subscripts, int batchAxes) {
  std::vector<Label> labels;
  const size_t ellipsis = subscripts.find(kEllipsis);
  require(ellipsis != std::string_view::npos || batchAxes == 0, "the output needs an ellipsis for the batch axes");
  for (size_t i = 0; i < subscripts.size(); ++i) {
    if (i == ellipsis) {
      appendBatchLabels(labels, batchAxes);
      i += kEllipsis.size() - 1;
    } else {
      require(subscripts[i] != '.' && subscripts[i] != ',', "subscripts \"", subscripts, "\" are malformed");
      labels.push_back(static_cast<unsigned char>(subscripts[i]));
    }
  }
  return labels;
}

Computation einsum(PrepareContext& op) {
  const std::string_view equation = op.attrs().text("equation");
  const size_t arrow = equation.find("->");
  require(arrow != std::string_view::npos, "the equation \"", equation, "\" has no \"->\"");
  const std::string_view inputs = equation.substr(0, arrow);
  const size_t comma = inputs.find(',');
  const bool isUnary = comma == std::string_view::npos;
  const int operands = isUnary ? 1 : 2;
  require(op.attrs().integer("N", operands) == operands, "the equation \"", equation, "\" is for ", operands,
          " inputs");

  const std::string_view left = inputs.substr(0, comma);
  const std::string_view right = isUnary ? "" : inputs.substr(comma + 1);
  const int leftBatch = batchRank(left, op.input(0).rank());
  const int rightBatch = isUnary ? 0 : batchRank(right, op.input(1).rank());
  const ContractionLabels labels{parseSubscripts(left, leftBatch), parseSubscripts(right, rightBatch),
                                 parseSubscripts(equation.substr(arrow + 2), std::max(leftBatch, rightBatch)),
                                 kLastBatchAxis};
  return prepareContraction(op, labels, isUnary ? op.input(0).dtype() : commonType(op), isUnary);
}

}  // namespace

OpTable matrixProductOps() {
  static constexpr OpDefinition kTable[] = {
      {"MatMul", matMul}, {"BatchMatMul", batchMatMul}, {"BatchMatMulV2", batchMatMul}, {"BatchMatMulV3", batchMatMul},
      {"Einsum", einsum},
  };
  return kTable;
}

}  // namespace sigrun::ops
