// Between encoded strings and code points.
#include "ops/text/strings.h"
#include "ops/text/tables.h"
#include "ops/text/utf8.h"

namespace sigrun::ops {
namespace {

struct Encoding {
  enum class Form { kUtf8, kUtf16, kUtf32, kAscii, kLatin1 };

  /// In lower case, with only its letters and digits, which is how ICU compares names.
  std::string_view name;
  Form form;
  bool isLittleEndian = false;
  /// A byte order mark at the start is no character, and says which end comes first.
  bool readsByteOrderMark = false;
};

Encoding encodingNamed(std::string_view name) {
  using enum Encoding::Form;
  static constexpr Encoding kEncodings[] = {
      {"utf8", kUtf8},     {"utf16", kUtf16, false, true}, {"utf16be", kUtf16}, {"utf16le", kUtf16, true},
      {"usascii", kAscii}, {"utf32", kUtf32, false, true}, {"utf32be", kUtf32}, {"utf32le", kUtf32, true},
      {"ascii", kAscii},   {"iso88591", kLatin1},          {"latin1", kLatin1},
  };
  std::string key;
  for (const char letter : name) {
    if (letter >= 'A' && letter <= 'Z') key += static_cast<char>(letter - 'A' + 'a');
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) key += letter;
  }
  for (const Encoding& encoding : kEncodings) {
    if (encoding.name == key) return encoding;
  }
  fail(ErrorCode::kUnsupportedOp, "the encoding ", quoted(name),
       " is not supported: only UTF-8, UTF-16, UTF-32, US-ASCII and ISO-8859-1 are");
}

/// Reads the code points of one string.
class Decoder {
 public:
  Decoder(const Encoding& encoding, std::string_view text)
      : form_(encoding.form), isLittleEndian_(encoding.isLittleEndian), text_(text) {
    if (encoding.readsByteOrderMark) skipByteOrderMark();
  }

  bool isDone() const { return position_ == text_.size(); }
  size_t position() const { return position_; }

  int32_t next() {
    using enum Encoding::Form;
    if (form_ == kUtf8) return readUtf8(text_, position_);
    if (form_ == kUtf16) return nextUtf16();
    const int32_t code = readUnit(form_ == kUtf32 ? 4 : 1);
    return isScalarValue(code) && (form_ != kAscii || code < 0x80) ? code : kIllFormed;
  }

 private:
  int32_t readUnit(size_t size) {
    if (text_.size() - position_ < size) {
      position_ = text_.size();
      return kIllFormed;
    }
    uint32_t unit = 0;
    for (size_t index = 0; index < size; ++index) {
      unit = unit << 8 | static_cast<uint8_t>(text_[position_ + (isLittleEndian_ ? size - 1 - index : index)]);
    }
    position_ += size;
    return static_cast<int32_t>(unit);
  }

  int32_t nextUtf16() {
    const int32_t high = readUnit(2);
    if (!isSurrogate(high)) return high;
    if (high >= 0xDC00) return kIllFormed;
    const int32_t low = readUnit(2);
    if (isSurrogate(low) && low >= 0xDC00) return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
    if (low != kIllFormed) position_ -= 2;
    return kIllFormed;
  }

  void skipByteOrderMark() {
    for (const bool isLittleEndian : {true, false}) {
      isLittleEndian_ = isLittleEndian;
      if (readUnit(form_ == Encoding::Form::kUtf16 ? 2 : 4) == 0xFEFF) return;
      position_ = 0;
    }
  }

  Encoding::Form form_;
  bool isLittleEndian_;
  std::string_view text_;
  size_t position_ = 0;
};

void appendBigEndian(StringBuilder& text, int32_t unit, int size) {
  while (size-- > 0) text.append(static_cast<char>(unit >> (8 * size)));
}

void appendEncoded(StringBuilder& text, Encoding::Form form, int32_t code) {
  if (form == Encoding::Form::kUtf8) {
    appendUtf8(text, code);
  } else if (form == Encoding::Form::kUtf32) {
    appendBigEndian(text, code, 4);
  } else if (code < 0x10000) {
    appendBigEndian(text, code, 2);
  } else {
    appendBigEndian(text, 0xD800 + ((code - 0x10000) >> 10), 2);
    appendBigEndian(text, 0xDC00 + (code & 0x3FF), 2);
  }
}

Encoding::Form outputForm(const Attributes& attrs) {
  const std::string_view name = attrs.text("output_encoding");
  requireValidModel(name == "UTF-8" || name == "UTF-16-BE" || name == "UTF-32-BE", "output_encoding is ", quoted(name));
  return encodingNamed(name).form;
}

/// What becomes of bytes or numbers that are no character.
class ErrorPolicy {
 public:
  explicit ErrorPolicy(const Attributes& attrs) : lowestAccepted_(attrs.flag("replace_control_characters") ? 0x20 : 0) {
    const std::string_view errors = attrs.text("errors", "replace");
    isStrict_ = errors == "strict";
    isIgnoring_ = errors == "ignore";
    requireValidModel(isStrict_ || isIgnoring_ || errors == "replace", "errors is ", quoted(errors));
    const int64_t replacement = attrs.integer("replacement_char", kReplacementCharacter);
    require(replacement >= 0 && replacement <= 0x10FFFF, "replacement_char ", replacement, " is not a code point");
    replacement_ = static_cast<int32_t>(replacement);
  }

