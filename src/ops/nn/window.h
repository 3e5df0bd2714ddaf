// The geometry of a window that slides over the spatial axes of an image: convolutions, pools and patches.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/shape.h"
#include "graph/attributes.h"
#include "kernels/window_axis.h"

namespace sigrun::ops {

using kernels::WindowAxis;

/// Where the channels of a node's images are, from its "data_format".
class ImageLayout {
 public:
  ImageLayout(const Attributes& attrs, int spatialRank);

  bool isChannelsFirst() const { return isChannelsFirst_; }
  int rank() const { return spatialRank_ + 2; }
  int channelAxis() const { return isChannelsFirst_ ? 1 : rank() - 1; }
  int spatialAxis(int index) const { return index + (isChannelsFirst_ ? 2 : 1); }

 private:
  int spatialRank_;
  bool isChannelsFirst_;
};

/// Fills in the output size and the padding of `axis`, whose input, kernel, stride and dilation are given, from the
/// node's "padding" (SAME, VALID, or EXPLICIT with "explicit_paddings"). `tensorAxis` is its place in the image's
/// shape.
WindowAxis slideWindow(const Attributes& attrs, int tensorAxis, int64_t input, int64_t kernel, int64_t stride,
                       int64_t dilation = 1);

/// slideWindow() along one spatial axis of `image`, by the node's "strides" and "dilations". Those must be 1 for the
/// batch and the channels.
WindowAxis convolutionAxis(const Attributes& attrs, const ImageLayout& layout, const Shape& image, int spatialIndex,
                           int64_t kernel);

}  // namespace sigrun::ops
