// Joining strings: across tensors, along axes, by segment, and into n-grams.
#include <algorithm>

#include "ops/evaluate.h"
#include "ops/text/ngrams.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"

namespace sigrun::ops {
namespace {

void stringJoin(RunContext& op) {
  Shape shape;
  for (int index = 0; index < op.inputCount(); ++index) {
    const Tensor& part = op.input(index);
    if (shape.rank() == 0) shape = part.shape();
    require(part.rank() == 0 || part.shape() == shape, "the inputs must be scalars or have the same shape, got ", shape,
            " and ", part.shape());
  }
  const std::string_view separator = op.attrs().text("separator", "");
  Tensor output = op.allocateOutput(0, DataType::kString, shape);
  StringWriter writer(output);
  StringBuilder joined;
  for (int64_t element = 0; element < output.size(); ++element) {
    joined.clear();
    for (int index = 0; index < op.inputCount(); ++index) {
      const Tensor& part = op.input(index);
      if (index > 0) joined.append(separator);
      joined.append(part.data<std::string>()[part.rank() == 0 ? 0 : element]);
    }
    writer.write(joined.view());
  }
}

void reduceJoin(RunContext& op) {
  const Shape& shape = op.input(0).shape();
  // The axis that is listed first varies fastest, so it goes last.
  std::vector<int64_t> reduced;
  for (const int64_t listed : op.input(1).toIntegers()) {
    const int axis = shape.resolveAxis(listed);
    require(std::ranges::find(reduced, axis) == reduced.end(), "axis ", listed, " is listed twice");
    reduced.insert(reduced.begin(), axis);
  }
  std::vector<int64_t> order;
  Shape outputShape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (std::ranges::find(reduced, axis) == reduced.end()) {
      order.push_back(axis);
      outputShape.append(shape[axis]);
    } else if (op.attrs().flag("keep_dims")) {
      outputShape.append(1);
    }
  }
  order.insert(order.end(), reduced.begin(), reduced.end());
  const Tensor rows = std::ranges::is_sorted(order)
                          ? op.input(0)
                          : evaluate("Transpose", {op.input(0), Tensor::vector(order)}, {}, op.state());

  const std::string_view separator = op.attrs().text("separator", "");
  const std::string* part = rows.data<std::string>();
  Tensor output = op.allocateOutput(0, DataType::kString, outputShape);
  StringWriter writer(output);
  StringBuilder joined;
  const int64_t rowLength = output.size() == 0 ? 0 : rows.size() / output.size();
  for (int64_t row = 0; row < output.size(); ++row) {
    joined.clear();
    for (int64_t index = 0; index < rowLength; ++index) {
      if (index > 0) joined.append(separator);
      joined.append(*part++);
    }
    writer.write(joined.view());
  }
}

void unsortedSegmentJoin(RunContext& op) {
  const Tensor& input = op.input(0);
  const Tensor ids = asIndexType(DataType::kInt64, op.input(1));
  require(op.input(2).rank() == 0, "num_segments must be a scalar, got ", op.input(2).type());
  const int64_t segmentCount = op.input(2).toInteger();
  require(ids.rank() <= input.rank() && input.shape().slice(0, ids.rank()) == ids.shape(), "the shape of the input, ",
          input.shape(), ", must start with that of segment_ids, ", ids.shape());
  const Shape rowShape = input.shape().slice(ids.rank());
  Tensor output = op.allocateOutput(0, DataType::kString, Shape{segmentCount}.append(rowShape));

  const std::string_view separator = op.attrs().text("separator", "");
  const std::string* part = input.data<std::string>();
  const int64_t rowSize = rowShape.elementCount();
  int64_t separatorBytes = 0;
  for (const int64_t id : ids.values<int64_t>()) {
    require(id >= 0 && id < segmentCount, "segment id ", id, " is not in [0, ", segmentCount, ")");
    for (std::string& joined : output.mutableValues<std::string>().subspan(id * rowSize, rowSize)) {
      // As in TensorFlow, empty strings at the start of a segment get no separator.
      if (!joined.empty() && !separator.empty()) {
        requireStringBytes(separatorBytes += separator.size());
        joined += separator;
      }
      joined += *part++;
    }
  }
}

void stringNGrams(RunContext& op) {
  const NGrams ngrams(op);
  Tensor output = op.allocateOutput(0, DataType::kString, {ngrams.count()});
  StringWriter writer(output);
  ngrams.forEach([&](std::string_view ngram) { writer.write(ngram); });
  op.setOutput(1, ngrams.rowSplits());
}

}  // namespace

OpTable stringJoinOps() {
  static constexpr OpDefinition kTable[] = {
      {"StringJoin", stringJoin},
      {"ReduceJoin", reduceJoin},
      {"UnsortedSegmentJoin", unsortedSegmentJoin},
      {"StringNGrams", stringNGrams},
  };
  return kTable;
}

}  // namespace sigrun::ops
