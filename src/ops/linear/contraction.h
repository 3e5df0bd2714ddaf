// The sum of products that MatMul, BatchMatMul and Einsum all are.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

/// Names an axis of the whole contraction, which any operand and the output may have.
using Label = int;

/// The labels of the axes of each operand and of the output. Those that the output lacks are summed over.
struct ContractionLabels {
  std::vector<Label> left;
  std::vector<Label> right;
  std::vector<Label> output;
  /// Labels from this one on broadcast a size of 1. The others must have one size everywhere.
  Label firstBroadcasting = 0;
  bool conjugatesLeft = false;
  bool conjugatesRight = false;
};

/// Contracts input 0 with input 1, or if `isUnary` with the scalar 1. Includes the node's fused tail.
Computation prepareContraction(PrepareContext& op, const ContractionLabels& labels, DataType outputType,
                               bool isUnary = false);

}  // namespace sigrun::ops
