#include "ops/text/strings.h"

#include <algorithm>
#include <cstring>

#include "core/limits.h"

namespace sigrun::ops {
namespace {

/// Up to this length a loop copies faster than memcpy, which leaves WebAssembly.
constexpr size_t kShortCopy = 24;

}  // namespace

std::string_view trimSpace(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string quoted(std::string_view text) {
  constexpr size_t kShown = 80;
  return concat("\"", text.substr(0, kShown), text.size() > kShown ? "\"..." : "\"");
}

void requireStringBytes(int64_t bytes) {
  if (bytes > limits::kTensorBytes) {
    fail(ErrorCode::kLimit, "the strings are past the limit of ", limits::kTensorBytes, " bytes in one tensor");
  }
}

void StringBuilder::append(std::string_view piece) {
  char* to = extend(piece.size());
  if (piece.size() > kShortCopy) {
    std::memcpy(to, piece.data(), piece.size());
    return;
  }
#pragma clang loop vectorize(disable)
  for (const char byte : piece) *to++ = byte;
}

void StringBuilder::grow(size_t extra) {
  const int64_t needed = int64_t{size_} + extra;
  Buffer larger(DataType::kUint8, std::max(needed, std::min(2 * needed + 256, limits::kTensorBytes)));
  std::copy_n(bytes_, size_, larger.data<char>());
  storage_ = std::move(larger);
  bytes_ = storage_.data<char>();
  capacity_ = storage_.byteSize();
}

void StringWriter::write(std::string_view text) {
  if (text.size() > kShortCopy) {
    requireStringBytes(bytesWritten_ += text.size());
    next_->assign(text);
  } else {
    // From another character type, std::string copies in a loop. The element is empty, so it owns nothing.
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    std::construct_at(next_, bytes, bytes + text.size());
  }
  ++next_;
}

void mapStrings(RunContext& op, FunctionRef<std::string_view(std::string_view, StringBuilder&)> convert) {
  const Tensor& input = op.input(0);
  Tensor output = op.allocateOutput(0, DataType::kString, input.shape());
  StringWriter writer(output);
  StringBuilder scratch;
  for (const std::string& text : input.values<std::string>()) {
    scratch.clear();
    writer.write(convert(text, scratch));
  }
}

Tensor asIndexType(DataType dtype, const Tensor& indices) {
  if (dtype != DataType::kInt64) return Tensor::ofIndices(dtype, indices.shape(), indices.values<int64_t>());
  if (indices.dtype() == dtype) return indices;
  Tensor wide(dtype, indices.shape());
  std::ranges::copy(indices.values<int32_t>(), wide.mutableData<int64_t>());
  return wide;
}

Tensor checkedRowSplits(const Tensor& splits, int64_t valueCount) {
  Tensor wide = asIndexType(DataType::kInt64, splits);
  const auto values = wide.values<int64_t>();
  require(splits.rank() == 1 && !values.empty(), "row splits must be a vector that is not empty, got ", splits.type());
  require(values.front() == 0 && values.back() == valueCount && std::ranges::is_sorted(values),
          "row splits must rise from 0 to the number of values, ", valueCount);
  return wide;
}

int64_t longestRow(std::span<const int64_t> splits) {
  int64_t longest = 0;
  for (size_t row = 1; row < splits.size(); ++row) longest = std::max(longest, splits[row] - splits[row - 1]);
  return longest;
}

void setSparseLayout(RunContext& op, int indicesOutput, int shapeOutput, std::span<const int64_t> splits) {
  const int64_t rows = splits.size() - 1;
  op.setOutput(shapeOutput, Tensor::vector<int64_t>({rows, longestRow(splits)}));
  if (!op.isOutputUsed(indicesOutput)) return;
  Tensor indices = op.allocateOutput(indicesOutput, DataType::kInt64, {splits.back(), 2});
  int64_t* index = indices.mutableData<int64_t>();
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t length = splits[row + 1] - splits[row];
    for (int64_t position = 0; position < length; ++position) {
      *index++ = row;
      *index++ = position;
    }
  }
}

const std::string& scalarString(const Tensor& tensor, const char* name) {
  require(tensor.rank() == 0, name, " must be a scalar, got ", tensor.type());
  return tensor.item<std::string>();
}

void parseInputMessage(const char* messageType, FunctionRef<void()> parse) {
  try {
    parse();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidModel) throw;
    fail(ErrorCode::kExecution, "the input is not a serialized ", messageType, ": ", error.message());
  }
}

}  // namespace sigrun::ops
