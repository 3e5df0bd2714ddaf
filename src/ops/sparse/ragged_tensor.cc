// Ragged tensors, and their packing into variants for loops.
#include "ops/sparse/ragged_tensor.h"

#include <algorithm>

#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/sparse/tables.h"

namespace sigrun::ops {
namespace {

void toVariant(RunContext& op) {
  const RaggedTensor ragged = RaggedTensor::fromInputs(op, op.inputCount() - 1);
  requireSupported(!isHandle(ragged.values.dtype()), "ragged variants cannot hold resources or variants");
  if (!op.attrs().flag("batched_input")) {
    return op.setOutput(0, Tensor::ofHandle(DataType::kVariant, std::make_shared<RaggedTensor>(ragged)));
  }
  Tensor output = op.allocateOutput(0, DataType::kVariant, {ragged.rowCount()});
  for (int32_t i = 0; i < output.size(); ++i) {
    const auto row = std::make_shared<RaggedTensor>(ragged.pick(Tensor::scalar(i).reshaped({1})));
    if (row->splits.empty()) {
      row->values = row->values.row(0);
    } else {
      row->splits.erase(row->splits.begin());
    }
    output.mutableData<Handle>()[i] = row;
  }
}

/// The splits of one level of all parts, end to end.
Tensor joinSplits(const std::vector<const RaggedTensor*>& parts, size_t level) {
  int64_t rows = 0;
  for (const RaggedTensor* part : parts) rows += part->splits[level].size() - 1;
  auto next = parts.begin();
  std::span<const int32_t> unread;
  return splitsOf(rows, [&](int32_t /*row*/) {
    while (unread.size() < 2) unread = (*next++)->splits[level].values<int32_t>();
    const int32_t length = unread[1] - unread[0];
    unread = unread.subspan(1);
    return length;
  });
}

/// The values of all parts, along their first axis or along a new one.
Tensor joinValues(const std::vector<const RaggedTensor*>& parts, DataType dtype, bool addsAxis) {
  std::vector<Tensor> pieces;
  Shape row;
  int64_t rows = 0;
  for (const RaggedTensor* part : parts) {
    const Shape shape = addsAxis ? Shape{1}.append(part->values.shape()) : part->values.shape();
    // A part without rows has a say in the shape only until there is one with rows.
    if (rows == 0) row = shape.slice(1);
    require(shape[0] == 0 || shape.slice(1) == row, "cannot stack rows of shapes ", row, " and ", shape.slice(1));
    rows += shape[0];
    pieces.push_back(part->values);
  }
  return pieces.empty() ? Tensor(dtype, {0}) : joined(pieces, Shape{rows}.append(row));
}

void fromVariant(RunContext& op) {
  const Tensor& encoded = op.input(0);
  const DataType dtype = op.attrs().type("Tvalues");
  const DataType splitsType = op.attrs().type("Tsplits", DataType::kInt64);
  const int64_t outputLevels = op.attrs().integer("output_ragged_rank");
  require(outputLevels == 0 || (outputLevels >= encoded.rank() && outputLevels < limits::kRank), "output_ragged_rank ",
          outputLevels, " does not suit ", encoded.type());
  const int64_t levels = std::max<int64_t>(outputLevels - encoded.rank(), 0);
  const int64_t declared = op.attrs().integer("input_ragged_rank");
  require(declared == -1 || declared == levels, "input_ragged_rank must be ", levels, ", got ", declared);
  std::vector<const RaggedTensor*> parts;
  for (int64_t i = 0; i < encoded.size(); ++i) {
    const RaggedTensor& part = objectIn<RaggedTensor>(encoded.view(i, {}), "a ragged tensor");
    require(part.splits.size() == levels && part.values.dtype() == dtype, "expected ", dtype, " of ragged rank ",
            levels, ", got ", part.values.dtype(), " of ragged rank ", part.splits.size());
    parts.push_back(&part);
  }
  if (encoded.rank() == 0) return parts[0]->toOutputs(op, splitsType);

  RaggedTensor stacked;
  stacked.values = joinValues(parts, dtype, outputLevels == 0);
  if (outputLevels > 0) {
    stacked.splits.push_back(splitsOf(encoded.size(), [&](int32_t i) { return parts[i]->rowCount(); }));
    for (size_t level = 0; level < levels; ++level) stacked.splits.push_back(joinSplits(parts, level));
    stacked.groupRows(encoded.shape());
  }
  stacked.toOutputs(op, splitsType);
}

}  // namespace

RaggedTensor RaggedTensor::fromInputs(const RunContext& op, int levels) {
  RaggedTensor ragged;
  ragged.values = op.input(levels);
  for (int level = levels - 1; level >= 0; --level) {
    Tensor splits = checkedSplits(op.input(level));
    const int32_t last = splits.values<int32_t>().back();
    require(last <= ragged.rowCount(), "row splits end at ", last, ", past the ", ragged.rowCount(),
            " rows they split");
    ragged.splits.insert(ragged.splits.begin(), std::move(splits));
  }
  return ragged;
}

void RaggedTensor::toOutputs(RunContext& op, DataType splitsType) const {
  int index = 0;
  for (const Tensor& level : splits) op.setOutput(index++, convertedTo(splitsType, level));
  op.setOutput(index, values);
}

RaggedTensor RaggedTensor::pick(Tensor rows) const {
  RaggedTensor picked;
  for (const Tensor& level : splits) {
    const int32_t* starts = level.data<int32_t>();
    const int32_t* row = rows.data<int32_t>();
    picked.splits.push_back(splitsOf(rows.size(), [=](int32_t i) { return starts[row[i] + 1] - starts[row[i]]; }));
    Tensor children(DataType::kInt32, {picked.splits.back().values<int32_t>().back()});
    int32_t* next = children.mutableData<int32_t>();
    for (const int32_t parent : rows.values<int32_t>()) {
      for (int32_t child = starts[parent]; child < starts[parent + 1]; ++child) *next++ = child;
    }
    rows = std::move(children);
  }
  picked.values = gather(values, rows);
  return picked;
}

void RaggedTensor::groupRows(const Shape& shape) {
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    splits.insert(splits.begin(), splitsOf(shape.product(0, axis), [&](int32_t /*row*/) { return shape[axis]; }));
  }
}

