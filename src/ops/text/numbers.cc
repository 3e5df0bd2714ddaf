#include "ops/text/numbers.h"

#include <bit>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>

#include "core/dispatch.h"
#include "ops/text/strings.h"

namespace sigrun::ops {
namespace {

/// Up to 15 digits and the power of ten that scales them are exact doubles, so one division rounds correctly. That
/// covers most numbers in data, for which strtod's 128-bit arithmetic is slow in WebAssembly.
std::optional<double> parseShortDecimal(std::string_view text) {
  const bool isNegative = text.starts_with('-');
  if (isNegative) text.remove_prefix(1);
  if (text.empty() || text.size() > 15 || text == ".") return std::nullopt;
  double digits = 0;
  double scale = 1;
  bool isInFraction = false;
  for (const char letter : text) {
    if (letter == '.' && !isInFraction) {
      isInFraction = true;
      continue;
    }
    if (letter < '0' || letter > '9') return std::nullopt;
    digits = digits * 10 + (letter - '0');
    if (isInFraction) scale *= 10;
  }
  return (isNegative ? -digits : digits) / scale;
}

/// Rounding such a double to float would round a second time, perhaps the wrong way.
bool liesBetweenFloats(double value) { return (std::bit_cast<uint64_t>(value) & 0x1FFFFFFF) == 0x10000000; }

template <std::floating_point T>
bool parse(std::string_view text, T& number) {
  constexpr bool kIsFloat = sizeof(T) == sizeof(float);
  if (const auto value = parseShortDecimal(text); value && !(kIsFloat && liesBetweenFloats(*value))) {
    number = static_cast<T>(*value);
    return true;
  }
  const std::string terminated(text);
  char* end = nullptr;
  number = kIsFloat ? std::strtof(terminated.c_str(), &end) : std::strtod(terminated.c_str(), &end);
  return !text.empty() && end == terminated.c_str() + terminated.size();
}

template <std::integral T>
bool parse(std::string_view text, T& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

}  // namespace

bool parseNumber(std::string_view text, Tensor& numbers, int64_t index) {
  text = trimSpace(text);
  return dispatch(kFloatTypes + kIndexTypes + Types<uint32_t, uint64_t>{}, numbers.dtype(),
                  [&]<typename T>() { return parse(text, numbers.mutableData<T>()[index]); });
}

}  // namespace sigrun::ops
