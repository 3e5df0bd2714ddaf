// Reading values out of strings: numbers, CSV, raw bytes, base64 and serialized tensors.
#include <algorithm>
#include <array>

#include "graph/proto.h"
#include "ops/text/numbers.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"

namespace sigrun::ops {
namespace {

void stringToNumber(RunContext& op) {
  Tensor output = op.allocateOutput(0, op.attrs().type("out_type", DataType::kFloat), op.input(0).shape());
  int64_t index = 0;
  for (const std::string& text : op.input(0).values<std::string>()) {
    if (!parseNumber(text, output, index++))
      fail(ErrorCode::kExecution, quoted(text), " is not a valid ", output.dtype());
  }
}

/// Steps through the fields of one record. Line breaks may stand between fields and inside quotes, nowhere else.
class CsvFields {
 public:
  CsvFields(std::string_view record, char delimiter, bool hasQuotes)
      : rest_(record), delimiter_(delimiter), hasQuotes_(hasQuotes), endsInEmptyField_(record.ends_with(delimiter)) {}

  bool next(StringBuilder& field) {
    field.clear();
    while (rest_.starts_with('\n') || rest_.starts_with('\r')) rest_.remove_prefix(1);
    if (rest_.empty()) return std::exchange(endsInEmptyField_, false);
    const size_t length = hasQuotes_ && rest_[0] == '"' ? readQuoted(field) : readPlain(field);
    rest_.remove_prefix(std::min(length + 1, rest_.size()));
    return true;
  }

 private:
  // These return the length of the field in the record.

  size_t readPlain(StringBuilder& field) const {
    size_t length = 0;
    for (; length < rest_.size() && rest_[length] != delimiter_; ++length) {
      const char byte = rest_[length];
      require(byte != '\n' && byte != '\r' && (byte != '"' || !hasQuotes_),
              "a field with quotes or line breaks must be quoted");
      field.append(byte);
    }
    return length;
  }

  size_t readQuoted(StringBuilder& field) const {
    for (size_t index = 1; index < rest_.size(); ++index) {
      if (rest_[index] == '"') {
        ++index;
        if (index == rest_.size() || rest_[index] == delimiter_) return index;
        require(rest_[index] == '"', "a quote inside a quoted field must be doubled");
      }
      field.append(rest_[index]);
    }
    fail(ErrorCode::kExecution, "a quoted field has no closing quote");
  }

