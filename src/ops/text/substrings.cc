// Measuring strings and taking them apart.
#include <algorithm>
#include <array>

#include "ops/evaluate.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"
#include "ops/text/utf8.h"

namespace sigrun::ops {
namespace {

bool countsCharacters(const Attributes& attrs) {
  const std::string_view unit = attrs.text("unit", "BYTE");
  requireValidModel(unit == "BYTE" || unit == "UTF8_CHAR", "unit is ", quoted(unit));
  return unit == "UTF8_CHAR";
}

void stringLength(RunContext& op) {
  const bool inCharacters = countsCharacters(op.attrs());
  Tensor output = op.allocateOutput(0, DataType::kInt32, op.input(0).shape());
  int32_t* length = output.mutableData<int32_t>();
  for (const std::string& text : op.input(0).values<std::string>()) {
    *length++ = text.size() - (inCharacters ? std::ranges::count_if(text, isContinuationByte) : 0);
  }
}

void stringStrip(RunContext& op) {
  mapStrings(op, [](std::string_view text, StringBuilder& /*scratch*/) { return trimSpace(text); });
}

/// Moves `position` by `count` characters, back if it is negative. Returns false if the text ends first.
bool moveByCharacters(std::string_view text, size_t& position, int64_t count) {
  for (; count > 0 && position < text.size(); --count) {
    do ++position;
    while (position < text.size() && isContinuationByte(text[position]));
  }
  for (; count < 0 && position > 0; ++count) {
    do --position;
    while (position > 0 && isContinuationByte(text[position]));
  }
  return count == 0;
}

std::string_view substring(std::string_view text, int64_t start, int64_t length, bool inCharacters) {
  if (!inCharacters) {
    const int64_t size = text.size();
    require(start >= -size && start <= size, "pos ", start, " is outside ", quoted(text));
    return text.substr(start < 0 ? size + start : start, length < 0 ? size : std::min(length, size));
  }
  size_t begin = start < 0 ? text.size() : 0;
  require(moveByCharacters(text, begin, start), "pos ", start, " is outside ", quoted(text));
  require(start >= 0 || length >= 0, "pos and len cannot both be negative");
  size_t end = begin;
  moveByCharacters(text, end, std::max<int64_t>(length, 0));
  return text.substr(begin, end - begin);
}

/// The operand in `shape`, or as it is if it has one element.
Tensor broadcast(const Tensor& operand, const Shape& shape, ModelState& state) {
  if (operand.size() == 1 || operand.shape() == shape) return operand;
  return evaluate("BroadcastTo", {operand, Tensor::vector(shape.toVector())}, {}, state);
}

void substr(RunContext& op) {
  const bool inCharacters = countsCharacters(op.attrs());
  require(op.input(1).shape() == op.input(2).shape(), "pos and len must have the same shape, got ", op.input(1).shape(),
          " and ", op.input(2).shape());
  const Shape shape = broadcastShapes(op.input(0).shape(), op.input(1).shape());
  const Tensor strings = broadcast(op.input(0), shape, op.state());
  const Tensor starts = broadcast(asIndexType(DataType::kInt64, op.input(1)), shape, op.state());
  const Tensor lengths = broadcast(asIndexType(DataType::kInt64, op.input(2)), shape, op.state());

  Tensor output = op.allocateOutput(0, DataType::kString, shape);
  StringWriter writer(output);
  for (int64_t index = 0; index < output.size(); ++index) {
    const int64_t range = starts.size() == 1 ? 0 : index;
    writer.write(substring(strings.data<std::string>()[strings.size() == 1 ? 0 : index], starts.data<int64_t>()[range],
                           lengths.data<int64_t>()[range], inCharacters));
  }
}

/// Counts tokens and, once it has a writer, stores them.
struct TokenSink {
  StringWriter* writer = nullptr;
  int64_t count = 0;

  void add(std::string_view token) {
    ++count;
    if (writer != nullptr) writer->write(token);
  }
};

/// Sets the outputs to the sparse tensor of each string's tokens. Splitting twice is cheaper than keeping the tokens.
void splitAll(RunContext& op, FunctionRef<void(std::string_view text, TokenSink& tokens)> split) {
  const Tensor& input = op.input(0);
  require(input.rank() == 1, "the input must be a vector, got ", input.type());
  Tensor splits(DataType::kInt64, {input.size() + 1});
  int64_t* nextSplit = splits.mutableData<int64_t>();
  *nextSplit++ = 0;
  TokenSink tokens;
  for (const std::string& text : input.values<std::string>()) {
    split(text, tokens);
    *nextSplit++ = tokens.count;
  }
  setSparseLayout(op, 0, 2, splits.values<int64_t>());

  Tensor values = op.allocateOutput(1, DataType::kString, {tokens.count});
  StringWriter writer(values);
  tokens.writer = &writer;
  for (const std::string& text : input.values<std::string>()) split(text, tokens);
}

/// Splits at each of a set of bytes, or with none, into bytes.
void stringSplit(RunContext& op) {
  const std::string& delimiters = scalarString(op.input(1), "delimiter");
  if (delimiters.empty()) {
    splitAll(op, [](std::string_view text, TokenSink& tokens) {
      for (const char& byte : text) tokens.add({&byte, 1});
    });
    return;
  }
  const bool keepsEmpty = !op.attrs().flag("skip_empty", true);
  std::array<bool, 256> isDelimiter{};
  for (const uint8_t byte : delimiters) isDelimiter[byte] = true;
  splitAll(op, [&](std::string_view text, TokenSink& tokens) {
    if (text.empty()) return;
    size_t begin = 0;
    for (size_t end = 0; end <= text.size(); ++end) {
      if (end < text.size() && !isDelimiter[static_cast<uint8_t>(text[end])]) continue;
      if (keepsEmpty || end > begin) tokens.add({text.data() + begin, end - begin});
      begin = end + 1;
    }
  });
}

void splitAtSpace(std::string_view text, int64_t maxSplits, TokenSink& tokens) {
  size_t position = 0;
  for (int64_t splits = 0;; ++splits) {
    while (position < text.size() && isSpace(text[position])) ++position;
    if (splits == maxSplits) tokens.add(text.substr(position));
    if (splits == maxSplits || position == text.size()) return;
    const size_t begin = position;
    while (position < text.size() && !isSpace(text[position])) ++position;
    tokens.add({text.data() + begin, position - begin});
  }
}

void splitAtSeparator(std::string_view text, std::string_view separator, int64_t maxSplits, TokenSink& tokens) {
  for (int64_t splits = 0; splits != maxSplits; ++splits) {
    const size_t end = separator.size() == 1 ? text.find(separator[0]) : text.find(separator);
    if (end == std::string_view::npos) break;
    tokens.add(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  tokens.add(text);
}

/// Splits at a whole separator, or with none, at runs of white space.
void stringSplitV2(RunContext& op) {
  const std::string_view separator = scalarString(op.input(1), "sep");
  const int64_t maxSplits = op.attrs().integer("maxsplit", -1);
  splitAll(op, [&](std::string_view text, TokenSink& tokens) {
    if (separator.empty() && maxSplits != 0) {
      splitAtSpace(text, maxSplits, tokens);
    } else {
      splitAtSeparator(text, separator, maxSplits, tokens);
    }
  });
}

}  // namespace

OpTable substringOps() {
  static constexpr OpDefinition kTable[] = {
      {"StringLength", stringLength}, {"StringStrip", stringStrip},     {"Substr", substr},
      {"StringSplit", stringSplit},   {"StringSplitV2", stringSplitV2},
  };
  return kTable;
}

}  // namespace sigrun::ops
