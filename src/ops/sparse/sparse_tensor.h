#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

/// The three tensors that stand for a sparse one. Their shapes agree; the indices are not checked.
struct SparseTensor {
  /// int64 [count, rank]
  Tensor indices;
  Tensor values;
  /// Not a Shape: it may be far larger than any dense tensor.
  std::vector<int64_t> shape;

  /// From the inputs `first`, `first + step` and `first + 2 * step`.
  static SparseTensor fromInputs(const RunContext& op, int first, int step = 1);
  /// The entries of all parts, one after another, with the shape of the first.
  static SparseTensor concatenated(std::span<const SparseTensor> parts);
  void toOutputs(RunContext& op, int first = 0, int step = 1) const;

  int32_t count() const { return static_cast<int32_t>(values.size()); }
  int rank() const { return static_cast<int>(shape.size()); }
  std::span<const int64_t> index(int32_t entry) const {
    return {indices.data<int64_t>() + entry * shape.size(), shape.size()};
  }

  void requireInBounds() const;
  /// Each index comes after the one before it, in row-major order.
  void requireOrdered() const;

  /// The entries that an int32 vector lists.
  SparseTensor pick(const Tensor& entries) const;
  /// In row-major order. Equal indices keep their order.
  SparseTensor sorted() const;
  /// Adds to every index along `axis`.
  void shift(int axis, int64_t amount);
};

/// The stable row-major order of the rows of an int64 matrix.
Tensor rowMajorOrder(const Tensor& indices);

}  // namespace sigrun::ops
