#include "ops/text/ngrams.h"

#include <algorithm>

#include "core/limits.h"
#include "ops/text/strings.h"

namespace sigrun::ops {

NGrams::NGrams(const RunContext& op)
    : op_(op), widths_(op.attrs().integers("ngram_widths")), padWidth_(op.attrs().integer("pad_width")) {
  require(padWidth_ <= INT32_MAX, "pad_width ", padWidth_, " is too large");
  for (const int64_t width : widths_) {
    require(width > 0 && width <= INT32_MAX, "ngram_widths must be positive 32-bit numbers, got ", widths_);
    rowPadding_ = std::max(rowPadding_, paddingFor(width));
  }
  const int64_t tokenCount = op.input(0).size();
  // TensorFlow takes no splits at all for no rows.
  tokenSplits_ =
      op.input(1).size() == 0 ? Tensor::zeros(DataType::kInt64, {1}) : checkedRowSplits(op.input(1), tokenCount);
  splits_ = Tensor::zeros(DataType::kInt64, tokenSplits_.shape());
  // Without any token there are no n-grams, not even of padding.
  if (tokenCount == 0) return;

  const bool keepsShortRows = op.attrs().flag("preserve_short_sequences");
  if (widths_.empty() && keepsShortRows) {
    require(padWidth_ >= 0, "pad_width cannot be negative without ngram_widths");
    rowPadding_ = padWidth_;
  }
  const int64_t* tokenSplits = tokenSplits_.data<int64_t>();
  int64_t* splits = splits_.mutableData<int64_t>();
  for (int64_t row = 1; row < splits_.size(); ++row) {
    const int64_t length = tokenSplits[row] - tokenSplits[row - 1];
    int64_t count = 0;
    for (const int64_t width : widths_) count += countOfWidth(length, width);
    splits[row] = splits[row - 1] + (count == 0 && keepsShortRows && length > 0 ? 1 : count);
    if (splits[row] > limits::kTensorElements) fail(ErrorCode::kLimit, "there are too many n-grams for one tensor");
  }
}

int64_t NGrams::paddingFor(int64_t width) const { return padWidth_ < 0 ? width - 1 : std::min(padWidth_, width - 1); }

int64_t NGrams::countOfWidth(int64_t rowLength, int64_t width) const {
  return std::max<int64_t>(0, rowLength + 2 * paddingFor(width) - width + 1);
}

Tensor NGrams::rowSplits() const { return asIndexType(op_.input(1).dtype(), splits_).view(0, op_.input(1).shape()); }

// Each row is joined once, with its padding. Its n-grams are then substrings of that.
void NGrams::forEach(FunctionRef<void(std::string_view)> visit) const {
  if (count() == 0) return;
  const std::string_view separator = op_.attrs().text("separator");
  const std::string_view leftPad = op_.attrs().text("left_pad");
  const std::string_view rightPad = op_.attrs().text("right_pad");
  const std::string* tokens = op_.input(0).data<std::string>();
  const auto tokenSplits = tokenSplits_.values<int64_t>();
  const int64_t* splits = splits_.data<int64_t>();
  const Buffer startBuffer(DataType::kUint32, longestRow(tokenSplits) + 2 * rowPadding_ + 1);
  uint32_t* starts = startBuffer.data<uint32_t>();
  StringBuilder joined;
  int64_t bytesVisited = 0;

  for (size_t row = 0; row + 1 < tokenSplits.size(); ++row) {
    if (splits[row] == splits[row + 1]) continue;
    checkTimeout();
    const int64_t length = tokenSplits[row + 1] - tokenSplits[row];
    const size_t paddedLength = length + 2 * rowPadding_;
    joined.clear();
    for (size_t index = 0; index < paddedLength; ++index) {
      const int64_t position = int64_t{index} - rowPadding_;
      starts[index] = joined.size();
      joined.append(position < 0 ? leftPad : position < length ? tokens[tokenSplits[row] + position] : rightPad);
      if (!separator.empty()) joined.append(separator);
    }
    starts[paddedLength] = joined.size();

    const char* text = joined.view().data();
    const auto visitTokens = [&](size_t first, size_t width) {
      const size_t size = starts[first + width] - starts[first] - separator.size();
      // The limit holds for n-grams that are not stored too, or wide padding could keep a caller busy for hours.
      bytesVisited += size;
      if (bytesVisited > limits::kTensorBytes) requireStringBytes(bytesVisited);
      visit({text + starts[first], size});
    };
    bool isShort = true;
    for (const int64_t width : widths_) {
      const size_t begin = rowPadding_ - paddingFor(width);
      const size_t end = begin + countOfWidth(length, width);
      for (size_t first = begin; first < end; ++first) visitTokens(first, width);
      isShort = isShort && begin == end;
    }
    if (isShort) visitTokens(0, paddedLength);
  }
}

}  // namespace sigrun::ops
