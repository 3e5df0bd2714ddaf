#pragma once

#include <cstdint>
#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

/// Values, and the row splits that group them level by level. It is also what a ragged variant holds.
struct RaggedTensor : Object {
  /// Outermost first, as int32 and checked: each rises from 0 to the row count of the level below.
  std::vector<Tensor> splits;
  Tensor values;

  /// From `levels` inputs of splits, and the values after them.
  static RaggedTensor fromInputs(const RunContext& op, int levels);
  void toOutputs(RunContext& op, DataType splitsType) const;

  int64_t rowCount() const { return splits.empty() ? values.dim(0) : splits.front().size() - 1; }
  /// The rows that a checked int32 vector lists.
  RaggedTensor pick(Tensor rows) const;
  /// Groups the rows, which are as many as `shape` has elements, by the leading axes of `shape`.
  void groupRows(const Shape& shape);
};

/// Row splits as int32. Fails unless they start at 0 and never fall.
Tensor checkedSplits(const Tensor& splits);
/// The row of each value.
Tensor rowsOfValues(const Tensor& checkedSplits);
/// The int32 splits of `count` rows of these lengths.
Tensor splitsOf(int64_t count, FunctionRef<int64_t(int32_t)> lengthOf);

}  // namespace sigrun::ops
