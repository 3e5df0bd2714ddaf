#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "core/object.h"

namespace sigrun {

/// Numbered as in TensorFlow's types.proto.
enum class DataType : uint8_t {
  kInvalid = 0,
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBfloat16 = 14,  // Only in attributes: see computedType().
  kUint16 = 17,
  kComplex128 = 18,
  kHalf = 19,  // Only in attributes.
  kResource = 20,
  kVariant = 21,
  kUint32 = 22,
  kUint64 = 23,
};

/// The dtype of the tensors that hold `saved`: float for half and bfloat16, else itself.
constexpr DataType computedType(DataType saved) {
  return saved == DataType::kHalf || saved == DataType::kBfloat16 ? DataType::kFloat : saved;
}

constexpr bool isFloating(DataType dtype) { return dtype == DataType::kFloat || dtype == DataType::kDouble; }
constexpr bool isComplex(DataType dtype) { return dtype == DataType::kComplex64 || dtype == DataType::kComplex128; }
constexpr bool isHandle(DataType dtype) { return dtype == DataType::kResource || dtype == DataType::kVariant; }
/// Whether elements can be copied as bytes.
constexpr bool isPlainData(DataType dtype) { return dtype != DataType::kString && !isHandle(dtype); }
bool isInteger(DataType dtype);

/// Bytes per element of a tensor in memory. Fails for a dtype that no tensor can have.
size_t elementSize(DataType dtype);

/// The name in the JavaScript API, such as "float32".
const char* dataTypeName(DataType dtype);
void appendTo(std::string& text, DataType dtype);

/// The dtype whose elements are T. core/complex.h adds the complex ones, to keep <complex> out of most files.
template <typename T>
inline constexpr DataType kDataTypeOf = DataType::kInvalid;
// clang-format off
template <> inline constexpr DataType kDataTypeOf<float> = DataType::kFloat;
template <> inline constexpr DataType kDataTypeOf<double> = DataType::kDouble;
template <> inline constexpr DataType kDataTypeOf<int8_t> = DataType::kInt8;
template <> inline constexpr DataType kDataTypeOf<int16_t> = DataType::kInt16;
template <> inline constexpr DataType kDataTypeOf<int32_t> = DataType::kInt32;
template <> inline constexpr DataType kDataTypeOf<int64_t> = DataType::kInt64;
template <> inline constexpr DataType kDataTypeOf<uint8_t> = DataType::kUint8;
template <> inline constexpr DataType kDataTypeOf<uint16_t> = DataType::kUint16;
template <> inline constexpr DataType kDataTypeOf<uint32_t> = DataType::kUint32;
template <> inline constexpr DataType kDataTypeOf<uint64_t> = DataType::kUint64;
template <> inline constexpr DataType kDataTypeOf<bool> = DataType::kBool;
template <> inline constexpr DataType kDataTypeOf<std::string> = DataType::kString;
template <> inline constexpr DataType kDataTypeOf<Handle> = DataType::kVariant;  // Resources hold handles too.
// clang-format on

}  // namespace sigrun
