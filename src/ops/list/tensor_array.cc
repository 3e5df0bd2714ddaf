// TF1's tensor arrays. One is a resource that is changed in place. Each op that writes takes and returns a "flow", a
// scalar whose only purpose is to order the ops.
#include "ops/array/operands.h"
#include "ops/list/sequence.h"
#include "ops/list/tables.h"

namespace sigrun::ops {
namespace {

/// It keeps an element after it is read whatever "clear_after_read" says: that only lets TensorFlow free it early.
struct TensorArray : Sequence {
  using Sequence::Sequence;

  void write(int64_t index, Tensor element) {
    if (canGrow && index >= size()) resize(std::min(index, limits::kTensorElements) + 1);
    require(!at(index).hasElements(), "element ", index, " of the tensor array was written already");
    if (hasIdenticalShapes && !isShapeSettled_) {
      narrowElementShape({element.shape().toVector()});
      isShapeSettled_ = true;
    }
    set(index, std::move(element));
  }

  /// Unlike a list, it does not look at other elements for the shape of one that is not set.
  void requireReadable(int64_t index) const {
    require(at(index).hasElements() || elementShape().known(), "element ", index,
            " of the tensor array was not written, and its shape is not known");
  }

  bool canGrow = false;
  bool hasIdenticalShapes = false;

 private:
  bool isShapeSettled_ = false;
};

TensorArray& inputArray(const RunContext& op) {
  TensorArray& array = objectIn<TensorArray>(op.input(0), "a tensor array");
  const DataType expected = op.attrs().type("dtype", array.dtype());
  require(array.dtype() == expected, "the tensor array has dtype ", array.dtype(), ", not ", expected);
  return array;
}

void passFlowOn(RunContext& op) { op.setOutput(0, op.input(3)); }

void create(RunContext& op) {
  const Attributes& attrs = op.attrs();
  const auto array = std::make_shared<TensorArray>(attrs.type("dtype"), attrs.shape("element_shape"));
  array->canGrow = attrs.flag("dynamic_size");
  array->hasIdenticalShapes = attrs.flag("identical_element_shapes");
  array->resize(op.input(0).toInteger());
  op.setOutput(0, Tensor::ofHandle(DataType::kResource, array));
  op.setOutput(1, Tensor::scalar(0.0F));
}

void write(RunContext& op) {
  inputArray(op).write(op.input(1).toInteger(), op.input(2));
  passFlowOn(op);
}

void scatter(RunContext& op) {
  TensorArray& array = inputArray(op);
  const std::vector<int64_t> indices = integerVector(op.input(1), "the indices");
  const Tensor& rows = op.input(2);
  requirePrefix(rows, op.input(1).shape(), "the value");
  for (int64_t row = 0; const int64_t index : indices) array.write(index, rows.row(row++));
  passFlowOn(op);
}

void split(RunContext& op) {
  TensorArray& array = inputArray(op);
  std::vector<Tensor> parts = splitRows(op.input(1), op.input(2));
  require(parts.size() == array.size() || (array.canGrow && parts.size() > array.size()), "cannot split into ",
          parts.size(), " parts for a tensor array of ", array.size());
  for (int64_t index = 0; Tensor& part : parts) array.write(index++, std::move(part));
  passFlowOn(op);
}

void read(RunContext& op) {
  const TensorArray& array = inputArray(op);
  const int64_t index = op.input(1).toInteger();
  array.requireReadable(index);
  op.setOutput(0, array.read(index, {}));
}

void gatherElements(RunContext& op) {
  TensorArray& array = inputArray(op);
  const std::vector<int64_t> indices = integerVector(op.input(1), "the indices");
  array.narrowElementShape(op.attrs().shape("element_shape"));
  for (const int64_t index : indices) array.requireReadable(index);
  op.setOutput(0, array.stack(indices, {}));
}

void concatenate(RunContext& op) {
  const TensorArray& array = inputArray(op);
  PartialShape hint = op.attrs().shape("element_shape_except0");
  if (hint.dims) hint.dims->insert(hint.dims->begin(), PartialShape::kUnknown);
  for (int64_t index = 0; index < array.size(); ++index) array.requireReadable(index);
  std::vector<int64_t> lengths;
  op.setOutput(0, array.concatenate(hint, lengths));
  op.setOutput(1, indexVector(DataType::kInt64, lengths));
}

void size(RunContext& op) { op.setOutput(0, Tensor::scalar(static_cast<int32_t>(inputArray(op).size()))); }

/// An array is freed with its last handle.
void close(RunContext& /*op*/) {}

}  // namespace

OpTable tensorArrayOps() {
  static constexpr OpDefinition kTable[] = {
      {"TensorArrayV3", create, Effect::kReads},
      {"TensorArrayWriteV3", write, Effect::kWrites},
      {"TensorArrayScatterV3", scatter, Effect::kWrites},
      {"TensorArraySplitV3", split, Effect::kWrites},
      {"TensorArrayReadV3", read, Effect::kReads},
      {"TensorArrayGatherV3", gatherElements, Effect::kReads},
      {"TensorArrayConcatV3", concatenate, Effect::kReads},
      {"TensorArraySizeV3", size, Effect::kReads},
      {"TensorArrayCloseV3", close},
  };
  return kTable;
}

}  // namespace sigrun::ops
