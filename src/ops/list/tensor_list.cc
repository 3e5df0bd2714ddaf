// TF2's tensor lists and optionals. They are values: an op returns a changed list, which is its input changed in place
// when nothing else refers to that.
#include <algorithm>

#include "ops/array/operands.h"
#include "ops/list/sequence.h"
#include "ops/list/tables.h"

namespace sigrun::ops {
namespace {

struct TensorList : Sequence {
  using Sequence::Sequence;

  void push(Tensor element) {
    require(maxSize < 0 || size() < maxSize, "the list is full: it may have ", maxSize, " elements");
    resize(size() + 1);
    set(size() - 1, std::move(element));
  }

  int64_t maxSize = -1;
};

using ListPtr = std::shared_ptr<TensorList>;

/// -1 for an unknown rank, or a vector with -1 for each unknown dimension.
PartialShape partialShapeIn(const Tensor& tensor) {
  if (tensor.rank() == 0) {
    require(tensor.toInteger() == -1, "the only scalar that is a shape is -1, not ", tensor.toInteger());
    return {};
  }
  PartialShape shape = {integerVector(tensor, "the element shape")};
  require(std::ranges::all_of(*shape.dims, [](int64_t size) { return size >= -1; }), shape, " is not a shape");
  return shape;
}

const TensorList& inputList(const RunContext& op) {
  const TensorList& list = objectIn<TensorList>(op.input(0), "a tensor list");
  const DataType expected = op.attrs().type("element_dtype", list.dtype());
  require(list.dtype() == expected, "the list has elements of dtype ", list.dtype(), ", not ", expected);
  return list;
}

ListPtr newList(const RunContext& op, int shapeInput) {
  return std::make_shared<TensorList>(op.attrs().type("element_dtype"), partialShapeIn(op.input(shapeInput)));
}

/// Makes the list of input 0, or a copy, output 0, and returns it to be changed. Read the other inputs first.
TensorList& editList(RunContext& op) {
  inputList(op);
  Tensor holder = op.takeInput(0);
  if (!holder.isUnique() || holder.item<Handle>().use_count() > 1) {
    holder = Tensor::ofHandle(DataType::kVariant, std::make_shared<TensorList>(objectIn<TensorList>(holder, "")));
  }
  auto& list = static_cast<TensorList&>(*holder.item<Handle>());
  op.setOutput(0, std::move(holder));
  return list;
}

void setOutputList(RunContext& op, ListPtr list) {
  op.setOutput(0, Tensor::ofHandle(DataType::kVariant, std::move(list)));
}

/// Grows the list to hold all the indices.
void scatterInto(TensorList& list, const Tensor& rows, const std::vector<int64_t>& indices) {
  requirePrefix(rows, {static_cast<int64_t>(indices.size())}, "the tensor");
  for (int64_t row = 0; const int64_t index : indices) {
    if (index >= list.size()) list.resize(std::min(index, limits::kTensorElements) + 1);
    list.set(index, rows.row(row++));
  }
}

void emptyList(RunContext& op) {
  ListPtr list = newList(op, 0);
  list->maxSize = op.inputCount() > 1 ? op.input(1).toInteger() : -1;
  setOutputList(op, std::move(list));
}

void reserve(RunContext& op) {
  ListPtr list = newList(op, 0);
  list->resize(op.input(1).toInteger());
  setOutputList(op, std::move(list));
}

void fromTensor(RunContext& op) {
  const Tensor& rows = op.input(0);
  requireRankAtLeast(rows, 1, "the tensor");
  ListPtr list = newList(op, 1);
  require(list->elementShape().admits(rows.shape().slice(1)), "the rows of ", rows.type(), " do not have shape ",
          list->elementShape());
  list->resize(rows.dim(0));
  for (int64_t index = 0; index < list->size(); ++index) list->set(index, rows.row(index));
  setOutputList(op, std::move(list));
}

void scatter(RunContext& op) {
  const int64_t size = op.inputCount() > 3 ? op.input(3).toInteger() : -1;
  const std::vector<int64_t> indices = integerVector(op.input(1), "the indices");
  ListPtr list = newList(op, 2);
  if (size != -1) {
    list->resize(size);
    for (const int64_t index : indices) list->at(index);
  }
  scatterInto(*list, op.input(0), indices);
  setOutputList(op, std::move(list));
}

void split(RunContext& op) {
  ListPtr list = newList(op, 1);
  for (Tensor& part : splitRows(op.input(0), op.input(2))) list->push(std::move(part));
  setOutputList(op, std::move(list));
}

void scatterIntoExisting(RunContext& op) {
  const Tensor rows = op.input(1);
  const std::vector<int64_t> indices = integerVector(op.input(2), "the indices");
  scatterInto(editList(op), rows, indices);
}

void setItem(RunContext& op) {
  const int64_t index = op.input(1).item<int32_t>();
  Tensor element = op.input(2);
  TensorList& list = editList(op);
  if (index >= list.size() && op.attrs().flag("resize_if_index_out_of_bounds")) list.resize(index + 1);
  list.set(index, std::move(element));
}

void pushBack(RunContext& op) {
  Tensor element = op.input(1);
  editList(op).push(std::move(element));
}

void popBack(RunContext& op) {
  const int64_t last = inputList(op).size() - 1;
  require(last >= 0, "cannot pop from an empty list");
  Tensor element = inputList(op).read(last, partialShapeIn(op.input(1)));
  editList(op).resize(last);
  op.setOutput(1, std::move(element));
}

void resize(RunContext& op) {
  const int64_t size = op.input(1).toInteger();
  editList(op).resize(size);
}

void getItem(RunContext& op) {
  const TensorList& list = inputList(op);
  const int64_t index = op.input(1).toInteger();
  // Loops come here on each step, and the shape matters only for an element that is not set.
  const Tensor& element = list.at(index);
  op.setOutput(0, element.hasElements() ? element : list.read(index, partialShapeIn(op.input(2))));
}

void gatherItems(RunContext& op) {
  op.setOutput(0, inputList(op).stack(op.input(1).toIntegers(), partialShapeIn(op.input(2))));
}

void stack(RunContext& op) {
  const TensorList& list = inputList(op);
  const int64_t expected = op.attrs().integer("num_elements", -1);
  require(expected == -1 || expected == list.size(), "the list has ", list.size(), " elements, not ", expected);
  op.setOutput(0, list.stack(allIndices(list.size()), partialShapeIn(op.input(1))));
}

void concatenate(RunContext& op) {
  const bool isV2 = op.inputCount() > 1;
  std::vector<int64_t> lengths = isV2 ? op.input(2).toIntegers() : std::vector<int64_t>();
  const PartialShape hint = isV2 ? partialShapeIn(op.input(1)) : op.attrs().shape("element_shape");
  op.setOutput(0, inputList(op).concatenate(hint, lengths));
  op.setOutput(1, indexVector(DataType::kInt64, lengths));
}

void length(RunContext& op) { op.setOutput(0, Tensor::scalar(static_cast<int32_t>(inputList(op).size()))); }

void elementShape(RunContext& op) {
  const DataType dtype = op.attrs().type("shape_type");
  const PartialShape& shape = inputList(op).elementShape();
  op.setOutput(
      0, shape.dims ? indexVector(dtype, *shape.dims) : Tensor::ofIndices(dtype, {}, {&PartialShape::kUnknown, 1}));
}

/// Makes a list from each one in input 0, which is a tensor of lists. `extend` gets a copy and its position.
void extendEach(RunContext& op, FunctionRef<void(TensorList&, int64_t)> extend) {
  const Tensor& lists = op.input(0);
  Tensor output = op.allocateOutput(0, DataType::kVariant, lists.shape());
  for (int64_t index = 0; index < lists.size(); ++index) {
    const ListPtr list = std::make_shared<TensorList>(objectIn<TensorList>(lists.view(index, {}), "a tensor list"));
    extend(*list, index);
    output.mutableData<Handle>()[index] = list;
  }
}

void pushBackBatch(RunContext& op) {
  requireRank(op.input(0), 1, "the lists");
  requirePrefix(op.input(1), op.input(0).shape(), "the tensor");
  extendEach(op, [&](TensorList& list, int64_t index) { list.push(op.input(1).row(index)); });
}

void concatLists(RunContext& op) {
  requireShape(op.input(1), op.input(0).shape(), "the second lists");
  extendEach(op, [&](TensorList& list, int64_t index) {
    const TensorList& tail = objectIn<TensorList>(op.input(1).view(index, {}), "a tensor list");
    require(tail.dtype() == list.dtype() && tail.elementShape() == list.elementShape(),
            "the lists' elements differ in type");
    const int64_t start = list.size();
    list.resize(start + tail.size());
    for (int64_t item = 0; item < tail.size(); ++item) {
      if (tail.at(item).hasElements()) list.set(start + item, tail.at(item));
    }
  });
}

/// A sequence with a sequence of one element for each component, since their dtypes differ.
struct Optional : Sequence {
  explicit Optional(bool hasValue) : Sequence(DataType::kVariant, {}), hasValue(hasValue) {}

