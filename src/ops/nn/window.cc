#include "ops/nn/window.h"

#include <algorithm>

#include "core/error.h"

namespace sigrun::ops {
namespace {

/// Leaves room for the sum of a padded input, a stride and a window in an int.
constexpr int64_t kLargestExtent = 1 << 29;

int64_t stepAlong(const Attributes& attrs, std::string_view name, const ImageLayout& layout, int axis) {
  const std::vector<int64_t>& steps = attrs.integers(name);
  require(steps.size() == layout.rank(), name, " must have ", layout.rank(), " entries, got ", steps);
  require(steps[0] == 1 && steps[layout.channelAxis()] == 1, name, " must be 1 for the batch and the channels, got ",
          steps);
  return steps[axis];
}

}  // namespace

ImageLayout::ImageLayout(const Attributes& attrs, int spatialRank) : spatialRank_(spatialRank) {
  const std::string_view format = attrs.text("data_format", "NHWC");
  isChannelsFirst_ = format == "NCHW" || format == "NCDHW";
  requireSupported(isChannelsFirst_ || format == "NHWC" || format == "NDHWC", "data_format ", format,
                   " is not supported");
}

WindowAxis slideWindow(const Attributes& attrs, int tensorAxis, int64_t input, int64_t kernel, int64_t stride,
                       int64_t dilation) {
  require(kernel > 0 && stride > 0 && dilation > 0, "a window needs a positive size, stride and dilation, got ", kernel,
          ", ", stride, " and ", dilation);
  const auto requireInLimit = [](int64_t size) {
    if (size > kLargestExtent)
      fail(ErrorCode::kLimit, "a window or its input spans more than ", kLargestExtent, " elements");
  };
  for (const int64_t size : {input, kernel, stride, dilation}) requireInLimit(size);
  const int64_t extent = (kernel - 1) * dilation + 1;

  int64_t before = 0;
  int64_t after = 0;
  const std::string_view padding = attrs.text("padding");
  if (padding == "SAME") {
    const int64_t output = (input + stride - 1) / stride;
    const int64_t total = std::max<int64_t>(0, (output - 1) * stride + extent - input);
    before = total / 2;
    after = total - before;
  } else if (padding == "EXPLICIT") {
    const std::vector<int64_t>& paddings = attrs.integers("explicit_paddings");
    require(paddings.size() >= 2 * tensorAxis + 2 && paddings[0] == 0 && paddings[1] == 0 &&
                std::ranges::min(paddings) >= 0,
            "explicit_paddings needs two sizes per axis, none negative and 0 for the batch, got ", paddings);
    before = paddings[2 * tensorAxis];
    after = paddings[2 * tensorAxis + 1];
  } else {
    requireSupported(padding == "VALID", "padding ", padding, " is not supported");
  }
  for (const int64_t size : {extent, before, after}) requireInLimit(size);
  requireInLimit(input + before + after);

  // The division rounds towards zero as TensorFlow's does, so a window that is a little too large gives no output.
  const int64_t output = (input + before + after - extent + stride) / stride;
  require(output >= 0, "a window of ", extent, " does not fit in an input of ", input);
  // Kernels multiply these by the size of a pixel, even where no second output or tap makes them matter.
  stride = std::min(stride, input + before + after + extent);
  if (kernel == 1) dilation = 1;
  return {static_cast<int>(input),    static_cast<int>(output), static_cast<int>(kernel), static_cast<int>(stride),
          static_cast<int>(dilation), static_cast<int>(before), static_cast<int>(after)};
}

WindowAxis convolutionAxis(const Attributes& attrs, const ImageLayout& layout, const Shape& image, int spatialIndex,
                           int64_t kernel) {
  require(image.rank() == layout.rank(), "the input must have rank ", layout.rank(), ", got shape ", image);
  const int axis = layout.spatialAxis(spatialIndex);
  const int64_t dilation = attrs.integers("dilations").empty() ? 1 : stepAlong(attrs, "dilations", layout, axis);
  return slideWindow(attrs, axis, image[axis], kernel, stepAlong(attrs, "strides", layout, axis), dilation);
}

}  // namespace sigrun::ops
