// Reductions over groups of rows.
#include "ops/sparse/segments.h"

#include <algorithm>
#include <limits>

#include "ops/array/counting.h"
#include "ops/array/operands.h"
#include "ops/evaluate.h"
#include "ops/sparse/tables.h"

namespace sigrun::ops {
namespace {

/// What a sum is divided by.
enum class Divisor { kOne, kCount, kRootOfCount };

Tensor divided(const Tensor& sums, const Tensor& segments, Divisor divisor, ModelState& state) {
  if (divisor == Divisor::kOne || sums.size() == 0) return sums;
  const int64_t count = sums.dim(0);
  Tensor sizes = countIndices(segments, count, DataType::kInt32);
  for (int32_t& size : sizes.mutableValues<int32_t>()) size = std::max(size, 1);
  Tensor divisors = convertedTo(sums.dtype(), sizes).reshaped({count, 1});
  if (divisor == Divisor::kRootOfCount) divisors = evaluate("Sqrt", {divisors}, {}, state);
  return evaluate("Div", {sums.reshaped({count, sums.size() / count}), divisors}, {}, state).reshaped(sums.shape());
}

/// The number of segments that a vector of sorted ids makes: one more than the last.
int64_t impliedCount(const Tensor& ids) {
  requireRank(ids, 1, "segment_ids");
  if (ids.size() == 0) return 0;
  const int64_t last = ids.row(ids.size() - 1).toInteger();
  require(last >= 0, "a segment id cannot be ", last);
  return Shape{last}[0] + 1;
}

Tensor sortedSegments(const Tensor& ids, int64_t count) {
  Tensor segments = checkedIndices(ids, count, "segment id");
  require(std::ranges::is_sorted(segments.values<int32_t>()), "segment ids must be sorted");
  return segments;
}

void reduceSorted(RunContext& op, Combine combine, Divisor divisor) {
  const int64_t count = impliedCount(op.input(1));
  const Tensor segments = sortedSegments(op.input(1), count);
  op.setOutput(0, divided(reduceSegments(op.input(0), segments, count, combine), segments, divisor, op.state()));
}

template <Combine kCombine, Divisor kDivisor = Divisor::kOne>
void sortedSegment(RunContext& op) {
  reduceSorted(op, kCombine, kDivisor);
}

/// The value that `combine` changes nothing with.
Tensor neutralElement(DataType dtype, Combine combine) {
  if (combine == Combine::kAdd) return Tensor::zeros(dtype, {});
  if (combine == Combine::kMultiply) return oneOf(dtype);
  Tensor bound(dtype, {});
  dispatch(kRealTypes, dtype, [&]<typename T>() {
    using Limits = std::numeric_limits<T>;
    *reinterpret_cast<T*>(bound.mutableBytes()) = combine == Combine::kMax ? Limits::lowest() : Limits::max();
  });
  return bound;
}

Computation reduceUnsorted(PrepareContext& op, Combine combine) {
  const TensorType& data = op.input(0);
  requirePrefix(data, op.input(1).shape(), "the data");
  requireRank(op.input(2), 0, "num_segments");
  op.declareOutput(0, data.dtype(), Shape{op.value(2).toInteger()}.append(data.shape().slice(op.input(1).rank())));
  return [combine, neutral = neutralElement(data.dtype(), combine)](RunContext& run) {
    Tensor& output = run.output(0);
    const Tensor segments = checkedIndices(run.input(1), output.dim(0), "segment id", OutOfRange::kSkipNegative);
    fillWith(output, neutral);
    const auto rowSize = static_cast<int32_t>(output.size() / output.dim(0));
    combineRows(output, {segments.values<int32_t>(), nullptr, rowSize}, run.input(0), combine);
  };
}

template <Combine kCombine>
Computation unsortedSegment(PrepareContext& op) {
  return reduceUnsorted(op, kCombine);
}

/// Sums the rows that input 1 picks, without gathering them first.
void sumPickedRows(RunContext& op, Divisor divisor) {
  const Tensor& data = op.input(0);
  requireRankAtLeast(data, 1, "the data");
  requireRank(op.input(1), 1, "the indices");
  requireShape(op.input(2), op.input(1).shape(), "segment_ids");
  const int64_t count = op.inputCount() > 3 ? op.input(3).toInteger() : impliedCount(op.input(2));
  const Shape row = data.shape().slice(1);
  Tensor sums = Tensor::zeros(data.dtype(), Shape{count}.append(row));
  const Tensor segments = sortedSegments(op.input(2), count);
  const Tensor rows = checkedIndices(op.input(1), data.dim(0));
  combineRows(sums, {segments.values<int32_t>(), rows.data<int32_t>(), static_cast<int32_t>(row.elementCount())}, data,
              Combine::kAdd);
  op.setOutput(0, divided(sums, segments, divisor, op.state()));
}

template <Divisor kDivisor>
void sparseSegment(RunContext& op) {
  sumPickedRows(op, kDivisor);
}

}  // namespace

Tensor reduceSegments(const Tensor& data, const Tensor& segments, int64_t count, Combine combine) {
  requirePrefix(data, segments.shape(), "the data");
  const Shape row = data.shape().slice(1);
  const kernels::RowPairs pairs{segments.values<int32_t>(), nullptr, static_cast<int32_t>(row.elementCount())};
  const bool isExtreme = combine == Combine::kMin || combine == Combine::kMax;
  Tensor result = filled(Shape{count}.append(row), neutralElement(data.dtype(), isExtreme ? Combine::kAdd : combine));
  if (isExtreme) combineRows(result, pairs, data, Combine::kReplace);
  combineRows(result, pairs, data, combine);
  return result;
}

OpTable segmentOps() {
  static constexpr OpDefinition kTable[] = {
      {"SegmentSum", sortedSegment<Combine::kAdd>},
      {"SegmentMean", sortedSegment<Combine::kAdd, Divisor::kCount>},
      {"SegmentProd", sortedSegment<Combine::kMultiply>},
      {"SegmentMin", sortedSegment<Combine::kMin>},
      {"SegmentMax", sortedSegment<Combine::kMax>},
      {"UnsortedSegmentSum", unsortedSegment<Combine::kAdd>},
      {"UnsortedSegmentProd", unsortedSegment<Combine::kMultiply>},
      {"UnsortedSegmentMin", unsortedSegment<Combine::kMin>},
      {"UnsortedSegmentMax", unsortedSegment<Combine::kMax>},
      {"SparseSegmentSum", sparseSegment<Divisor::kOne>},
      {"SparseSegmentSumWithNumSegments", sparseSegment<Divisor::kOne>},
      {"SparseSegmentMean", sparseSegment<Divisor::kCount>},
      {"SparseSegmentMeanWithNumSegments", sparseSegment<Divisor::kCount>},
      {"SparseSegmentSqrtN", sparseSegment<Divisor::kRootOfCount>},
      {"SparseSegmentSqrtNWithNumSegments", sparseSegment<Divisor::kRootOfCount>},
  };
  return kTable;
}

}  // namespace sigrun::ops
