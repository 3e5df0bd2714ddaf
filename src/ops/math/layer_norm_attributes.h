#pragma once

#include <cstdint>
#include <vector>

#include "graph/attributes.h"

namespace sigrun::ops {

/// `_LayerNorm(x[, scale][, offset])` is (x - mean) / sqrt(variance + epsilon) * scale + offset, with the mean and the
/// variance taken over `axes`. The scale and the offset broadcast.
struct LayerNormAttributes {
  static constexpr const char* kOp = "_LayerNorm";

  LayerNormAttributes() = default;
  explicit LayerNormAttributes(const Attributes& attrs)
      : axes(attrs.integers("axes")),
        epsilon(attrs.number("epsilon")),
        isCentred(attrs.flag("is_centred")),
        hasScale(attrs.flag("has_scale")),
        hasOffset(attrs.flag("has_offset")) {}

  Attributes toAttributes() const {
    Attributes attrs;
    attrs.setType("T", DataType::kFloat).setIntegers("axes", axes).setNumber("epsilon", epsilon);
    attrs.setFlag("is_centred", isCentred).setFlag("has_scale", hasScale).setFlag("has_offset", hasOffset);
    return attrs;
  }

  std::vector<int64_t> axes;
  float epsilon = 0;
  /// If not, the mean is taken to be 0, which makes this RMS normalisation.
  bool isCentred = true;
  bool hasScale = false;
  bool hasOffset = false;
};

}  // namespace sigrun::ops
