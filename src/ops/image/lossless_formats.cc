// PNG, BMP and GIF decoding on stb_image. The conversions of channels are ours, since TensorFlow's differ from its.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "core/dispatch.h"
#include "ops/image/file_structure.h"
#include "ops/image/image_formats.h"
#include "ops/library_heap.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_THREAD_LOCALS
#define STBI_MALLOC sigrun::ops::LibraryHeap::allocate
#define STBI_REALLOC_SIZED sigrun::ops::LibraryHeap::resize
#define STBI_FREE sigrun::ops::LibraryHeap::release
#include <stb_image.h>

namespace sigrun::ops {
namespace {

const stbi_uc* bytesOf(std::string_view file) { return reinterpret_cast<const stbi_uc*>(file.data()); }

void requireDecoded(bool isDecoded) {
  const char* reason = stbi_failure_reason();
  require(isDecoded, "the image is truncated or corrupt: ", reason != nullptr ? reason : "");
}

/// [height, width, channels], from the header alone.
Shape checkedShapeOf(std::string_view file) {
  int width = 0, height = 0, channels = 0;
  requireDecoded(stbi_info_from_memory(bytesOf(file), static_cast<int>(file.size()), &width, &height, &channels) != 0);
  // A BMP whose rows run from the top down has a negative height.
  const Shape shape{std::abs(int64_t{height}), std::abs(int64_t{width}), channels};
  requireWithinPixelLimit(shape[0], shape[1]);
  require(shape.elementCount() != 0, "the image has no pixels");
  return shape;
}

/// The pixels with the file's own channels, in the decoder's heap.
Tensor loadPixels(std::string_view file, DataType dtype) {
  int width = 0, height = 0, channels = 0;
  const int size = static_cast<int>(file.size());
  void* pixels = dtype == DataType::kUint16
                     ? static_cast<void*>(stbi_load_16_from_memory(bytesOf(file), size, &width, &height, &channels, 0))
                     : stbi_load_from_memory(bytesOf(file), size, &width, &height, &channels, 0);
  requireDecoded(pixels != nullptr);
  return Tensor::borrowing(TensorType(dtype, {height, width, channels}), pixels);
}

/// Colour to grey as libpng has it: Rec. 601's weights in 15 bits, applied to linear light if the gamma is known.
class GreyConversion {
 public:
  GreyConversion(uint32_t white, double gamma) : white_(white) {
    if (std::abs(gamma - 1) <= 0.05) return;
    for (uint32_t level = 0; level <= white; ++level) {
      toLinear_.push_back(std::lround(white * std::pow(double(level) / white, 1 / gamma)));
      fromLinear_.push_back(std::lround(white * std::pow(double(level) / white, gamma)));
    }
  }

  uint32_t operator()(uint32_t red, uint32_t green, uint32_t blue) const {
    if (red == green && red == blue) return red;
    if (toLinear_.empty()) return mix(red, green, blue, white_ > UINT8_MAX);
    return fromLinear_[mix(toLinear_[red], toLinear_[green], toLinear_[blue], true)];
  }

 private:
  static uint32_t mix(uint32_t red, uint32_t green, uint32_t blue, bool rounds) {
    return (9797 * red + 19234 * green + 3737 * blue + (rounds ? 1 << 14 : 0)) >> 15;
  }

