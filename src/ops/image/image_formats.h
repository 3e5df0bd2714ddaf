// Image files to [height, width, channels] tensors, with TensorFlow's pixels. A `channels` of 0 keeps the file's own.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/deadline.h"
#include "core/error.h"
#include "core/tensor.h"

namespace sigrun::ops {

/// Pixels in a decoded image, or in all frames of an animation together. docs/limits.md lists it for users.
constexpr int64_t kDecodedPixelLimit = int64_t{1} << 27;

inline void requireWithinPixelLimit(int64_t height, int64_t width) {
  if (height * width > kDecodedPixelLimit) {
    fail(ErrorCode::kLimit, "an image of ", width, " x ", height, " is above the limit of ", kDecodedPixelLimit,
         " pixels");
  }
}

struct JpegOptions {
  struct Window {
    int64_t top, left, height, width;
  };

  /// 0, 1 or 3.
  int channels = 0;
  /// Shrinks the image by 1, 2, 4 or 8.
  int ratio = 1;
  bool interpolatesChroma = true;
  bool hasAccurateDct = false;
  /// Whether a truncated file is decoded as if its remaining blocks were empty.
  bool recoversTruncated = false;
  /// Otherwise, the share of the rows that must be there. The rest are black.
  float acceptableFraction = 1;
  std::optional<Window> crop;
};

Tensor decodeJpeg(std::string_view file, const JpegOptions& options);
/// With the file's own number of components, 4 for CMYK.
Shape jpegShape(std::string_view file);

/// uint16 if the file has 16 bits per sample, else uint8.
Tensor decodePng(std::string_view file, int channels);
Tensor decodeBmp(std::string_view file, int channels);
/// Gives [frames, height, width, 3].
Tensor decodeGif(std::string_view file, bool isFirstFrameEnough);

}  // namespace sigrun::ops
