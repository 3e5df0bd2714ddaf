// Joins strings, numbers and any type that has an appendTo() overload into a message.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace sigrun {

void appendTo(std::string& text, std::string_view part);
void appendTo(std::string& text, double number);

template <std::integral T>
void appendTo(std::string& text, T number) {
  text += std::to_string(number);
}

/// Writes "[a, b, c]".
template <typename Range>
void appendList(std::string& text, const Range& items) {
  text += '[';
  const char* separator = "";
  for (const auto& item : items) {
    text += separator;
    appendTo(text, item);
    separator = ", ";
  }
  text += ']';
}

template <typename T>
void appendTo(std::string& text, const std::vector<T>& items) {
  appendList(text, items);
}

/// A borrowed part of a message. Erasing its type keeps the hundreds of places that report an error small.
class TextPart {
 public:
  TextPart(const char* literal)
      : value_(literal),
        append_([](std::string& text, const void* value) { text += static_cast<const char*>(value); }) {}

  template <typename T>
    requires(!std::convertible_to<const T&, const char*>)
  TextPart(const T& part)
      : value_(&part),
        append_([](std::string& text, const void* value) { appendTo(text, *static_cast<const T*>(value)); }) {}

  void writeTo(std::string& text) const { append_(text, value_); }

 private:
  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string joinParts(std::initializer_list<TextPart> parts);

/// How a part goes to the function that lists the parts. With so few kinds, many callers share that function, and
/// each only passes its arguments.
template <typename T>
using PassedPart = std::conditional_t<std::convertible_to<const T&, const char*>, const char*,
                                      std::conditional_t<std::integral<T> && !std::same_as<T, uint64_t>, int64_t,
                                                         std::conditional_t<std::is_scalar_v<T>, T, const T&>>>;

template <typename... Passed>
[[gnu::noinline]] std::string joinPassed(Passed... parts) {
  return joinParts({parts...});
}

template <typename... Parts>
[[gnu::always_inline]] inline std::string concat(const Parts&... parts) {
  return joinPassed<PassedPart<Parts>...>(parts...);
}

}  // namespace sigrun
