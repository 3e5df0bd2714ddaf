#pragma once

#include <vector>

#include "kernels/strided_copy.h"
#include "ops/op.h"

namespace sigrun::ops {

using kernels::CopyPattern;

/// Builds the computation of an op that only moves elements: strided copies, which run in the order they are added.
class CopyPlan {
 public:
  // Sources other than an input.
  /// One zero, or empty string.
  static constexpr int kZero = -1;
  /// What earlier copies wrote to the same output.
  static constexpr int kOutput = -2;

  CopyPlan(PrepareContext& op, DataType dtype) : op_(op), dtype_(dtype) {}

  /// Declares an output that `pattern` writes whole. It is a view if the input holds its elements in order.
  void extract(int output, const Shape& shape, int input, const CopyPattern& pattern);

  /// Declares output 0, for the copies below to write.
  void declare(const Shape& shape);
  void copy(int source, CopyPattern pattern);
  /// Repeats the first element of `source` wherever `region` writes.
  void fill(int source, CopyPattern region);
  void fillAll(int source);

  Computation finish();

 private:
  struct Step {
    int source;
    int output;
    kernels::StridedCopy copy;
  };

  PrepareContext& op_;
  DataType dtype_;
  Shape shape_;
  std::vector<Step> steps_;
};

/// The whole of an op whose one output is `pattern` applied to an input.
Computation extractFrom(PrepareContext& op, int input, const Shape& shape, const CopyPattern& pattern);

}  // namespace sigrun::ops
