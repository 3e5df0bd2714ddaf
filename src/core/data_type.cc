#include "core/data_type.h"

#include <array>

#include "core/error.h"

namespace sigrun {
namespace {

struct Traits {
  const char* name = nullptr;
  size_t size = 0;
  bool isInteger = false;
};

constexpr auto kTraits = [] {
  std::array<Traits, static_cast<int>(DataType::kUint64) + 1> table;
  const auto add = [&](DataType dtype, Traits traits) { table[static_cast<int>(dtype)] = traits; };
  add(DataType::kFloat, {"float32", 4});
  add(DataType::kDouble, {"float64", 8});
  add(DataType::kHalf, {"float16"});
  add(DataType::kBfloat16, {"bfloat16"});
  add(DataType::kComplex64, {"complex64", 8});
  add(DataType::kComplex128, {"complex128", 16});
  add(DataType::kInt8, {"int8", 1, true});
  add(DataType::kInt16, {"int16", 2, true});
  add(DataType::kInt32, {"int32", 4, true});
  add(DataType::kInt64, {"int64", 8, true});
  add(DataType::kUint8, {"uint8", 1, true});
  add(DataType::kUint16, {"uint16", 2, true});
  add(DataType::kUint32, {"uint32", 4, true});
  add(DataType::kUint64, {"uint64", 8, true});
  add(DataType::kBool, {"bool", 1});
  add(DataType::kString, {"string", sizeof(std::string)});
  add(DataType::kResource, {"resource", sizeof(Handle)});
  add(DataType::kVariant, {"variant", sizeof(Handle)});
  return table;
}();

/// A file can name any number as a dtype.
const Traits& traitsOf(DataType dtype) {
  const auto number = static_cast<size_t>(dtype);
  return kTraits[number < kTraits.size() ? number : 0];
}

}  // namespace

bool isInteger(DataType dtype) { return traitsOf(dtype).isInteger; }

size_t elementSize(DataType dtype) {
  const size_t size = traitsOf(dtype).size;
  requireSupported(size != 0, "tensors of dtype ", dtype, " are not supported");
  return size;
}

const char* dataTypeName(DataType dtype) {
  const char* name = traitsOf(dtype).name;
  return name != nullptr ? name : "unknown";
}

void appendTo(std::string& text, DataType dtype) {
  text += dataTypeName(dtype);
  if (traitsOf(dtype).name == nullptr) text += concat(" (", static_cast<int>(dtype), ")");
}

}  // namespace sigrun
