// Distinct values, and how often values occur.
#include "ops/array/counting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/strided_copy.h"
#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/ordering.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

void unique(RunContext& op) {
  const Tensor& input = op.input(0);
  const std::vector<int64_t> axes = op.inputCount() > 1 ? integerVector(op.input(1), "axis") : std::vector<int64_t>();
  require(axes.size() <= 1, "there can be only one axis, got ", axes);
  if (axes.empty()) requireRank(input, 1, "the input");
  const int axis = input.shape().resolveAxis(axes.empty() ? 0 : axes[0]);
  std::vector<int64_t> axisFirst(input.rank());
  std::iota(axisFirst.begin(), axisFirst.end(), 0);
  std::swap(axisFirst[0], axisFirst[axis]);

  const Groups groups = groupEqualRows(kernels::transpose(input, axisFirst));
  const DataType indexType = op.attrs().type("out_idx", DataType::kInt32);
  op.setOutput(0, gather(input, groups.firstRowOfGroup, axis));
  op.setOutput(1, convertedTo(indexType, groups.groupOfRow));
  if (op.isOutputUsed(2)) op.setOutput(2, countIndices(groups.groupOfRow, groups.firstRowOfGroup.size(), indexType));
}

void listDiff(RunContext& op) {
  const Tensor& all = op.input(0);
  const Tensor& excluded = op.input(1);
  requireRank(all, 1, "x");
  requireRank(excluded, 1, "y");
  const Groups groups = groupEqualRows(joined({{excluded, all}}, {excluded.size() + all.size()}));
  const int32_t* groupOf = groups.groupOfRow.data<int32_t>() + excluded.size();
  const int32_t* firstOf = groups.firstRowOfGroup.data<int32_t>();
  const Tensor kept = indicesWhere(all.size(), [&](int32_t i) { return firstOf[groupOf[i]] >= excluded.size(); });
  op.setOutput(0, gather(all, kept));
  op.setOutput(1, convertedTo(op.attrs().type("out_idx", DataType::kInt32), kept));
}

void bincount(RunContext& op) {
  const Tensor& values = op.input(0);
  const bool isDense = op.node().op == "DenseBincount";
  require(!isDense || values.rank() <= 2, "the input may have at most 2 dimensions, got ", values.type());
  requireRank(op.input(1), 0, "size");
  Shape shape{op.input(1).toInteger()};
  Tensor rows = Tensor::zeros(DataType::kInt32, values.shape());
  if (isDense && values.rank() == 2) {
    shape.insert(0, values.dim(0));
    const auto columns = static_cast<int32_t>(values.dim(1));
    int32_t position = 0;
    for (int32_t& row : rows.mutableValues<int32_t>()) row = position++ / columns;
  }
  op.setOutput(0, countBins(values, rows, shape, op.input(2), op.attrs().flag("binary_output")));
}

void histogram(RunContext& op) {
  requireShape(op.input(1), {2}, "value_range");
  requireRank(op.input(2), 0, "nbins");
  const Tensor values = convertedTo(DataType::kDouble, op.input(0));
  const Tensor range = convertedTo(DataType::kDouble, op.input(1));
  const double low = range.data<double>()[0];
  const double high = range.data<double>()[1];
  const int64_t count = Shape{op.input(2).toInteger()}[0];
  require(low < high && count > 0, "cannot divide the range from ", low, " to ", high, " into ", count, " bins");
  const double width = op.input(1).dtype() == DataType::kFloat ? static_cast<float>(high - low) : high - low;
  const double step = width / static_cast<double>(count);
  Tensor bins(DataType::kInt32, values.shape());
  int32_t* bin = bins.mutableData<int32_t>();
  for (const double value : values.values<double>()) {
    require(!std::isnan(value), "a histogram cannot hold NaN");
    const double place = (std::max(value, low) - low) / step;
    *bin++ = static_cast<int32_t>(place < static_cast<double>(count) ? static_cast<int64_t>(place) : count - 1);
  }
  op.setOutput(0, countIndices(bins, count, op.attrs().type("dtype", DataType::kInt32)));
}

}  // namespace

Tensor countIndices(const Tensor& indices, int64_t count, DataType dtype) {
  Tensor counts = Tensor::zeros(DataType::kInt32, {count});
  int32_t* countOf = counts.mutableData<int32_t>();
  for (const int32_t index : indices.values<int32_t>()) {
    if (index >= 0) ++countOf[index];
  }
  return convertedTo(dtype, counts);
}

Tensor countBins(const Tensor& values, const Tensor& rows, const Shape& shape, const Tensor& weights, bool isBinary) {
  if (weights.size() != 0) requireShape(weights, values.shape(), "the weights");
  const int64_t total = shape.elementCount();
  const int64_t bins = shape[-1];
  const Tensor wide = convertedTo(DataType::kInt64, values);
  Tensor places = rows.clone();
  const int64_t* value = wide.data<int64_t>();
  for (int32_t& place : places.mutableValues<int32_t>()) {
    require(*value >= 0, "cannot count the negative value ", *value);
    place = *value < bins ? static_cast<int32_t>(place * bins + *value) : -1;
    ++value;
  }
  if (isBinary) return convertedTo(weights.dtype(), countIndices(places, total, DataType::kBool)).reshaped(shape);
  if (weights.size() == 0) return countIndices(places, total, weights.dtype()).reshaped(shape);
  Tensor sums = Tensor::zeros(weights.dtype(), shape);
  combineRows(sums, {places.values<int32_t>(), nullptr, 1}, weights, Combine::kAdd);
  return sums;
}

OpTable countingOps() {
  static constexpr OpDefinition kTable[] = {
      {"Unique", unique},     {"UniqueV2", unique},   {"UniqueWithCounts", unique}, {"UniqueWithCountsV2", unique},
      {"ListDiff", listDiff}, {"Bincount", bincount}, {"DenseBincount", bincount},  {"HistogramFixedWidth", histogram},
  };
  return kTable;
}

}  // namespace sigrun::ops
