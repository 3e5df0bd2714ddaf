// Reading protocol buffers with protozero, and the messages for dtypes, shapes and tensors that files and ops share.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "core/function_ref.h"
#include "core/shape.h"
#include "core/tensor.h"

namespace sigrun::proto {

// The labels that join a field number with a wire type. A field of another wire type is skipped like an unknown one.
constexpr uint32_t varintField(uint32_t number) { return number << 3; }
constexpr uint32_t fixed64Field(uint32_t number) { return number << 3 | 1; }
constexpr uint32_t bytesField(uint32_t number) { return number << 3 | 2; }
constexpr uint32_t fixed32Field(uint32_t number) { return number << 3 | 5; }

/// One field of a message, with its value.
struct Field {
  uint32_t label = 0;
  /// A varint, or the bits of a fixed-size value.
  int64_t integer = 0;
  /// A string, a message, a packed list, or the bytes of a fixed-size value.
  std::string_view bytes;

  uint32_t number() const { return label >> 3; }
  /// The values of a repeated integer field, packed or not.
  void forEachVarint(FunctionRef<void(int64_t)> visit) const;
};

/// Reads a message's fields in order: `for (Fields field(message); field.next();)`. Malformed bytes are
/// `invalid-model`.
class Fields : public Field {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}
  bool next();

 private:
  protozero::pbf_reader reader_;
};

/// The last field of `message` with this label, or an empty one.
Field findField(std::string_view message, uint32_t label);

/// An entry of a map with string keys.
struct MapEntry {
  explicit MapEntry(std::string_view message);

  std::string_view key;
  std::string_view value;
};

/// Takes a varint off the front of `bytes`.
uint64_t takeVarint(std::string_view& bytes);

/// References become their base dtype, and quantised integers plain ones.
DataType parseDataType(int64_t number);
/// A TensorShapeProto.
PartialShape parseShape(std::string_view message);
/// A TensorProto. Half and bfloat16 are widened to float.
Tensor parseTensor(std::string_view message);

/// Bytes per element of a plain dtype in a file, where half and bfloat16 have two.
size_t savedElementSize(DataType saved);
/// Turns the front of `tensor`'s memory, which holds its elements as a file stores `saved`, into valid elements.
void decodeInPlace(DataType saved, Tensor& tensor);

}  // namespace sigrun::proto
