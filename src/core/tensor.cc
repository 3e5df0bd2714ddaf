#include "core/tensor.h"

#include <algorithm>
#include <cstring>

#include "core/dispatch.h"
#include "core/error.h"

namespace sigrun {
namespace {

void requireRange(const Tensor& tensor, int64_t offset, int64_t count) {
  require(offset >= 0 && count >= 0 && offset <= tensor.size() && count <= tensor.size() - offset, count,
          " elements from element ", offset, " do not fit in ", tensor.type());
}

}  // namespace

TensorType::TensorType(DataType dtype, const Shape& shape)
    : dtype_(dtype), size_(static_cast<int32_t>(shape.elementCount())), shape_(shape) {}

Tensor::Tensor(const TensorType& type)
    : TensorType(type), buffer_(type.dtype(), type.size()), elements_(buffer_.data()) {}

// Out of line, since inlined copies of these would add up in the download.
Tensor::Tensor(const Tensor& other) = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor::~Tensor() = default;

Tensor::Tensor(Tensor&& other) noexcept
    : TensorType(other), buffer_(std::move(other.buffer_)), elements_(std::exchange(other.elements_, nullptr)) {}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  TensorType::operator=(other);
  elements_ = std::exchange(other.elements_, nullptr);
  buffer_ = std::move(other.buffer_);
  return *this;
}

Tensor Tensor::zeros(DataType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  if (isPlainData(dtype)) std::memset(tensor.mutableBytes(), 0, tensor.byteSize());
  return tensor;
}

Tensor Tensor::borrowing(const TensorType& type, void* elements) {
  Tensor tensor;
  static_cast<TensorType&>(tensor) = type;
  tensor.elements_ = static_cast<std::byte*>(elements);
  return tensor;
}

Tensor Tensor::ofHandle(DataType dtype, Handle handle) {
  Tensor tensor(dtype, Shape());
  *tensor.mutableData<Handle>() = std::move(handle);
  return tensor;
}

Tensor Tensor::ofIndices(DataType dtype, const Shape& shape, std::span<const int64_t> values) {
  Tensor tensor(dtype, shape);
  tensor.requireSize(values.size());
  dispatch(kIndexTypes, dtype, [&]<typename T>() { std::ranges::copy(values, tensor.mutableData<T>()); });
  return tensor;
}

std::vector<int64_t> Tensor::toIntegers() const {
  std::vector<int64_t> integers(size());
  dispatch(kIntegerTypes, dtype(), [&]<typename T>() { std::ranges::copy(values<T>(), integers.begin()); });
  return integers;
}

int64_t Tensor::toInteger() const {
  return dispatch(kIntegerTypes, dtype(), [&]<typename T>() { return static_cast<int64_t>(item<T>()); });
}

Tensor Tensor::reshaped(const Shape& shape) const {
  require(shape.elementCount() == size(), "cannot reshape ", type(), " to ", shape);
  return view(0, shape);
}

Tensor Tensor::view(int64_t offset, const Shape& shape) const {
  Tensor part = borrowing(TensorType(dtype(), shape), elements_);
  requireRange(*this, offset, part.size());
  if (offset != 0) part.elements_ += offset * elementSize(dtype());
  part.buffer_ = buffer_;
  return part;
}

Tensor Tensor::row(int64_t index) const {
  require(index >= 0 && index < dim(0), "index ", index, " is not in [0, ", dim(0), ")");
  return view(index * (size() / dim(0)), shape().slice(1));
}

Tensor Tensor::clone() const {
  Tensor copy(type());
  copyElements(*this, 0, copy, 0, size());
  return copy;
}

Tensor Tensor::intoUnique() && { return isUnique() ? std::move(*this) : clone(); }

void Tensor::requireSize(int64_t expected) const {
  require(size() == expected, "expected ", expected, expected == 1 ? " element, got " : " elements, got ", type());
}

void Tensor::requireCompatible(DataType expected) const {
  require(isHandle(dtype()) && isHandle(expected), "expected a tensor of ", expected, ", got ", type());
}

void copyElements(const Tensor& from, int64_t fromOffset, Tensor& to, int64_t toOffset, int64_t count) {
  require(from.dtype() == to.dtype(), "expected a tensor of ", to.dtype(), ", got ", from.type());
  requireRange(from, fromOffset, count);
  requireRange(to, toOffset, count);
  if (from.dtype() == DataType::kString) {
    std::copy_n(from.data<std::string>() + fromOffset, count, to.mutableData<std::string>() + toOffset);
  } else if (isHandle(from.dtype())) {
    std::copy_n(from.data<Handle>() + fromOffset, count, to.mutableData<Handle>() + toOffset);
  } else {
    const size_t size = elementSize(from.dtype());
    std::memmove(to.mutableBytes() + toOffset * size, from.bytes() + fromOffset * size, count * size);
  }
}

void appendTo(std::string& text, const TensorType& type) {
  appendTo(text, type.dtype());
  appendTo(text, type.shape());
}

}  // namespace sigrun
