#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/function_ref.h"
#include "ops/op.h"

namespace sigrun::ops {

/// The n-grams of a StringNGrams node's inputs.
class NGrams {
 public:
  explicit NGrams(const RunContext& op);

  int64_t count() const { return splits_.values<int64_t>().back(); }
  /// Where the n-grams of each row begin, in the dtype and shape of the input's splits.
  Tensor rowSplits() const;
  /// Each view is valid only during the call.
  void forEach(FunctionRef<void(std::string_view)> visit) const;

 private:
  int64_t paddingFor(int64_t width) const;
  int64_t countOfWidth(int64_t rowLength, int64_t width) const;

  const RunContext& op_;
  const std::vector<int64_t>& widths_;
  int64_t padWidth_;
  /// The most padding that any width has.
  int64_t rowPadding_ = 0;
  Tensor tokenSplits_;
  Tensor splits_;
};

}  // namespace sigrun::ops
