// From numbers and whole tensors to text.
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "ops/text/strings.h"
#include "ops/text/tables.h"

namespace sigrun::ops {
namespace {

template <typename Number>
void appendFormatted(StringBuilder& text, const char* format, Number number) {
  char digits[64];
  const int length = std::snprintf(digits, sizeof digits, format, number);
  require(length >= 0, "the width or precision is too large");
  if (length < sizeof digits) {
    text.append({digits, static_cast<size_t>(length)});
    return;
  }
  const Buffer longDigits(DataType::kUint8, int64_t{length} + 1);
  std::snprintf(longDigits.data<char>(), longDigits.byteSize(), format, number);
  text.append({longDigits.data<char>(), static_cast<size_t>(length)});
}

/// Of a uint64 tensor, the same bits.
int64_t integerAt(const Tensor& tensor, int64_t index) {
  return dispatch(kIntegerTypes + Types<bool>{}, tensor.dtype(),
                  [&]<typename T>() { return static_cast<int64_t>(tensor.data<T>()[index]); });
}

/// A complex tensor counts as twice as many real numbers.
double realAt(const Tensor& tensor, int64_t index) {
  const bool isSingle = tensor.dtype() == DataType::kFloat || tensor.dtype() == DataType::kComplex64;
  return isSingle ? reinterpret_cast<const float*>(tensor.bytes())[index]
                  : reinterpret_cast<const double*>(tensor.bytes())[index];
}

void appendInteger(StringBuilder& text, const Tensor& tensor, int64_t index) {
  const int64_t value = integerAt(tensor, index);
  const bool isNegative = value < 0 && tensor.dtype() != DataType::kUint64;
  if (isNegative) text.append('-');
  char digits[20];
  const auto bits = static_cast<uint64_t>(value);
  text.append({digits, std::to_chars(digits, std::end(digits), isNegative ? -bits : bits).ptr});
}

/// The printf format that AsString's attributes ask for, after checking that they suit the dtype.
std::string numberFormat(const Attributes& attrs, DataType dtype) {
  const int64_t width = attrs.integer("width", -1);
  const int64_t precision = attrs.integer("precision", -1);
  const bool isScientific = attrs.flag("scientific");
  const bool isShortest = attrs.flag("shortest");
  const std::string_view fill = attrs.text("fill", "");
  const bool isReal = isFloating(dtype) || isComplex(dtype);
  require(isReal || (!isScientific && !isShortest && precision < 0),
          "scientific, shortest and precision do not apply to ", dtype);
  require(!isScientific || !isShortest, "scientific and shortest exclude each other");
  require(fill.size() <= 1 && fill.find_first_not_of(" +-0#") == std::string_view::npos,
          "fill must be a space or one of +-0#, got ", quoted(fill));
  // The C library's own arithmetic overflows on far larger ones.
  constexpr int64_t kLongestField = 1 << 20;
  if (std::max(width, precision) > kLongestField) {
    fail(ErrorCode::kLimit, "the width and the precision may be at most ", kLongestField);
  }

  std::string format = concat("%", fill);
  if (width >= 0) appendTo(format, width);
  if (precision >= 0) format += concat(".", precision);
  if (isReal) return format + (isShortest ? "g" : isScientific ? "e" : "f");
  const bool isUnsigned = dtype == DataType::kUint8 || dtype == DataType::kUint16 || dtype == DataType::kUint32 ||
                          dtype == DataType::kUint64;
  return format + (isUnsigned ? "llu" : "lld");
}

void appendPadded(StringBuilder& text, std::string_view value, int64_t width, bool alignsLeft) {
  const size_t padding = std::max<int64_t>(0, width - value.size());
  if (alignsLeft) text.append(value);
  std::fill_n(text.extend(padding), padding, ' ');
  if (!alignsLeft) text.append(value);
}

void asString(RunContext& op) {
  const Tensor& input = op.input(0);
  const DataType dtype = input.dtype();
  const std::string format = numberFormat(op.attrs(), dtype);
  const int64_t width = std::max<int64_t>(0, op.attrs().integer("width", -1));
  const std::string_view fill = op.attrs().text("fill", "");
  Tensor output = op.allocateOutput(0, DataType::kString, input.shape());
  StringWriter writer(output);
  StringBuilder text;
  for (int64_t index = 0; index < input.size(); ++index) {
    text.clear();
    if (dtype == DataType::kString) {
      appendPadded(text, input.data<std::string>()[index], width, fill == "-");
    } else if (dtype == DataType::kBool) {
      text.append(input.data<bool>()[index] ? "true" : "false");
    } else if (isFloating(dtype)) {
      appendFormatted(text, format.c_str(), realAt(input, index));
    } else if (isComplex(dtype)) {
      for (const int part : {0, 1}) {
        text.append(part == 0 ? '(' : ',');
        appendFormatted(text, format.c_str(), realAt(input, 2 * index + part));
      }
      text.append(')');
    } else if (width == 0 && fill.empty()) {
      appendInteger(text, input, index);
    } else {
      appendFormatted(text, format.c_str(), integerAt(input, index));
    }
    writer.write(text.view());
  }
}

/// With the digits that any number of its dtype keeps if those give it back, else with all that it may need.
void appendRoundTripping(StringBuilder& text, double value, bool isSingle) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.*g", isSingle ? 6 : 15, value);
  if ((isSingle ? std::strtof(digits, nullptr) : std::strtod(digits, nullptr)) != value) {
    std::snprintf(digits, sizeof digits, "%.*g", isSingle ? 9 : 17, value);
  }
  text.append(digits);
}

void appendEscaped(StringBuilder& text, std::string_view value) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\";
  constexpr std::string_view kEscapes = "nrt\"'\\";
  text.append('"');
  for (const char byte : value) {
    if (const size_t special = kSpecial.find(byte); special != std::string_view::npos) {
      text.append('\\');
      text.append(kEscapes[special]);
    } else if (static_cast<uint8_t>(byte) < ' ' || byte == '\x7F') {
      appendFormatted(text, "\\%03llo", int64_t{byte});
    } else {
      text.append(byte);
    }
  }
  text.append('"');
}