Tensor checkedSplits(const Tensor& splits) {
  requireRank(splits, 1, "row splits");
  Tensor checked = checkedIndices(splits, limits::kTensorElements, "row split");
  const std::span<const int32_t> starts = checked.values<int32_t>();
  require(!starts.empty() && starts[0] == 0 && std::ranges::is_sorted(starts), "row splits must rise from 0");
  return checked;
}

Tensor rowsOfValues(const Tensor& checkedSplits) {
  const std::span<const int32_t> starts = checkedSplits.values<int32_t>();
  Tensor rows(DataType::kInt32, {starts.back()});
  int32_t* rowOf = rows.mutableData<int32_t>();
  for (size_t row = 0; row + 1 < starts.size(); ++row) std::fill(rowOf + starts[row], rowOf + starts[row + 1], row);
  return rows;
}

Tensor splitsOf(int64_t count, FunctionRef<int64_t(int32_t)> lengthOf) {
  Tensor splits(DataType::kInt32, {count + 1});
  int32_t* starts = splits.mutableData<int32_t>();
  int64_t total = starts[0] = 0;
  for (int32_t row = 0; row < count; ++row) {
    total += lengthOf(row);
    if (total > limits::kTensorElements) {
      fail(ErrorCode::kLimit, "a ragged tensor may have at most ", limits::kTensorElements, " values");
    }
    starts[row + 1] = static_cast<int32_t>(total);
  }
  return splits;
}

OpTable raggedVariantOps() {
  static constexpr OpDefinition kTable[] = {
      {"RaggedTensorToVariant", toVariant},
      {"RaggedTensorFromVariant", fromVariant},
  };
  return kTable;
}

}  // namespace sigrun::ops
