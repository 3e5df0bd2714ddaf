// Reading and writing UTF-8, with ICU's treatment of ill-formed bytes.
#pragma once

#include <cstdint>
#include <string_view>

#include "ops/text/strings.h"

namespace sigrun::ops {

/// What a reader returns in place of a code point for bytes that encode none.
constexpr int32_t kIllFormed = -1;
constexpr int32_t kReplacementCharacter = 0xFFFD;

constexpr bool isSurrogate(int32_t code) { return code >= 0xD800 && code <= 0xDFFF; }
constexpr bool isScalarValue(int32_t code) { return code >= 0 && code <= 0x10FFFF && !isSurrogate(code); }
constexpr bool isContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

/// Reads the code point at `position`, which is inside `text`, and moves past it. An ill-formed sequence ends before
/// the first byte that cannot continue it.
inline int32_t readUtf8(std::string_view text, size_t& position) {
  const auto lead = static_cast<uint8_t>(text[position++]);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kIllFormed;
  int remaining = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  int32_t code = lead & (0x3F >> remaining);
  // The second byte rules out overlong forms, surrogates and what lies past U+10FFFF.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (; remaining > 0; --remaining, ++position, lowest = 0x80, highest = 0xBF) {
    if (position == text.size()) return kIllFormed;
    const auto byte = static_cast<uint8_t>(text[position]);
    if (byte < lowest || byte > highest) return kIllFormed;
    code = code << 6 | (byte & 0x3F);
  }
  return code;
}

inline void appendUtf8(StringBuilder& text, int32_t code) {
  if (code < 0x80) {
    text.append(static_cast<char>(code));
    return;
  }
  const int length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  char* bytes = text.extend(length);
  for (int index = length - 1; index > 0; --index, code >>= 6) bytes[index] = static_cast<char>(0x80 | (code & 0x3F));
  bytes[0] = static_cast<char>((0xF00 >> length) | code);
}

}  // namespace sigrun::ops
