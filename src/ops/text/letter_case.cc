// Lower and upper case: of ASCII, or by Unicode's full mappings for no language in particular.
#include <algorithm>

#include "ops/text/strings.h"
#include "ops/text/tables.h"
#include "ops/text/utf8.h"

namespace sigrun::ops {
namespace {

struct CodeRange {
  int32_t first;
  int32_t last;
};

/// Every `step`-th code point of the range changes by `delta`.
struct CaseRun {
  int32_t first;
  int32_t last;
  int32_t delta;
  int32_t step;
};

/// A letter that becomes several, as ß does.
struct CaseExpansion {
  int32_t first;
  int32_t last;
  char16_t codes[3];
};

// Made by scripts/unicode-tables.mjs.
#include "letter_case_tables.inc"

struct CaseMapping {
  char firstAsciiLetter;
  std::span<const CaseRun> runs;
  std::span<const CaseExpansion> expansions;
};

constexpr CaseMapping kToLower{'A', kLowercaseRuns, kLowercaseExpansions};
constexpr CaseMapping kToUpper{'a', kUppercaseRuns, kUppercaseExpansions};

/// The entry of a sorted table that covers `code`, or nullptr.
template <typename Entry>
const Entry* findRange(std::span<const Entry> table, int32_t code) {
  const auto found = std::ranges::lower_bound(table, code, {}, &Entry::last);
  return found != table.end() && found->first <= code ? &*found : nullptr;
}

char mapAscii(char byte, char firstLetter) {
  return static_cast<uint8_t>(byte - firstLetter) < 26 ? static_cast<char>(byte ^ ('a' - 'A')) : byte;
}

/// Whether the letter in the bytes [begin, end) has a cased letter before it and none after it, marks aside.
bool endsWord(std::string_view text, size_t begin, size_t end) {
  int32_t before = kIllFormed;
  while (begin > 0) {
    const size_t boundary = begin--;
    while (begin > 0 && isContinuationByte(text[begin])) --begin;
    size_t position = begin;
    before = readUtf8(text, position);
    if (position != boundary) return false;
    if (!findRange<CodeRange>(kCaseIgnorable, before)) break;
    before = kIllFormed;
  }
  if (!findRange<CodeRange>(kCased, before)) return false;
  while (end < text.size()) {
    const int32_t after = readUtf8(text, end);
    if (!findRange<CodeRange>(kCaseIgnorable, after)) return !findRange<CodeRange>(kCased, after);
  }
  return true;
}

void appendMapped(StringBuilder& text, const CaseMapping& mapping, int32_t code) {
  if (const CaseExpansion* expansion = findRange(mapping.expansions, code)) {
    for (const char16_t part : expansion->codes) {
      if (part != 0) appendUtf8(text, part);
    }
    return;
  }
  const CaseRun* run = findRange(mapping.runs, code);
  appendUtf8(text, run != nullptr && (code - run->first) % run->step == 0 ? code + run->delta : code);
}

void mapUtf8(std::string_view text, const CaseMapping& mapping, StringBuilder& mapped) {
  constexpr int32_t kCapitalSigma = 0x3A3;
  constexpr int32_t kFinalSigma = 0x3C2;
  // TensorFlow hands ICU a C string, so the text ends at its first NUL.
  for (size_t position = 0; position < text.size() && text[position] != '\0';) {
    const size_t begin = position;
    const int32_t code = readUtf8(text, position);
    if (code == kIllFormed) {
      appendUtf8(mapped, kReplacementCharacter);
    } else if (code < 0x80) {
      mapped.append(mapAscii(static_cast<char>(code), mapping.firstAsciiLetter));
    } else if (code == kCapitalSigma && &mapping == &kToLower && endsWord(text, begin, position)) {
      appendUtf8(mapped, kFinalSigma);
    } else {
      appendMapped(mapped, mapping, code);
    }
  }
}

void changeCase(RunContext& op, const CaseMapping& mapping) {
  const std::string_view encoding = op.attrs().text("encoding", "");
  require(encoding.empty() || encoding == "utf-8", "encoding must be \"\" or \"utf-8\", got ", quoted(encoding));
  if (!encoding.empty()) {
    mapStrings(op, [&](std::string_view text, StringBuilder& mapped) {
      mapUtf8(text, mapping, mapped);
      return mapped.view();
    });
    return;
  }
  Tensor strings = op.takeInput(0).intoUnique();
  const char firstLetter = mapping.firstAsciiLetter;
  for (std::string& text : strings.mutableValues<std::string>()) {
    for (char& byte : text) byte = mapAscii(byte, firstLetter);
  }
  op.setOutput(0, std::move(strings));
}

void stringLower(RunContext& op) { changeCase(op, kToLower); }
void stringUpper(RunContext& op) { changeCase(op, kToUpper); }

}  // namespace

OpTable letterCaseOps() {
  static constexpr OpDefinition kTable[] = {
      {"StringLower", stringLower},
      {"StringUpper", stringUpper},
  };
  return kTable;
}

}  // namespace sigrun::ops