  bool hasValue;
};

void optionalNone(RunContext& op) {
  op.setOutput(0, Tensor::ofHandle(DataType::kVariant, std::make_shared<Optional>(false)));
}

void optionalFromValue(RunContext& op) {
  const auto optional = std::make_shared<Optional>(true);
  optional->resize(op.inputCount());
  for (int index = 0; index < op.inputCount(); ++index) {
    const ListPtr component = std::make_shared<TensorList>(op.input(index).dtype(), PartialShape());
    component->push(op.input(index));
    optional->set(index, Tensor::ofHandle(DataType::kVariant, component));
  }
  op.setOutput(0, Tensor::ofHandle(DataType::kVariant, optional));
}

void optionalHasValue(RunContext& op) {
  op.setOutput(0, Tensor::scalar(objectIn<Optional>(op.input(0), "an optional").hasValue));
}

void optionalGetValue(RunContext& op) {
  const Optional& optional = objectIn<Optional>(op.input(0), "an optional");
  const std::vector<DataType> dtypes = op.attrs().types("output_types");
  const std::vector<PartialShape>& shapes = op.attrs().shapes("output_shapes");
  require(optional.hasValue, "the optional has no value");
  require(optional.size() == dtypes.size() && shapes.size() == dtypes.size(), "the optional has ", optional.size(),
          " components, not ", dtypes.size());
  for (int index = 0; index < optional.size(); ++index) {
    const Tensor& component = objectIn<TensorList>(optional.at(index), "a component").at(0);
    require(component.dtype() == dtypes[index] && shapes[index].admits(component.shape()), "component ", index, " is ",
            component.type(), ", not ", dtypes[index], shapes[index]);
    op.setOutput(index, component);
  }
}

}  // namespace

OpTable tensorListOps() {
  static constexpr OpDefinition kTable[] = {
      {"EmptyTensorList", emptyList},
      {"TensorListReserve", reserve},
      {"TensorListFromTensor", fromTensor},
      {"TensorListScatter", scatter},
      {"TensorListScatterV2", scatter},
      {"TensorListSplit", split},
      {"TensorListScatterIntoExistingList", scatterIntoExisting},
      {"TensorListSetItem", setItem},
      {"TensorListPushBack", pushBack},
      {"TensorListPopBack", popBack},
      {"TensorListResize", resize},
      {"TensorListGetItem", getItem},
      {"TensorListGather", gatherItems},
      {"TensorListStack", stack},
      {"TensorListConcat", concatenate},
      {"TensorListConcatV2", concatenate},
      {"TensorListLength", length},
      {"TensorListElementShape", elementShape},
      {"TensorListPushBackBatch", pushBackBatch},
      {"TensorListConcatLists", concatLists},
      {"OptionalNone", optionalNone},
      {"OptionalFromValue", optionalFromValue},
      {"OptionalHasValue", optionalHasValue},
      {"OptionalGetValue", optionalGetValue},
  };
  return kTable;
}

}  // namespace sigrun::ops
