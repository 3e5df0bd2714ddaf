// What the ops that sample images share.
#pragma once

#include "ops/evaluate.h"

namespace sigrun::ops {

/// The shape of the images of input 0 at the height and width that input `sizeIndex` gives.
inline Shape resizedShape(PrepareContext& op, int sizeIndex) {
  const Shape& images = op.input(0).shape();
  require(images.rank() == 4, "the images must have rank 4, got shape ", images);
  require(op.input(sizeIndex).shape() == Shape{2}, "the size must have shape [2], got ", op.input(sizeIndex).shape());
  const std::vector<int64_t> size = op.value(sizeIndex).toIntegers();
  require(size[0] > 0 && size[1] > 0, "the size must be positive, got ", size);
  return {images[0], size[0], size[1], images[3]};
}

inline Tensor castPixels(const Tensor& image, DataType dtype, ModelState& state) {
  if (image.dtype() == dtype) return image;
  return evaluate("Cast", {image}, Attributes().setType("SrcT", image.dtype()).setType("DstT", dtype), state);
}

/// Calls `visit` with the pixels of a real tensor: as they are if uint8, which decoders give, and else as float32.
template <typename Visit>
void withPixels(const Tensor& image, ModelState& state, Visit visit) {
  if (image.dtype() == DataType::kUint8) return visit(image.data<uint8_t>());
  visit(castPixels(image, DataType::kFloat, state).data<float>());
}

}  // namespace sigrun::ops
