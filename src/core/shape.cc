#include "core/shape.h"

#include <algorithm>

#include "core/error.h"

namespace sigrun {
namespace {

int32_t checkedDimension(int64_t size) {
  require(size >= 0, "a dimension cannot be ", size);
  if (size > limits::kTensorElements) {
    fail(ErrorCode::kLimit, "a dimension of ", size, " is past the limit of ", limits::kTensorElements);
  }
  return static_cast<int32_t>(size);
}

}  // namespace

int resolveAxis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape::Shape(std::span<const int64_t> dims) {
  for (const int64_t size : dims) append(size);
}

int Shape::resolveAxis(int64_t axis) const {
  require(axis >= -rank_ && axis < rank_, "shape ", *this, " has no axis ", axis);
  return static_cast<int>(axis < 0 ? axis + rank_ : axis);
}

int64_t Shape::product(int begin, int end) const {
  require(0 <= begin && begin <= end && end <= rank_, "shape ", *this, " has no axes ", begin, " to ", end);
  int64_t count = 1;
  // Saturates, so that a later 0 still makes the product 0.
  for (int axis = begin; axis < end; ++axis) count = std::min(count * dims_[axis], limits::kTensorElements + 1);
  if (count > limits::kTensorElements) {
    fail(ErrorCode::kLimit, "shape ", *this, " is past the limit of ", limits::kTensorElements, " elements");
  }
  return count;
}

Shape Shape::slice(int begin, int end) const {
  require(0 <= begin && begin <= end && end <= rank_, "shape ", *this, " has no axes ", begin, " to ", end);
  Shape part;
  for (int axis = begin; axis < end; ++axis) part.dims_[part.rank_++] = dims_[axis];
  return part;
}

std::vector<int64_t> Shape::strides() const {
  std::vector<int64_t> strides(rank_);
  for (int axis = 0; axis < rank_; ++axis) strides[axis] = product(axis + 1, rank_);
  return strides;
}

Shape& Shape::set(int64_t axis, int64_t size) {
  dims_[resolveAxis(axis)] = checkedDimension(size);
  return *this;
}

Shape& Shape::append(int64_t size) {
  if (rank_ == limits::kRank) fail(ErrorCode::kLimit, "a tensor may have at most ", limits::kRank, " dimensions");
  dims_[rank_] = checkedDimension(size);
  ++rank_;
  return *this;
}

Shape& Shape::append(const Shape& other) {
  for (const int32_t size : other) append(size);
  return *this;
}

Shape& Shape::insert(int position, int64_t size) {
  return *this = slice(0, position).append(size).append(slice(position));
}

Shape& Shape::erase(int64_t axis) {
  const int position = resolveAxis(axis);
  return *this = slice(0, position).append(slice(position + 1));
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape result;
  for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
    const int64_t sizeA = -axis <= a.rank() ? a[axis] : 1;
    const int64_t sizeB = -axis <= b.rank() ? b[axis] : 1;
    require(sizeA == sizeB || sizeA == 1 || sizeB == 1, "incompatible shapes ", a, " and ", b);
    result.append(sizeA == 1 ? sizeB : sizeA);
  }
  return result;
}

bool PartialShape::admits(const Shape& shape) const {
  return !dims || std::ranges::equal(*dims, shape, [](int64_t want, int64_t size) { return want < 0 || want == size; });
}

std::optional<Shape> PartialShape::known() const {
  if (!dims || std::ranges::any_of(*dims, [](int64_t size) { return size < 0; })) return std::nullopt;
  return Shape(*dims);
}

void appendTo(std::string& text, const Shape& shape) { appendList(text, shape); }

void appendTo(std::string& text, const PartialShape& shape) {
  if (shape.dims) {
    appendList(text, *shape.dims);
  } else {
    text += "<unknown>";
  }
}

}  // namespace sigrun
