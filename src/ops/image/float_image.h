#pragma once

#include "ops/evaluate.h"

namespace sigrun::ops {

/// Any real tensor as float32.
inline Tensor asFloats(const Tensor& tensor, ModelState& state) {
  if (tensor.dtype() == DataType::kFloat) return tensor;
  return evaluate("Cast", {tensor}, Attributes().setType("SrcT", tensor.dtype()).setType("DstT", DataType::kFloat),
                  state);
}

/// Calls `visit` with the pixels of a real tensor: as they are if uint8, which decoders give, and else as float32.
template <typename Visit>
void withPixels(const Tensor& image, ModelState& state, Visit visit) {
  if (image.dtype() == DataType::kUint8) return visit(image.data<uint8_t>());
  visit(asFloats(image, state).data<float>());
}

}  // namespace sigrun::ops
