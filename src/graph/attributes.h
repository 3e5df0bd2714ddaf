#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/constant.h"
#include "core/data_type.h"
#include "core/shape.h"

namespace sigrun {

/// A node's attributes, with TensorFlow's names. Saved files often leave out those that have their default, so each
/// getter takes one. Without a default a missing attribute is an `invalid-model` error, as is one of another kind.
class Attributes {
 public:
  using Value =
      std::variant<int64_t, float, bool, std::string, DataType, PartialShape, ConstantPtr, Handle, std::vector<int64_t>,
                   std::vector<float>, std::vector<std::string>, std::vector<DataType>, std::vector<PartialShape>>;
  using Entry = std::pair<std::string, Value>;

  // Out of line: the variant's members are slow to compile and large.
  Attributes();
  Attributes(const Attributes& other);
  Attributes(Attributes&& other) noexcept;
  Attributes& operator=(const Attributes& other);
  Attributes& operator=(Attributes&& other) noexcept;
  ~Attributes();

  bool has(std::string_view name) const { return find(name) != nullptr; }

  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  float number(std::string_view name) const;
  float number(std::string_view name, float fallback) const;
  bool flag(std::string_view name, bool fallback = false) const;
  std::string_view text(std::string_view name) const;
  std::string_view text(std::string_view name, std::string_view fallback) const;
  /// Half and bfloat16 read as float; savedType() tells them apart.
  DataType type(std::string_view name) const;
  DataType type(std::string_view name, DataType fallback) const;
  DataType savedType(std::string_view name, DataType fallback = DataType::kInvalid) const;
  /// Of unknown rank if missing.
  PartialShape shape(std::string_view name) const;
  const ConstantPtr& constant(std::string_view name) const;
  /// Something that a pass or an importer made for an op of our own, such as a fused program. nullptr if missing.
  Handle object(std::string_view name) const;

  // A missing list is empty, and an empty list of any kind reads as every kind, since files do not tell.
  const std::vector<int64_t>& integers(std::string_view name) const;
  const std::vector<float>& numbers(std::string_view name) const;
  const std::vector<std::string>& texts(std::string_view name) const;
  /// Half and bfloat16 read as float.
  std::vector<DataType> types(std::string_view name) const;
  const std::vector<PartialShape>& shapes(std::string_view name) const;

  Attributes& setInteger(std::string_view name, int64_t value);
  Attributes& setNumber(std::string_view name, float value);
  Attributes& setFlag(std::string_view name, bool value);
  Attributes& setText(std::string_view name, std::string_view value);
  Attributes& setType(std::string_view name, DataType value);
  Attributes& setShape(std::string_view name, PartialShape value);
  Attributes& setConstant(std::string_view name, ConstantPtr value);
  Attributes& setObject(std::string_view name, Handle value);
  Attributes& setIntegers(std::string_view name, std::vector<int64_t> values);
  Attributes& setNumbers(std::string_view name, std::vector<float> values);
  Attributes& setTexts(std::string_view name, std::vector<std::string> values);
  Attributes& setTypes(std::string_view name, std::vector<DataType> values);
  Attributes& setShapes(std::string_view name, std::vector<PartialShape> values);
  Attributes& set(std::string_view name, Value value);
  void erase(std::string_view name);

  const Value* find(std::string_view name) const;
  const std::vector<Entry>& entries() const { return entries_; }

  /// Constants and objects compare by identity.
  bool operator==(const Attributes& other) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace sigrun