  /// Replaces `code` if need be, and returns whether to keep it.
  bool admit(int32_t& code) const {
    if (code >= lowestAccepted_) return true;
    require(!isStrict_, "the input is not valid Unicode, and errors is \"strict\"");
    code = replacement_;
    return !isIgnoring_;
  }

 private:
  int32_t lowestAccepted_;
  int32_t replacement_;
  bool isStrict_;
  bool isIgnoring_;
};

void unicodeDecode(RunContext& op) {
  const Encoding encoding = encodingNamed(op.attrs().text("input_encoding"));
  const ErrorPolicy policy(op.attrs());
  const auto strings = op.input(0).values<std::string>();
  int64_t mostCodes = 0;
  for (const std::string& text : strings) mostCodes += text.size();

  const bool wantsOffsets = op.node().op == "UnicodeDecodeWithOffsets" && op.isOutputUsed(2);
  Tensor splits(DataType::kInt64, {op.input(0).size() + 1});
  Tensor codes(DataType::kInt32, {mostCodes});
  Tensor offsets(DataType::kInt64, {wantsOffsets ? mostCodes : 0});
  int64_t* nextSplit = splits.mutableData<int64_t>();
  int32_t* codeData = codes.mutableData<int32_t>();
  int64_t* offsetData = offsets.mutableData<int64_t>();
  int32_t count = 0;
  *nextSplit++ = 0;
  for (const std::string& text : strings) {
    size_t start = 0;
    for (Decoder decoder(encoding, text); !decoder.isDone(); start = decoder.position()) {
      int32_t code = decoder.next();
      if (!policy.admit(code)) continue;
      if (wantsOffsets) offsetData[count] = start;
      codeData[count++] = code;
    }
    *nextSplit++ = count;
  }
  op.setOutput(0, asIndexType(op.attrs().type("Tsplits", DataType::kInt64), splits));
  op.setOutput(1, codes.view(0, {count}));
  if (wantsOffsets) op.setOutput(2, offsets.view(0, {count}));
}

void unicodeEncode(RunContext& op) {
  const Encoding::Form form = outputForm(op.attrs());
  const ErrorPolicy policy(op.attrs());
  require(op.input(0).rank() == 1, "the code points must be a vector, got ", op.input(0).type());
  const int32_t* codes = op.input(0).data<int32_t>();
  const Tensor rowSplits = checkedRowSplits(op.input(1), op.input(0).size());
  const int64_t* splits = rowSplits.data<int64_t>();

  Tensor output = op.allocateOutput(0, DataType::kString, {rowSplits.size() - 1});
  StringWriter writer(output);
  StringBuilder text;
  for (int64_t row = 0; row < output.size(); ++row) {
    text.clear();
    for (int64_t index = splits[row]; index < splits[row + 1]; ++index) {
      int32_t code = isScalarValue(codes[index]) ? codes[index] : kIllFormed;
      if (policy.admit(code)) appendEncoded(text, form, code);
    }
    writer.write(text.view());
  }
}

void unicodeTranscode(RunContext& op) {
  const Encoding encoding = encodingNamed(op.attrs().text("input_encoding"));
  const Encoding::Form form = outputForm(op.attrs());
  const ErrorPolicy policy(op.attrs());
  mapStrings(op, [&](std::string_view text, StringBuilder& encoded) {
    for (Decoder decoder(encoding, text); !decoder.isDone();) {
      int32_t code = decoder.next();
      if (policy.admit(code)) appendEncoded(encoded, form, code);
    }
    return encoded.view();
  });
}

}  // namespace

OpTable unicodeOps() {
  static constexpr OpDefinition kTable[] = {
      {"UnicodeDecode", unicodeDecode},
      {"UnicodeDecodeWithOffsets", unicodeDecode},
      {"UnicodeEncode", unicodeEncode},
      {"UnicodeTranscode", unicodeTranscode},
  };
  return kTable;
}

}  // namespace sigrun::ops