  std::string_view rest_;
  char delimiter_;
  bool hasQuotes_;
  bool endsInEmptyField_;
};

void decodeCsv(RunContext& op) {
  const std::string_view delimiter = op.attrs().text("field_delim", ",");
  require(delimiter.size() == 1, "field_delim must be one byte, got ", quoted(delimiter));
  const std::string_view missingMark = op.attrs().text("na_value", "");
  const bool hasQuotes = op.attrs().flag("use_quote_delim", true);
  const std::vector<int64_t>& selected = op.attrs().integers("select_cols");
  const auto records = op.input(0).values<std::string>();
  const int columnCount = op.inputCount() - 1;
  require(selected.empty() || (selected.size() == columnCount && selected[0] >= 0 &&
                               std::ranges::adjacent_find(selected, std::greater_equal()) == selected.end()),
          "select_cols must be ", columnCount, " rising column numbers, got ", selected);
  std::vector<Tensor> columns;
  for (int column = 0; column < columnCount; ++column) {
    const Tensor& fallback = op.input(1 + column);
    require(fallback.rank() <= 1 && fallback.size() <= 1, "a field has one default or none, got ", fallback.type());
    columns.push_back(op.allocateOutput(column, fallback.dtype(), op.input(0).shape()));
  }

  StringBuilder field;
  for (int64_t record = 0; record < records.size(); ++record) {
    CsvFields fields(records[record], delimiter[0], hasQuotes);
    int64_t fieldsRead = 0;
    for (int column = 0; column < columnCount; ++column) {
      for (const int64_t wanted = selected.empty() ? column : selected[column]; fieldsRead <= wanted; ++fieldsRead) {
        require(fields.next(field), "record ", record, " has only ", fieldsRead, " fields");
      }
      if (field.size() == 0 || field.view() == missingMark) {
        require(op.input(1 + column).size() == 1, "field ", column, " is missing in record ", record,
                " and has no default");
        copyElements(op.input(1 + column), 0, columns[column], record, 1);
      } else if (columns[column].dtype() == DataType::kString) {
        columns[column].mutableData<std::string>()[record] = field.view();
      } else if (!parseNumber(field.view(), columns[column], record)) {
        fail(ErrorCode::kExecution, "field ", column, " of record ", record, " is not a valid ",
             columns[column].dtype(), ": ", quoted(field.view()));
      }
    }
    require(!selected.empty() || !fields.next(field), "record ", record, " has more than ", columnCount, " fields");
  }
}

/// Reads each string as `length` bytes of numbers, cut short or padded with zeros.
void decodeBytes(RunContext& op, int64_t length) {
  const DataType saved = op.attrs().savedType("out_type");
  requireValidModel(saved != DataType::kInvalid && isPlainData(saved), "out_type must be numeric");
  const int64_t size = proto::savedElementSize(saved);
  require(length % size == 0, length, " bytes are not a whole number of elements of ", size, " bytes");
  Tensor output = op.allocateOutput(0, computedType(saved), Shape(op.input(0).shape()).append(length / size));
  char* const begin = reinterpret_cast<char*>(output.mutableBytes());
  char* end = begin;
  for (const std::string& text : op.input(0).values<std::string>()) {
    const size_t copied = text.copy(end, length);
    end = std::fill_n(end + copied, length - copied, '\0');
  }
  if (!op.attrs().flag("little_endian", true)) {
    const size_t numberSize = isComplex(saved) ? size / 2 : size;
    for (char* number = begin; number != end; number += numberSize) std::reverse(number, number + numberSize);
  }
  proto::decodeInPlace(saved, output);
}

void decodeRaw(RunContext& op) {
  const auto strings = op.input(0).values<std::string>();
  const size_t length = strings.empty() ? 0 : strings[0].size();
  for (const std::string& text : strings) {
    require(text.size() == length, "the strings must be equally long, got ", length, " and ", text.size(), " bytes");
  }
  decodeBytes(op, length);
}

void decodePaddedRaw(RunContext& op) {
  const int64_t length = op.input(1).toInteger();
  require(op.input(1).rank() == 0 && length > 0, "fixed_length must be a positive scalar, got ", length);
  decodeBytes(op, length);
}

/// The variant for URLs, which is the only one that TensorFlow has.
constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

void encodeBase64(RunContext& op) {
  const bool pads = op.attrs().flag("pad");
  mapStrings(op, [&](std::string_view bytes, StringBuilder& text) {
    uint32_t bits = 0;
    int pending = 0;
    for (const uint8_t byte : bytes) {
      bits = bits << 8 | byte;
      for (pending += 8; pending >= 6;) text.append(kBase64Digits[bits >> (pending -= 6) & 63]);
    }
    if (pending > 0) text.append(kBase64Digits[bits << (6 - pending) & 63]);
    while (pads && text.size() % 4 != 0) text.append('=');
    return text.view();
  });
}

void decodeBase64(RunContext& op) {
  std::array<int8_t, 256> valueOf{};
  valueOf.fill(-1);
  for (size_t value = 0; value < kBase64Digits.size(); ++value) valueOf[kBase64Digits[value]] = value;
  mapStrings(op, [&](std::string_view text, StringBuilder& bytes) {
    if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
    require(text.size() % 4 != 1, "no bytes are ", text.size(), " digits long in base64");
    uint32_t bits = 0;
    int pending = 0;
    for (const uint8_t digit : text) {
      require(valueOf[digit] >= 0, "the input is not web-safe base64, which has - and _ in place of + and /");
      bits = bits << 6 | valueOf[digit];
      pending += 6;
      if (pending >= 8) bytes.append(static_cast<char>(bits >> (pending -= 8)));
    }
    return bytes.view();
  });
}

void parseTensor(RunContext& op) {
  const std::string& message = scalarString(op.input(0), "serialized");
  const DataType expected = op.attrs().savedType("out_type");
  parseInputMessage("TensorProto", [&] {
    const DataType saved = proto::parseDataType(proto::findField(message, proto::varintField(1)).integer);
    require(saved == expected, "expected a serialized tensor of ", expected, ", got ", saved);
    op.setOutput(0, proto::parseTensor(message));
  });
}

}  // namespace

OpTable decodingOps() {
  static constexpr OpDefinition kTable[] = {
      {"StringToNumber", stringToNumber},   {"DecodeCSV", decodeCsv},       {"DecodeRaw", decodeRaw},
      {"DecodePaddedRaw", decodePaddedRaw}, {"EncodeBase64", encodeBase64}, {"DecodeBase64", decodeBase64},
      {"ParseTensor", parseTensor},
  };
  return kTable;
}

}  // namespace sigrun::ops
