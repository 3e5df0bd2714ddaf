#include "graph/proto.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/half.h"

namespace sigrun::proto {
namespace {

[[noreturn]] void failMalformed() { fail(ErrorCode::kInvalidModel, "its protocol buffer is truncated or corrupt"); }

/// Which field of a TensorProto lists values of this dtype.
uint32_t valueFieldOf(DataType saved) {
  switch (saved) {
    case DataType::kFloat: return 5;
    case DataType::kDouble: return 6;
    case DataType::kString: return 8;
    case DataType::kComplex64: return 9;
    case DataType::kInt64: return 10;
    case DataType::kBool: return 11;
    case DataType::kComplex128: return 12;
    case DataType::kHalf:
    case DataType::kBfloat16: return 13;
    case DataType::kUint32: return 16;
    case DataType::kUint64: return 17;
    default: return 7;
  }
}

/// A list that is too short repeats its last value.
void readListedNumbers(std::string_view message, DataType saved, Tensor& tensor) {
  const size_t width = savedElementSize(saved);
  const size_t total = width * tensor.size();
  std::byte* elements = tensor.mutableBytes();
  size_t filled = 0;
  const auto append = [&](const void* bytes, size_t count) {
    count = std::min(count, total - filled);
    std::memcpy(elements + filled, bytes, count);
    filled += count;
  };
  for (Fields field(message); field.next();) {
    if (field.number() != valueFieldOf(saved)) continue;
    if (isFloating(saved) || isComplex(saved)) {
      append(field.bytes.data(), field.bytes.size());
    } else {
      field.forEachVarint([&](int64_t value) { append(&value, width); });
    }
  }
  requireValidModel(filled % width == 0, "a tensor's values end in the middle of a number");
  if (filled == 0) {
    std::memset(elements, 0, total);
    return;
  }
  const size_t last = filled - width;
  while (filled < total) append(elements + last, filled - last);
}

void readListedStrings(std::string_view message, Tensor& tensor) {
  const auto strings = tensor.mutableValues<std::string>();
  size_t filled = 0;
  for (Fields field(message); filled < strings.size() && field.next();) {
    if (field.label == bytesField(valueFieldOf(DataType::kString))) strings[filled++] = field.bytes;
  }
  if (filled == 0) return;
  if (static_cast<int64_t>(strings[filled - 1].size()) * (strings.size() - filled) > limits::kTensorBytes) {
    fail(ErrorCode::kLimit, "a string tensor is past the limit of ", limits::kTensorBytes, " bytes");
  }
  std::fill(strings.begin() + filled, strings.end(), strings[filled - 1]);
}

/// All lengths as varints, then all bytes.
void readPackedStrings(std::string_view content, Tensor& tensor) {
  std::string_view lengths = content;
  for (int64_t index = 0; index < tensor.size(); ++index) takeVarint(content);
  for (std::string& element : tensor.mutableValues<std::string>()) {
    const uint64_t length = takeVarint(lengths);
    requireValidModel(length <= content.size(), "a string tensor is truncated");
    element = content.substr(0, length);
    content.remove_prefix(length);
  }
}

}  // namespace

void Field::forEachVarint(FunctionRef<void(int64_t)> visit) const {
  if (label == varintField(number())) visit(integer);
  if (label != bytesField(number())) return;
  for (std::string_view rest = bytes; !rest.empty();) visit(static_cast<int64_t>(takeVarint(rest)));
}

bool Fields::next() {
  try {
    if (!reader_.next()) return false;
    label = reader_.tag_and_type();
    const char* start = reader_.data().data();
    switch (reader_.wire_type()) {
      case protozero::pbf_wire_type::varint:
        integer = reader_.get_int64();
        bytes = {};
        break;
      case protozero::pbf_wire_type::fixed32:
        integer = reader_.get_fixed32();
        bytes = {start, sizeof(uint32_t)};
        break;
      case protozero::pbf_wire_type::fixed64:
        integer = reader_.get_sfixed64();
        bytes = {start, sizeof(uint64_t)};
        break;
      default: {
        // Not get_view(): with 32-bit pointers, it takes a length of 2 GB or more for a negative one, and goes back.
        std::string_view rest(start, reader_.length());
        const uint64_t length = takeVarint(rest);
        if (length > rest.size()) failMalformed();
        bytes = rest.substr(0, length);
        reader_ = {rest.data() + length, rest.size() - static_cast<size_t>(length)};
      }
    }
    return true;
  } catch (const protozero::exception&) {
    failMalformed();
  }
}

Field findField(std::string_view message, uint32_t label) {
  Field found;
  for (Fields field(message); field.next();) {
    if (field.label == label) found = field;
  }
  return found;
}

MapEntry::MapEntry(std::string_view message) {
  for (Fields field(message); field.next();) {
    if (field.label == bytesField(1)) key = field.bytes;
    if (field.label == bytesField(2)) value = field.bytes;
  }
}

uint64_t takeVarint(std::string_view& bytes) {
  try {
    const char* position = bytes.data();
    const uint64_t value = protozero::decode_varint(&position, position + bytes.size());
    bytes.remove_prefix(position - bytes.data());
    return value;
  } catch (const protozero::exception&) {
    failMalformed();
  }
}

DataType parseDataType(int64_t number) {
  constexpr int64_t kReferenceOffset = 100;
  enum : int64_t { kQint8 = 11, kQuint8 = 12, kQint32 = 13, kQint16 = 15, kQuint16 = 16 };
  if (number > kReferenceOffset) number -= kReferenceOffset;
  switch (number) {
    case kQint8: return DataType::kInt8;
    case kQuint8: return DataType::kUint8;
    case kQint32: return DataType::kInt32;
    case kQint16: return DataType::kInt16;
    case kQuint16: return DataType::kUint16;
    default: return number > 0 && number < kReferenceOffset ? static_cast<DataType>(number) : DataType::kInvalid;
  }
}

PartialShape parseShape(std::string_view message) {
  constexpr uint32_t kDim = bytesField(2);
  constexpr uint32_t kUnknownRank = varintField(3);
  constexpr uint32_t kDimSize = varintField(1);
  std::vector<int64_t> dims;
  for (Fields field(message); field.next();) {
    if (field.label == kUnknownRank && field.integer != 0) return {};
    // Grappler writes symbolic dimensions as numbers below -1.
    if (field.label == kDim) dims.push_back(std::max(findField(field.bytes, kDimSize).integer, PartialShape::kUnknown));
  }
  return {std::move(dims)};
}

Tensor parseTensor(std::string_view message) {
  constexpr uint32_t kDtype = varintField(1);
  constexpr uint32_t kShape = bytesField(2);
  constexpr uint32_t kContent = bytesField(4);
  DataType saved = DataType::kInvalid;
  std::optional<Shape> shape = Shape();
  std::string_view content;
  for (Fields field(message); field.next();) {
    if (field.label == kDtype) saved = parseDataType(field.integer);
    if (field.label == kShape) shape = parseShape(field.bytes).known();
    if (field.label == kContent) content = field.bytes;
  }
  requireValidModel(shape && saved != DataType::kInvalid, "a tensor lacks its dtype or its shape");
  requireSupported(!isHandle(saved), "constants of dtype ", saved, " are not supported");
  if (saved == DataType::kString) {
    Tensor tensor(saved, *shape);
    content.empty() ? readListedStrings(message, tensor) : readPackedStrings(content, tensor);
    return tensor;
  }

  requireValidModel(content.empty() || content.size() == shape->elementCount() * savedElementSize(saved), "a ", saved,
                    " tensor of shape ", *shape, " has ", content.size(), " bytes");
  Tensor tensor(computedType(saved), *shape);
  if (content.empty()) {
    readListedNumbers(message, saved, tensor);
  } else {
    std::memcpy(tensor.mutableBytes(), content.data(), content.size());
  }
  decodeInPlace(saved, tensor);
  return tensor;
}

size_t savedElementSize(DataType saved) { return computedType(saved) != saved ? sizeof(uint16_t) : elementSize(saved); }

void decodeInPlace(DataType saved, Tensor& tensor) {
  std::byte* bytes = tensor.mutableBytes();
  if (saved == DataType::kBool) {
    for (std::byte& flag : std::span(bytes, tensor.size())) flag = static_cast<std::byte>(flag != std::byte());
  }
  if (computedType(saved) == saved) return;

  // From the back, so that no float overwrites a half that is still to be read.
  constexpr int64_t kBlock = 512;
  uint16_t halves[kBlock];
  for (int64_t end = tensor.size(); end > 0; end -= kBlock) {
    const auto count = static_cast<size_t>(std::min(end, kBlock));
    std::memcpy(halves, bytes + (end - count) * sizeof(uint16_t), count * sizeof(uint16_t));
    float* floats = tensor.mutableData<float>() + (end - count);
    if (saved == DataType::kHalf) {
#pragma clang loop vectorize_width(4)
      for (size_t index = 0; index < count; ++index) floats[index] = floatFromHalf(halves[index]);
    } else {
      std::transform(halves, halves + count, floats, floatFromBfloat16);
    }
  }
}

}  // namespace sigrun::proto
