#include "ops/lookup/vocabulary_file.h"

#include <algorithm>

#include "core/error.h"
#include "ops/text/numbers.h"
#include "ops/text/strings.h"

namespace sigrun::ops {
namespace {

constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

std::string_view withoutCarriageReturn(std::string_view text) {
  return text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0));
}

std::string_view takeLine(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return withoutCarriageReturn(line);
}

int64_t lineCount(std::string_view contents) {
  const std::string_view text = withoutCarriageReturn(contents);
  const bool lacksFinalNewline = !text.empty() && !text.ends_with('\n');
  return std::ranges::count(text, '\n') + (lacksFinalNewline ? 1 : 0);
}

/// Fills the keys or the values.
class FieldReader {
 public:
  FieldReader(const Attributes& attrs, const char* indexAttribute, Tensor& target)
      : column_(attrs.integer(indexAttribute)), offset_(attrs.integer("offset", 0)), target_(target) {
    const std::string_view delimiter = attrs.text("delimiter", "\t");
    require(delimiter.size() == 1, "the delimiter must be one byte, got ", quoted(delimiter));
    delimiter_ = delimiter[0];
    requireValidModel(column_ >= kWholeLine, indexAttribute, " is ", column_);
    require(column_ != kLineNumber || target.dtype() == DataType::kInt64, "line numbers are int64, not ",
            target.dtype());
    require(column_ != kWholeLine || !isFloating(target.dtype()), "whole lines cannot be read as ", target.dtype());
  }

  void read(std::string_view line, int64_t index) {
    if (column_ == kLineNumber) {
      target_.mutableData<int64_t>()[index] = index + offset_;
      return;
    }
    const std::string_view text = column_ == kWholeLine ? line : field(line, index);
    if (target_.dtype() == DataType::kString) {
      target_.mutableData<std::string>()[index] = text;
    } else if (!parseNumber(text, target_, index)) {
      fail(ErrorCode::kExecution, quoted(text), " in line ", index + 1, " is not a valid ", target_.dtype());
    }
    // Of the numbers in a file, TensorFlow offsets only those of int32.
    if (target_.dtype() == DataType::kInt32) target_.mutableData<int32_t>()[index] += offset_;
  }

 private:
  std::string_view field(std::string_view line, int64_t index) const {
    for (int64_t column = 0; column < column_; ++column) {
      const size_t end = line.find(delimiter_);
      require(end != std::string_view::npos, "line ", index + 1, " has no column ", column_);
      line.remove_prefix(end + 1);
    }
    return line.substr(0, line.find(delimiter_));
  }

  int64_t column_;
  uint64_t offset_;
  char delimiter_;
  Tensor& target_;
};

}  // namespace

Vocabulary readVocabulary(std::string_view contents, const Attributes& attrs, DataType keyDtype, DataType valueDtype) {
  const int64_t lines = lineCount(contents);
  const int64_t declared = attrs.integer("vocab_size", -1);
  require(lines > 0, "the file is empty");
  require(declared <= lines, "the file has ", lines, " lines, fewer than the vocab_size of ", declared);
  const int64_t count = declared == -1 ? lines : declared;

  Vocabulary vocabulary{Tensor(keyDtype, {count}), Tensor(valueDtype, {count})};
  FieldReader keys(attrs, "key_index", vocabulary.keys);
  FieldReader values(attrs, "value_index", vocabulary.values);
  for (int64_t index = 0; index < count; ++index) {
    const std::string_view line = takeLine(contents);
    require(!line.empty(), "line ", index + 1, " is empty");
    keys.read(line, index);
    values.read(line, index);
  }
  return vocabulary;
}

}  // namespace sigrun::ops
