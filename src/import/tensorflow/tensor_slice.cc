#include "import/tensorflow/tensor_slice.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/error.h"
#include "graph/proto.h"

namespace sigrun::tensorflow {
namespace {

/// Takes a number and the separator after it off the front of `text`.
int64_t takeNumber(std::string_view& text) {
  int number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  requireValidModel(parsed.ec == std::errc(), "a slice has \"", text, "\" where a number belongs");
  text.remove_prefix(std::min<size_t>(parsed.ptr - text.data() + 1, text.size()));
  return number;
}

/// TensorFlow's order-preserving code for a signed number: big-endian, after a 1 bit for each of its bytes and a 0 bit.
void appendOrdered(std::string& key, uint32_t number) {
  const int byteCount = std::bit_width(number) / 7 + 1;
  const uint64_t code = number | ((uint64_t{1} << byteCount) - 1) << (7 * byteCount);
  for (int byte = byteCount - 1; byte >= 0; --byte) key += static_cast<char>(code >> (8 * byte));
}

}  // namespace

TensorSlice::TensorSlice(const Shape& whole) : shape_(whole) {
  while (start_.rank() < whole.rank()) start_.append(0);
}

TensorSlice TensorSlice::fromProto(std::string_view message, const Shape& whole) {
  constexpr uint32_t kExtent = proto::bytesField(1);
  constexpr uint32_t kStart = proto::varintField(1);
  constexpr uint32_t kLength = proto::varintField(2);
  TensorSlice slice(whole);
  int axis = 0;
  for (proto::Fields extent(message); extent.next();) {
    if (extent.label != kExtent) continue;
    const proto::Field length = proto::findField(extent.bytes, kLength);
    if (length.label == kLength) slice.narrow(axis, proto::findField(extent.bytes, kStart).integer, length.integer);
    ++axis;
  }
  return slice;
}

TensorSlice TensorSlice::fromText(std::string_view text, const Shape& whole) {
  TensorSlice slice(whole);
  if (text.empty()) return slice;
  for (const int64_t size : whole) {
    requireValidModel(takeNumber(text) == size, "the graph expects another shape than the checkpoint's ", whole);
  }
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (text.starts_with('-')) {
      text.remove_prefix(text.starts_with("-:") ? 2 : 1);
    } else {
      const int64_t start = takeNumber(text);
      slice.narrow(axis, start, takeNumber(text));
    }
  }
  return slice;
}

void TensorSlice::narrow(int axis, int64_t start, int64_t length) {
  requireValidModel(axis < shape_.rank() && start >= 0 && length >= 0 && length <= shape_[axis] - start,
                    "a slice does not fit in its tensor");
  start_.set(axis, start);
  shape_.set(axis, length);
  narrowedAxes_ |= 1U << axis;
}

TensorSlice TensorSlice::intersect(const TensorSlice& other) const {
  TensorSlice common = *this;
  for (int axis = 0; axis < shape_.rank(); ++axis) {
    const int64_t start = std::max(start_[axis], other.start_[axis]);
    const int64_t end = std::min(start_[axis] + shape_[axis], other.start_[axis] + other.shape_[axis]);
    common.start_.set(axis, start);
    common.shape_.set(axis, std::max<int64_t>(end - start, 0));
  }
  return common;
}

std::string TensorSlice::key(std::string_view name) const {
  std::string key(1, '\0');
  for (const char byte : name) {
    key += byte;
    if (byte == '\0' || byte == '\xff') key += static_cast<char>(~byte);
  }
  key += {'\0', '\x01'};
  if (shape_.rank() != 0) key += '\x01';
  key += static_cast<char>(shape_.rank());
  for (int axis = 0; axis < shape_.rank(); ++axis) {
    constexpr char kMinusOne = '\x7f';
    appendOrdered(key, start_[axis]);
    (narrowedAxes_ >> axis & 1) != 0 ? appendOrdered(key, shape_[axis]) : key.push_back(kMinusOne);
  }
  return key;
}

void TensorSlice::copy(const Tensor& from, const TensorSlice& fromSlice, Tensor& to, const TensorSlice& toSlice) const {
  const auto offsetIn = [&](const TensorSlice& around, int64_t element) {
    int64_t offset = 0;
    int64_t stride = 1;
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      offset += (start_[axis] - around.start_[axis] + element % shape_[axis]) * stride;
      element /= shape_[axis];
      stride *= around.shape_[axis];
    }
    return offset;
  };
  const int64_t count = shape_.elementCount();
  const int64_t rowLength = shape_.rank() != 0 ? shape_[-1] : 1;
  for (int64_t element = 0; element < count; element += rowLength) {
    copyElements(from, offsetIn(fromSlice, element), to, offsetIn(toSlice, element), rowLength);
  }
}

}  // namespace sigrun::tensorflow