  uint32_t white_;
  std::vector<int32_t> toLinear_;
  std::vector<int32_t> fromLinear_;
};

/// Copies among grey, grey and alpha, RGB and RGBA. An alpha channel that is added holds `opaque`.
Tensor withChannels(const Tensor& pixels, int channels, uint32_t opaque, double gamma = 1) {
  const int stored = static_cast<int>(pixels.dim(2));
  if (channels == stored) return pixels.clone();
  Tensor converted(pixels.dtype(), Shape(pixels.shape()).set(2, channels));
  const GreyConversion grey(pixels.dtype() == DataType::kUint8 ? UINT8_MAX : UINT16_MAX, channels < 3 ? gamma : 1);
  const int green = stored < 3 ? 0 : 1;
  const int blue = 2 * green;
  dispatch(Types<uint8_t, uint16_t>(), pixels.dtype(), [&]<typename T>() {
    const T* from = pixels.data<T>();
    T* to = converted.mutableData<T>();
    for (const T* end = to + converted.size(); to != end; from += stored) {
      if (channels < 3) {
        *to++ = grey(from[0], from[green], from[blue]);
      } else {
        for (const int channel : {0, green, blue}) *to++ = from[channel];
      }
      if (channels % 2 == 0) *to++ = stored % 2 == 0 ? from[stored - 1] : opaque;
    }
  });
  return converted;
}

double pngGamma(std::string_view file) {
  if (!pngChunk(file, "sRGB").empty()) return 0.45455;
  const uint32_t stored = bigEndian(pngChunk(file, "gAMA"));
  return stored != 0 ? stored / 1e5 : 1;
}

}  // namespace

Tensor decodePng(std::string_view file, int channels) {
  const LibraryHeap heap;
  checkedShapeOf(file);
  verifyPngChecksums(file);
  const std::string_view header = pngChunk(file, "IHDR");
  require(header.size() == 13, "the image is truncated or corrupt: it has no header");
  const int bitDepth = header[8];
  const int colourType = header[9];
  constexpr int kGrey = 0, kRgb = 2;

  const Tensor pixels = loadPixels(file, bitDepth == 16 ? DataType::kUint16 : DataType::kUint8);
  // A transparent colour becomes alpha only on request, unless it is in a palette.
  if (channels == 0)
    channels = colourType == kGrey || colourType == kRgb ? colourType + 1 : static_cast<int>(pixels.dim(2));
  return withChannels(pixels, channels, (1 << bitDepth) - 1, pngGamma(file));
}

Tensor decodeBmp(std::string_view file, int channels) {
  const LibraryHeap heap;
  const Shape shape = checkedShapeOf(file);
  constexpr size_t kHeaderSize = 32;
  require(file.size() >= kHeaderSize, "the BMP is truncated");
  const int bits = static_cast<uint16_t>(littleEndian(file.substr(28)));
  require(bits == 8 || bits == 24 || bits == 32, "a BMP must have 8, 24 or 32 bits per pixel, got ", bits);
  // stb_image would make up the missing rows.
  const int64_t rowSize = (shape[1] * bits + 31) / 32 * 4;
  require(littleEndian(file.substr(10)) + rowSize * shape[0] <= file.size(), "the BMP is truncated");
  return withChannels(loadPixels(file, DataType::kUint8), channels != 0 ? channels : bits / 8, UINT8_MAX);
}

// stb_image's public function for animations reads out of bounds, so this drives its decoder frame by frame.
Tensor decodeGif(std::string_view file, bool isFirstFrameEnough) {
  const LibraryHeap heap;
  const Shape shape = checkedShapeOf(file);
  stbi__context source;
  stbi__start_mem(&source, bytesOf(file), static_cast<int>(file.size()));
  const auto gif = std::make_unique<stbi__gif>();
  const void* const endOfFile = &source;

  std::vector<Tensor> frames;
  while (frames.empty() || !isFirstFrameEnough) {
    checkTimeout();
    stbi_uc* rgba = stbi__gif_load_next(&source, gif.get(), nullptr, 4, nullptr);
    requireDecoded(rgba != nullptr);
    if (rgba == endOfFile) break;
    requireWithinPixelLimit(shape[0] * (frames.size() + 1), shape[1]);
    // TensorFlow draws each frame over the one before, starting from black: it has no background and no disposal.
    constexpr int kDisposalBits = 0x1C;
    gif->eflags &= ~kDisposalBits;
    for (int pixel = 0; frames.empty() && pixel < gif->w * gif->h; ++pixel) {
      if (gif->history[pixel] == 0) std::memset(rgba + 4 * pixel, 0, 4);
    }
    frames.push_back(withChannels(Tensor::borrowing(TensorType(DataType::kUint8, shape), rgba), 3, 0));
  }
  require(!frames.empty(), "the GIF has no frames");

  Tensor animation(DataType::kUint8, {static_cast<int64_t>(frames.size()), shape[0], shape[1], 3});
  for (int64_t offset = 0; const Tensor& frame : frames) {
    copyElements(frame, 0, animation, offset, frame.size());
    offset += frame.size();
  }
  return animation;
}

}  // namespace sigrun::ops
