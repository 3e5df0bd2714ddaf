// Rectangular parts of a tensor, as checkpoints name them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace sigrun::tensorflow {

class TensorSlice {
 public:
  /// All of `whole`.
  explicit TensorSlice(const Shape& whole);
  /// From a TensorSliceProto.
  static TensorSlice fromProto(std::string_view message, const Shape& whole);
  /// From the text that RestoreV2 takes.
  static TensorSlice fromText(std::string_view text, const Shape& whole);

  const Shape& shape() const { return shape_; }
  bool hasSameElements(const TensorSlice& other) const { return start_ == other.start_ && shape_ == other.shape_; }
  /// Empty if they do not meet.
  TensorSlice intersect(const TensorSlice& other) const;

  /// The key under which a checkpoint stores this slice of the tensor `name`.
  std::string key(std::string_view name) const;

  /// Copies this slice's elements between tensors that hold two slices around it.
  void copy(const Tensor& from, const TensorSlice& fromSlice, Tensor& to, const TensorSlice& toSlice) const;

 private:
  void narrow(int axis, int64_t start, int64_t length);

  Shape start_;
  Shape shape_;
  /// By axis, a bit for each that was given a start and a length. Keys tell that from leaving the axis whole.
  uint32_t narrowedAxes_ = 0;
};

}  // namespace sigrun::tensorflow
