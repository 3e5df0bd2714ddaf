// Regular expressions, on RE2 as in TensorFlow.
#include <re2/re2.h>
#include <re2/regexp.h>

#include <array>
#include <memory>
#include <optional>

#include "core/memory_account.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"
#include "ops/text/utf8.h"

namespace sigrun::ops {
namespace {

/// RE2 is not written for exceptions. It keeps its programs and their caches within 8 MB.
constexpr uint32_t kOverdraftOfRe2 = 16 << 20;

/// A pattern that is one class of characters, or a run of them. Stripping punctuation and squeezing white space are
/// most of what models do with regexes, and one pass does that many times faster than a search for each match.
class ClassPattern {
 public:
  static std::optional<ClassPattern> of(re2::Regexp* syntax) {
    const bool isRun = syntax->op() == re2::kRegexpPlus && (syntax->parse_flags() & re2::Regexp::NonGreedy) == 0;
    if (isRun) syntax = syntax->sub()[0];
    if (syntax->op() != re2::kRegexpCharClass) return std::nullopt;
    return ClassPattern(syntax->cc(), isRun);
  }

  /// Gives up and returns false if the text is not UTF-8, for which RE2 has rules of its own.
  bool replaceAll(std::string_view text, std::string_view replacement, StringBuilder& replaced) const {
    size_t keptFrom = 0;
    for (size_t position = 0; position < text.size();) {
      const size_t begin = position;
      const int32_t code = readUtf8(text, position);
      if (code == kIllFormed) return false;
      if (!(code < containsAscii_.size() ? containsAscii_[code] : members_->Contains(code))) continue;
      const bool continuesRun = matchesRuns_ && begin == keptFrom && begin > 0;
      replaced.append({text.data() + keptFrom, begin - keptFrom});
      if (!continuesRun) replaced.append(replacement);
      keptFrom = position;
    }
    replaced.append(text.substr(keptFrom));
    return true;
  }

 private:
  ClassPattern(re2::CharClass* members, bool matchesRuns) : members_(members), matchesRuns_(matchesRuns) {
    for (size_t code = 0; code < containsAscii_.size(); ++code) containsAscii_[code] = members->Contains(code);
  }

  re2::CharClass* members_;
  std::array<bool, 0x80> containsAscii_{};
  bool matchesRuns_;
};

struct Regex {
  std::unique_ptr<RE2> program;
  std::optional<ClassPattern> asClass;
};

/// Compiles again only when the node's pattern changes.
const Regex& compile(const RunContext& op, std::string_view pattern) {
  Regex& regex = op.cached<Regex>([] { return Regex(); });
  if (!regex.program || regex.program->pattern() != pattern) {
    const MemoryOverdraft overdraft(kOverdraftOfRe2);
    auto program = std::make_unique<RE2>(pattern, RE2::Quiet);
    require(program->ok(), "the pattern ", quoted(pattern), " is not valid: ", program->error());
    regex.asClass = ClassPattern::of(program->Regexp());
    regex.program = std::move(program);
  }
  return regex;
}

void matchAll(RunContext& op, std::string_view pattern) {
  const RE2& program = *compile(op, pattern).program;
  Tensor output = op.allocateOutput(0, DataType::kBool, op.input(0).shape());
  bool* matches = output.mutableData<bool>();
  const MemoryOverdraft overdraft(kOverdraftOfRe2);
  for (const std::string& text : op.input(0).values<std::string>()) {
    checkTimeout();
    *matches++ = program.Match(text, 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
  }
}

void replaceAll(RunContext& op, std::string_view pattern, std::string_view rewrite) {
  const Regex& regex = compile(op, pattern);
  const bool isGlobal = op.attrs().flag("replace_global", true);
  const bool replacesClass = regex.asClass && isGlobal && rewrite.find('\\') == std::string_view::npos;
  std::string copy;
  mapStrings(op, [&](std::string_view text, StringBuilder& replaced) -> std::string_view {
    if (replacesClass && regex.asClass->replaceAll(text, rewrite, replaced)) return replaced.view();
    checkTimeout();
    copy = text;
    const MemoryOverdraft overdraft(kOverdraftOfRe2);
    if (isGlobal) {
      RE2::GlobalReplace(&copy, *regex.program, rewrite);
    } else {
      RE2::Replace(&copy, *regex.program, rewrite);
    }
    return copy;
  });
}

void regexFullMatch(RunContext& op) { matchAll(op, scalarString(op.input(1), "pattern")); }
void staticRegexFullMatch(RunContext& op) { matchAll(op, op.attrs().text("pattern")); }

void regexReplace(RunContext& op) {
  replaceAll(op, scalarString(op.input(1), "pattern"), scalarString(op.input(2), "rewrite"));
}

void staticRegexReplace(RunContext& op) { replaceAll(op, op.attrs().text("pattern"), op.attrs().text("rewrite")); }

}  // namespace

OpTable regexOps() {
  static constexpr OpDefinition kTable[] = {
      {"RegexFullMatch", regexFullMatch},
      {"StaticRegexFullMatch", staticRegexFullMatch},
      {"RegexReplace", regexReplace},
      {"StaticRegexReplace", staticRegexReplace},
  };
  return kTable;
}

}  // namespace sigrun::ops
