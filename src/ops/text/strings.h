// What the string ops share: filling tensors, and checking their operands.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "ops/op.h"

namespace sigrun::ops {

/// ASCII white space.
constexpr bool isSpace(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
std::string_view trimSpace(std::string_view text);

/// `text` in quotes for a message, cut short if it is long.
std::string quoted(std::string_view text);

/// Fails with `limit` if strings of this many bytes are too much for one tensor.
void requireStringBytes(int64_t bytes);

/// Collects the pieces of one string. Unlike std::string, it appends a few bytes without calling memcpy.
class StringBuilder {
 public:
  void append(char byte) { *extend(1) = byte; }
  void append(std::string_view piece);
  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  std::string_view view() const { return {bytes_, size_}; }

  /// Adds `count` bytes for the caller to write.
  char* extend(size_t count) {
    if (count > capacity_ - size_) grow(count);
    size_ += count;
    return bytes_ + size_ - count;
  }

 private:
  void grow(size_t extra);

  Buffer storage_;
  char* bytes_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// Fills a new string tensor, one element after the other.
class StringWriter {
 public:
  explicit StringWriter(Tensor& strings) : next_(strings.mutableData<std::string>()) {}
  void write(std::string_view text);

 private:
  std::string* next_;
  int64_t bytesWritten_ = 0;
};

/// Makes output 0 from each string of input 0. `convert` gets an empty builder, and returns a view of it or of the
/// text.
void mapStrings(RunContext& op, FunctionRef<std::string_view(std::string_view text, StringBuilder& scratch)> convert);

/// The elements of an int32 or int64 tensor as int64, or back.
Tensor asIndexType(DataType dtype, const Tensor& indices);

/// The row splits of a ragged tensor as int64, after checking that they rise from 0 to `valueCount`.
Tensor checkedRowSplits(const Tensor& splits, int64_t valueCount);

/// The length of the longest row.
int64_t longestRow(std::span<const int64_t> splits);

/// Sets the indices [row, position in it] and the dense shape of the sparse tensor that has these rows.
void setSparseLayout(RunContext& op, int indicesOutput, int shapeOutput, std::span<const int64_t> splits);

/// The only string of a scalar input.
const std::string& scalarString(const Tensor& tensor, const char* name);

/// Runs `parse` on a protocol buffer that is an op's data, so that malformed bytes are not blamed on the model.
void parseInputMessage(const char* messageType, FunctionRef<void()> parse);

}  // namespace sigrun::ops
