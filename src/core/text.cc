#include "core/text.h"

#include <cstdio>

namespace sigrun {

void appendTo(std::string& text, std::string_view part) { text += part; }

void appendTo(std::string& text, double number) {
  char digits[32];
  text.append(digits, std::snprintf(digits, sizeof digits, "%g", number));
}

std::string joinParts(std::initializer_list<TextPart> parts) {
  std::string text;
  for (const TextPart& part : parts) part.writeTo(text);
  return text;
}

}  // namespace sigrun
