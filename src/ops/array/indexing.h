// Gathers and scatters on plain tensors, for the ops on values, variables, segments and sparse tensors alike.
#pragma once

#include <cstdint>
#include <span>

#include "core/function_ref.h"
#include "core/tensor.h"
#include "graph/attributes.h"
#include "kernels/indexed_rows.h"

namespace sigrun::ops {

enum class OutOfRange {
  kFail,
  /// Such an index becomes -1.
  kSkip,
  kSkipNegative
};

/// What the attribute "bad_indices_policy" asks for.
OutOfRange badIndicesPolicy(const Attributes& attrs);

/// Integer `indices` as int32, each in [0, limit). `name` says what one is, in the error.
Tensor checkedIndices(const Tensor& indices, int64_t limit, const char* name = "index",
                      OutOfRange policy = OutOfRange::kFail);

/// The row-major position in `shape` of each tuple along the last axis of `indices`, as int32. Tuples have the
/// length of the shape.
Tensor flatIndices(const Tensor& indices, const Shape& shape, OutOfRange policy = OutOfRange::kFail);

/// The numbers in [0, count) that `isKept`, as int32. It is asked about each once, in order.
Tensor indicesWhere(int64_t count, FunctionRef<bool(int32_t)> isKept);

/// GatherV2 for these shapes.
class Gather {
 public:
  Gather(const Shape& params, const Shape& indices, int64_t axis, int64_t batchDims);

  const Shape& shape() const { return shape_; }
  /// `output` has shape() and the dtype of `params`.
  void run(const Tensor& params, const Tensor& indices, Tensor& output) const;

 private:
  int axis_;
  int batchDims_;
  Shape shape_;
};

Tensor gather(const Tensor& params, const Tensor& indices, int64_t axis = 0, int64_t batchDims = 0);

Shape gatherNdShape(const Shape& params, const Shape& indices);
/// `output` has gatherNdShape() and the dtype of `params`. A skipped index gives zeros.
void gatherNd(const Tensor& params, const Tensor& indices, OutOfRange policy, Tensor& output);
Tensor gatherNd(const Tensor& params, const Tensor& indices);

/// What an element becomes when an update reaches it.
enum class Combine { kReplace, kAdd, kSubtract, kMultiply, kDivide, kMin, kMax };

/// Combines rows of `updates` into rows of `target`, in order. The caller has checked the pairs.
void combineRows(Tensor& target, const kernels::RowPairs& pairs, const Tensor& updates, Combine combine);

// These two change `target` in place, so it must be the caller's own. If they fail, they have changed nothing.

/// `target[indices[i]] = combine(target[indices[i]], updates[i])`. A scalar update applies to every element of a row.
void scatterRows(Tensor& target, const Tensor& indices, const Tensor& updates, Combine combine);
/// The same with a tuple for each index.
void scatterNd(Tensor& target, const Tensor& indices, const Tensor& updates, Combine combine,
               OutOfRange policy = OutOfRange::kFail);

}  // namespace sigrun::ops
