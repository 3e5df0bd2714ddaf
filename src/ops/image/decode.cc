// The ops that decode image files. As in TensorFlow, the content decides the format, whichever op is given it.
#include "ops/image/image_formats.h"
#include "ops/image/tables.h"

namespace sigrun::ops {
namespace {

enum class Format { kJpeg, kPng, kGif, kBmp };

std::string_view fileOf(const RunContext& op) {
  require(op.input(0).rank() == 0, "the contents must be a scalar, got shape ", op.input(0).shape());
  return op.input(0).item<std::string>();
}

Format formatOf(std::string_view file) {
  if (file.starts_with("\xFF\xD8\xFF")) return Format::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1A\n")) return Format::kPng;
  if (file.starts_with("GIF8")) return Format::kGif;
  requireSupported(!(file.starts_with("RIFF") && file.find("WEBP") == 8), "WebP images are not supported");
  require(file.starts_with("BM"), "the ", file.size(), " bytes are not a JPEG, PNG, GIF or BMP image");
  return Format::kBmp;
}

JpegOptions jpegOptions(const Attributes& attrs, int channels) {
  const int64_t ratio = attrs.integer("ratio", 1);
  require(ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8, "ratio must be 1, 2, 4 or 8, got ", ratio);
  const std::string_view method = attrs.text("dct_method", "");
  require(method.empty() || method == "INTEGER_FAST" || method == "INTEGER_ACCURATE", "unknown dct_method ", method);
  return {.channels = channels,
          .ratio = static_cast<int>(ratio),
          .interpolatesChroma = attrs.flag("fancy_upscaling", true),
          .hasAccurateDct = method == "INTEGER_ACCURATE",
          .recoversTruncated = attrs.flag("try_recover_truncated"),
          .acceptableFraction = attrs.number("acceptable_fraction", 1)};
}

int channelsOf(const Attributes& attrs) {
  const int64_t channels = attrs.integer("channels", 0);
  require(channels >= 0 && channels <= 4 && channels != 2, "channels must be 0, 1, 3 or 4, got ", channels);
  return static_cast<int>(channels);
}

template <typename From, typename To, typename Convert>
Tensor convertSamples(const Tensor& image, Convert convert) {
  Tensor converted(kDataTypeOf<To>, image.shape());
  To* to = converted.mutableData<To>();
  for (const From sample : image.values<From>()) *to++ = convert(sample);
  return converted;
}

/// TensorFlow widens a PNG's 255 to 65535, and that of the other formats to 65280.
Tensor withSampleType(Tensor image, DataType dtype, Format format) {
  if (image.dtype() == DataType::kUint8 && dtype != DataType::kUint8) {
    const int factor = format == Format::kPng ? 257 : 256;
    image = convertSamples<uint8_t, uint16_t>(image, [&](int sample) { return sample * factor; });
  }
  if (image.dtype() == dtype) return image;
  if (dtype == DataType::kUint8)
    return convertSamples<uint16_t, uint8_t>(image, [](int sample) { return sample >> 8; });
  if (dtype != DataType::kFloat) failUnsupportedType(dtype);
  const float scale = format == Format::kPng ? 1.0f / 65535 : 1.0f / 65280;
  return convertSamples<uint16_t, float>(image, [&](float sample) { return sample * scale; });
}

/// A GIF gives [frames, height, width, 3], and the other formats [height, width, channels].
Tensor decodeAnyFormat(const RunContext& op, int channels, bool isFirstFrameEnough = false) {
  const std::string_view file = fileOf(op);
  const Format format = formatOf(file);
  Tensor image;
  switch (format) {
    case Format::kJpeg: image = decodeJpeg(file, jpegOptions(op.attrs(), channels)); break;
    case Format::kPng: image = decodePng(file, channels); break;
    case Format::kGif:
      require(channels == 0 || channels == 3, "a GIF cannot be decoded to ", channels, " channels");
      image = decodeGif(file, isFirstFrameEnough);
      break;
    case Format::kBmp:
      require(channels != 1, "a BMP cannot be decoded to 1 channel");
      image = decodeBmp(file, channels);
      break;
  }
  return withSampleType(std::move(image), op.attrs().type("dtype", DataType::kUint8), format);
}

Tensor onlyFrameOf(const Tensor& image) {
  if (image.rank() == 3) return image;
  require(image.dim(0) == 1, "the GIF has ", image.dim(0), " frames: only DecodeGif and DecodeImage read animations");
  return image.reshaped(image.shape().slice(1));
}

void refuseBmp(const RunContext& op) {
  require(formatOf(fileOf(op)) != Format::kBmp, "only DecodeBmp and DecodeImage read BMP images");
}

void decodeImage(RunContext& op) {
  const bool expands = op.attrs().flag("expand_animations", true);
  const Tensor image = decodeAnyFormat(op, channelsOf(op.attrs()), !expands);
  op.setOutput(0, expands ? image : onlyFrameOf(image));
}

void decodeStillImage(RunContext& op) {
  refuseBmp(op);
  op.setOutput(0, onlyFrameOf(decodeAnyFormat(op, channelsOf(op.attrs()))));
}

void decodeAnimation(RunContext& op) {
  refuseBmp(op);
  const Tensor image = decodeAnyFormat(op, 3);
  op.setOutput(0, image.rank() == 4 ? image : image.reshaped(Shape{1}.append(image.shape())));
}

void decodeBitmap(RunContext& op) {
  require(formatOf(fileOf(op)) == Format::kBmp, "the image is not a BMP");
  op.setOutput(0, decodeAnyFormat(op, channelsOf(op.attrs())));
}

void decodeAndCropJpeg(RunContext& op) {
  require(op.input(1).shape() == Shape{4}, "crop_window must have shape [4], got ", op.input(1).shape());
  const int32_t* window = op.input(1).data<int32_t>();
  JpegOptions options = jpegOptions(op.attrs(), channelsOf(op.attrs()));
  options.crop = {window[0], window[1], window[2], window[3]};
  require(formatOf(fileOf(op)) == Format::kJpeg, "the image is not a JPEG");
  op.setOutput(0, decodeJpeg(fileOf(op), options));
}

void extractJpegShape(RunContext& op) {
  op.setOutput(
      0, Tensor::ofIndices(op.attrs().type("output_type", DataType::kInt32), {3}, jpegShape(fileOf(op)).toVector()));
}

}  // namespace

OpTable decodeImageOps() {
  static constexpr OpDefinition kTable[] = {
      {"DecodeAndCropJpeg", decodeAndCropJpeg}, {"DecodeBmp", decodeBitmap},
      {"DecodeGif", decodeAnimation},           {"DecodeImage", decodeImage},
      {"DecodeJpeg", decodeStillImage},         {"DecodePng", decodeStillImage},
      {"ExtractJpegShape", extractJpegShape},
  };
  return kTable;
}

}  // namespace sigrun::ops
