#include "ops/list/sequence.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "core/error.h"
#include "ops/array/operands.h"

namespace sigrun::ops {
namespace {

PartialShape partial(const Shape& shape) { return {shape.toVector()}; }

/// What both say.
PartialShape merged(PartialShape a, const PartialShape& b) {
  if (!a.dims || !b.dims) return a.dims ? a : b;
  const auto agree = [](int64_t x, int64_t y) { return x < 0 || y < 0 || x == y; };
  require(std::ranges::equal(*a.dims, *b.dims, agree), "the elements' shapes ", a, " and ", b, " are incompatible");
  for (size_t axis = 0; axis < a.dims->size(); ++axis) (*a.dims)[axis] = std::max((*a.dims)[axis], (*b.dims)[axis]);
  return a;
}

Shape requireKnown(const PartialShape& shape) {
  const std::optional<Shape> known = shape.known();
  require(known.has_value(), "no element that is set tells the rest of the element shape ", shape);
  return *known;
}

PartialShape withoutFirstAxis(PartialShape shape) {
  if (!shape.dims) return shape;
  require(!shape.dims->empty(), "scalars cannot be concatenated");
  shape.dims->erase(shape.dims->begin());
  return shape;
}

/// Writes `count` elements at `offset`: those of `element`, or zeros if it is not set.
void writeElement(const Tensor& element, Tensor& output, int64_t offset, int64_t count) {
  if (element.hasElements()) return copyElements(element, 0, output, offset, count);
  Tensor gap = output.view(offset, {count});
  fillWith(gap, Tensor::zeros(output.dtype(), {}));
}

}  // namespace

Sequence::Sequence(DataType dtype, PartialShape elementShape) : dtype_(dtype), elementShape_(std::move(elementShape)) {
  // A variable or a tensor array could come to hold itself, and never be freed.
  requireSupported(dtype != DataType::kResource, "lists and tensor arrays of resources are not supported");
}

Sequence::Sequence(const Sequence& other)
    : dtype_(other.dtype_), elementShape_(other.elementShape_), nesting_(other.nesting_) {
  resize(other.size_);
  std::ranges::copy(other.elements(), elements().begin());
}

Sequence::~Sequence() { std::ranges::destroy(elements()); }

void Sequence::narrowElementShape(const PartialShape& shape) { elementShape_ = merged(elementShape_, shape); }

void Sequence::resize(int64_t size) {
  constexpr int64_t kMostElements = limits::kTensorBytes / sizeof(Tensor);
  require(size >= 0, "a list cannot have ", size, " elements");
  if (size > kMostElements) fail(ErrorCode::kLimit, "a list may have at most ", kMostElements, " elements, not ", size);
  if (size > storage_.byteSize() / sizeof(Tensor)) {
    Buffer larger(DataType::kUint8, std::clamp(2 * size_, size, kMostElements) * static_cast<int64_t>(sizeof(Tensor)));
    std::uninitialized_move(elements().begin(), elements().end(), larger.data<Tensor>());
    std::ranges::destroy(elements());
    storage_ = std::move(larger);
  }
  for (; size_ > size; --size_) std::destroy_at(&elements().back());
  for (; size_ < size; ++size_) std::construct_at(storage_.data<Tensor>() + size_);
}

const Tensor& Sequence::at(int64_t index) const {
  require(index >= 0 && index < size_, "index ", index, " is out of range for ", size_, " elements");
  return elements()[index];
}

void Sequence::set(int64_t index, Tensor element) {
  at(index);
  require(element.dtype() == dtype_, "cannot store ", element.dtype(), " among elements of dtype ", dtype_);
  require(elementShape_.admits(element.shape()), "cannot store shape ", element.shape(), " among elements of shape ",
          elementShape_);
  // Freeing nested sequences recurses.
  if (dtype_ == DataType::kVariant) {
    for (const Handle& handle : element.values<Handle>()) {
      if (const auto* inner = dynamic_cast<Sequence*>(handle.get())) nesting_ = std::max(nesting_, inner->nesting_ + 1);
    }
    if (nesting_ > limits::kNesting) fail(ErrorCode::kLimit, "lists are nested more than ", limits::kNesting, " deep");
  }
  elements()[index] = std::move(element);
}

Tensor Sequence::read(int64_t index, const PartialShape& hint) const {
  if (at(index).hasElements()) return at(index);
  PartialShape shape = merged(elementShape_, hint);
  if (!shape.known()) {
    for (const Tensor& element : elements()) {
      if (element.hasElements()) shape = merged(shape, partial(element.shape()));
    }
  }
  return Tensor::zeros(dtype_, requireKnown(shape));
}

Tensor Sequence::stack(std::span<const int64_t> indices, const PartialShape& hint) const {
  PartialShape common = merged(elementShape_, hint);
  const auto firstSet = std::ranges::find_if(indices, [&](int64_t index) { return at(index).hasElements(); });
  if (firstSet != indices.end()) common = merged(common, partial(at(*firstSet).shape()));
  const Shape shape = requireKnown(common);
  const int64_t elementSize = shape.elementCount();

  Tensor output(dtype_, Shape{static_cast<int64_t>(indices.size())}.append(shape));
  for (int64_t offset = 0; const int64_t index : indices) {
    const Tensor& element = at(index);
    require(!element.hasElements() || element.shape() == shape, "cannot stack shapes ", shape, " and ",
            element.shape());
    writeElement(element, output, offset, elementSize);
    offset += elementSize;
  }
  return output;
}

Tensor Sequence::concatenate(const PartialShape& hint, std::vector<int64_t>& lengths) const {
  const PartialShape declared = merged(elementShape_, hint);
  PartialShape common = withoutFirstAxis(declared);
  // The length of an element that is not set: the one that the shape fixes, or else that all others have.
  int64_t usualLength = declared.dims ? declared.dims->front() : PartialShape::kUnknown;
  const bool isLengthDeclared = usualLength >= 0;
  for (bool isFirst = true; const Tensor& element : elements()) {
    if (!element.hasElements()) continue;
    common = merged(common, withoutFirstAxis(partial(element.shape())));
    if (!isLengthDeclared)
      usualLength = isFirst || usualLength == element.dim(0) ? element.dim(0) : PartialShape::kUnknown;
    isFirst = false;
  }
  const Shape row = requireKnown(common);

  lengths.resize(size_, PartialShape::kUnknown);
  for (int64_t index = 0; index < size_; ++index) {
    int64_t& length = lengths[index];
    if (at(index).hasElements() || usualLength >= 0) length = at(index).hasElements() ? at(index).dim(0) : usualLength;
    require(length >= 0 && length <= limits::kTensorElements, "element ", index,
            " is not set, and its length is not known");
  }
  Tensor output(dtype_, Shape{std::accumulate(lengths.begin(), lengths.end(), int64_t{0})}.append(row));
  for (int64_t index = 0, offset = 0; index < size_; ++index) {
    const int64_t count = lengths[index] * row.elementCount();
    writeElement(at(index), output, offset, count);
    offset += count;
  }
  return output;
}

std::vector<int64_t> allIndices(int64_t count) {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<Tensor> splitRows(const Tensor& tensor, const Tensor& lengths) {
  requireRankAtLeast(tensor, 1, "the tensor");
  const Shape row = tensor.shape().slice(1);
  std::vector<Tensor> parts;
  int64_t start = 0;
  for (const int64_t length : integerVector(lengths, "the lengths")) {
    require(length >= 0 && length <= tensor.dim(0) - start, "a length of ", length, " does not fit in ", tensor.type());
    parts.push_back(tensor.view(start * row.elementCount(), Shape{length}.append(row)));
    start += length;
  }
  require(start == tensor.dim(0), "the lengths add up to ", start, ", not to the rows of ", tensor.type());
  return parts;
}

}  // namespace sigrun::ops
