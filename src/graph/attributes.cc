#include "graph/attributes.h"

#include <algorithm>

#include "core/error.h"

namespace sigrun {
namespace {

template <typename T>
const T& required(const Attributes& attrs, std::string_view name) {
  const Attributes::Value* value = attrs.find(name);
  requireValidModel(value != nullptr, "attribute \"", name, "\" is missing");
  const T* typed = std::get_if<T>(value);
  requireValidModel(typed != nullptr, "attribute \"", name, "\" has a value of the wrong kind");
  return *typed;
}

bool isEmptyList(const Attributes::Value& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (requires { held.empty(); } && !std::is_same_v<T, std::string>) return held.empty();
        return false;
      },
      value);
}

template <typename T>
const std::vector<T>& list(const Attributes& attrs, std::string_view name) {
  static const std::vector<T> kEmpty;
  const Attributes::Value* value = attrs.find(name);
  return value == nullptr || isEmptyList(*value) ? kEmpty : required<std::vector<T>>(attrs, name);
}

}  // namespace

Attributes::Attributes() = default;
Attributes::Attributes(const Attributes& other) = default;
Attributes::Attributes(Attributes&& other) noexcept = default;
Attributes& Attributes::operator=(const Attributes& other) = default;
Attributes& Attributes::operator=(Attributes&& other) noexcept = default;
Attributes::~Attributes() = default;

const Attributes::Value* Attributes::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  return entry != entries_.end() ? &entry->second : nullptr;
}

int64_t Attributes::integer(std::string_view name) const { return required<int64_t>(*this, name); }
int64_t Attributes::integer(std::string_view name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}
float Attributes::number(std::string_view name) const { return required<float>(*this, name); }
float Attributes::number(std::string_view name, float fallback) const { return has(name) ? number(name) : fallback; }
bool Attributes::flag(std::string_view name, bool fallback) const {
  return has(name) ? required<bool>(*this, name) : fallback;
}
std::string_view Attributes::text(std::string_view name) const { return required<std::string>(*this, name); }
std::string_view Attributes::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? text(name) : fallback;
}
DataType Attributes::type(std::string_view name) const { return computedType(required<DataType>(*this, name)); }
DataType Attributes::type(std::string_view name, DataType fallback) const {
  return computedType(savedType(name, fallback));
}
DataType Attributes::savedType(std::string_view name, DataType fallback) const {
  return has(name) ? required<DataType>(*this, name) : fallback;
}
PartialShape Attributes::shape(std::string_view name) const {
  return has(name) ? required<PartialShape>(*this, name) : PartialShape();
}
const ConstantPtr& Attributes::constant(std::string_view name) const { return required<ConstantPtr>(*this, name); }
Handle Attributes::object(std::string_view name) const { return has(name) ? required<Handle>(*this, name) : nullptr; }

const std::vector<int64_t>& Attributes::integers(std::string_view name) const { return list<int64_t>(*this, name); }
const std::vector<float>& Attributes::numbers(std::string_view name) const { return list<float>(*this, name); }
const std::vector<std::string>& Attributes::texts(std::string_view name) const {
  return list<std::string>(*this, name);
}
const std::vector<PartialShape>& Attributes::shapes(std::string_view name) const {
  return list<PartialShape>(*this, name);
}

std::vector<DataType> Attributes::types(std::string_view name) const {
  std::vector<DataType> types = list<DataType>(*this, name);
  std::ranges::transform(types, types.begin(), computedType);
  return types;
}

Attributes& Attributes::set(std::string_view name, Value value) {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  if (entry != entries_.end()) {
    entry->second = std::move(value);
  } else {
    entries_.emplace_back(name, std::move(value));
  }
  return *this;
}

Attributes& Attributes::setInteger(std::string_view name, int64_t value) { return set(name, value); }
Attributes& Attributes::setNumber(std::string_view name, float value) { return set(name, value); }
Attributes& Attributes::setFlag(std::string_view name, bool value) { return set(name, value); }
Attributes& Attributes::setText(std::string_view name, std::string_view value) { return set(name, std::string(value)); }
Attributes& Attributes::setType(std::string_view name, DataType value) { return set(name, value); }
Attributes& Attributes::setShape(std::string_view name, PartialShape value) { return set(name, std::move(value)); }
Attributes& Attributes::setConstant(std::string_view name, ConstantPtr value) { return set(name, std::move(value)); }
Attributes& Attributes::setObject(std::string_view name, Handle value) { return set(name, std::move(value)); }
Attributes& Attributes::setIntegers(std::string_view name, std::vector<int64_t> values) {
  return set(name, std::move(values));
}
Attributes& Attributes::setNumbers(std::string_view name, std::vector<float> values) {
  return set(name, std::move(values));
}
Attributes& Attributes::setTexts(std::string_view name, std::vector<std::string> values) {
  return set(name, std::move(values));
}
Attributes& Attributes::setTypes(std::string_view name, std::vector<DataType> values) {
  return set(name, std::move(values));
}
Attributes& Attributes::setShapes(std::string_view name, std::vector<PartialShape> values) {
  return set(name, std::move(values));
}

void Attributes::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

bool Attributes::operator==(const Attributes& other) const {
  return entries_.size() == other.entries_.size() && std::ranges::all_of(entries_, [&](const Entry& entry) {
           const Value* value = other.find(entry.first);
           return value != nullptr && *value == entry.second;
         });
}

}  // namespace sigrun