/// Prints a tensor as nested lists, with only the ends of long axes.
class Summary {
 public:
  Summary(StringBuilder& text, const Tensor& tensor, int64_t edgeItems)
      : text_(text), tensor_(tensor), edgeItems_(edgeItems < 0 ? tensor.size() : std::min(edgeItems, tensor.size())) {}

  void print() {
    if (tensor_.rank() == 0 && edgeItems_ == 0) {
      text_.append("...");
    } else {
      printAxis(0, 0);
    }
  }

 private:
  void printAxis(int axis, int64_t offset) {
    if (axis == tensor_.rank()) {
      printElement(offset);
      return;
    }
    const int64_t size = tensor_.dim(axis);
    text_.append('[');
    for (int64_t index = 0; index < size; ++index) {
      const bool skips = index == edgeItems_ && size > 2 * edgeItems_;
      if (index > 0 || skips) separate(axis);
      if (skips) {
        text_.append("...");
        index = size - edgeItems_ - 1;
      } else {
        printAxis(axis + 1, offset * size + index);
      }
    }
    text_.append(']');
  }

  void separate(int axis) {
    const int newlines = tensor_.rank() - 1 - axis;
    const int spaces = newlines == 0 ? 1 : axis + 1;
    std::fill_n(text_.extend(newlines), newlines, '\n');
    std::fill_n(text_.extend(spaces), spaces, ' ');
  }

  void printElement(int64_t index) {
    if (tensor_.dtype() == DataType::kString) {
      appendEscaped(text_, tensor_.data<std::string>()[index]);
    } else if (isFloating(tensor_.dtype())) {
      appendRoundTripping(text_, realAt(tensor_, index), tensor_.dtype() == DataType::kFloat);
    } else {
      appendInteger(text_, tensor_, index);
    }
  }

  StringBuilder& text_;
  const Tensor& tensor_;
  int64_t edgeItems_;
};

void stringFormat(RunContext& op) {
  std::string_view rest = op.attrs().text("template", "%s");
  const std::string_view placeholder = op.attrs().text("placeholder", "%s");
  require(!placeholder.empty(), "the placeholder is empty");
  StringBuilder text;
  int used = 0;
  for (size_t next = rest.find(placeholder); next != std::string_view::npos; next = rest.find(placeholder)) {
    require(used < op.inputCount(), "the template has more placeholders than the ", op.inputCount(), " inputs");
    text.append(rest.substr(0, next));
    Summary(text, op.input(used++), op.attrs().integer("summarize", 3)).print();
    rest.remove_prefix(next + placeholder.size());
  }
  require(used == op.inputCount(), "the template has ", used, " placeholders for ", op.inputCount(), " inputs");
  text.append(rest);
  op.setOutput(0, Tensor::scalar(std::string(text.view())));
}

}  // namespace

OpTable formattingOps() {
  static constexpr OpDefinition kTable[] = {
      {"AsString", asString},
      {"StringFormat", stringFormat},
  };
  return kTable;
}

}  // namespace sigrun::ops
