#pragma once

#include <optional>

#include "graph/attributes.h"

namespace sigrun::ops {

/// A depthwise convolution with the convolution before it, the one after it, or both. The inputs are the image, the
/// constant filters in order, and the last stage's residual if it has one. All is float and NHWC.
constexpr const char* kDepthwiseBlock = "_DepthwiseBlock";

/// Its attribute "stages": the attributes of the nodes that it replaces, fused tails included.
struct BlockStages : Object {
  std::optional<Attributes> expansion;
  Attributes depthwise;
  std::optional<Attributes> projection;
};

}  // namespace sigrun::ops
