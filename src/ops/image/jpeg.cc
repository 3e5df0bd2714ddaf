// JPEG decoding on libjpeg-turbo, the library that TensorFlow uses.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "ops/image/image_formats.h"
#include "ops/library_heap.h"

extern "C" {
#include <jerror.h>
#include <jpeglib.h>
// It needs the two above.
#include <jmemsys.h>

// The memory that libjpeg asks its host for.
void* jpeg_get_small(j_common_ptr /*codec*/, size_t size) { return sigrun::ops::LibraryHeap::allocate(size); }
void* jpeg_get_large(j_common_ptr /*codec*/, size_t size) { return sigrun::ops::LibraryHeap::allocate(size); }
void jpeg_free_small(j_common_ptr /*codec*/, void* object, size_t /*size*/) {
  sigrun::ops::LibraryHeap::release(object);
}
void jpeg_free_large(j_common_ptr /*codec*/, void* object, size_t /*size*/) {
  sigrun::ops::LibraryHeap::release(object);
}
size_t jpeg_mem_available(j_common_ptr /*codec*/, size_t /*least*/, size_t wanted, size_t /*used*/) { return wanted; }
// Never called, since all that is wanted is available.
void jpeg_open_backing_store(j_common_ptr codec, backing_store_ptr /*store*/, long /*size*/) {
  ERREXIT(codec, JERR_NO_BACKING_STORE);
}
long jpeg_mem_init(j_common_ptr /*codec*/) { return 0; }
void jpeg_mem_term(j_common_ptr /*codec*/) {}
}

namespace sigrun::ops {
namespace {

/// Each scan of a progressive file is a pass over the whole image, yet can take a few bytes. Encoders write about 10.
constexpr int kScanLimit = 500;

/// A decompressor that has read the file's header. Errors are thrown through libjpeg, whose memory the heap frees.
class JpegReader : public jpeg_decompress_struct {
 public:
  JpegReader(std::string_view file, bool recoversTruncated) : jpeg_decompress_struct() {
    // libjpeg's own error handler would add its messages and stdio to the download.
    errors_.error_exit = [](j_common_ptr codec) {
      fail(ErrorCode::kExecution, "the JPEG is corrupt or of an unsupported kind (libjpeg error ", codec->err->msg_code,
           ")");
    };
    errors_.emit_message = [](j_common_ptr /*codec*/, int /*level*/) {};
    errors_.reset_error_mgr = [](j_common_ptr /*codec*/) {};
    err = &errors_;
    jpeg_create_decompress(this);

    source_.next_input_byte = reinterpret_cast<const JOCTET*>(file.data());
    source_.bytes_in_buffer = file.size();
    source_.init_source = source_.term_source = [](j_decompress_ptr /*codec*/) {};
    source_.fill_input_buffer = recoversTruncated ? supplyEndMarker : suspend;
    source_.skip_input_data = skip;
    source_.resync_to_restart = jpeg_resync_to_restart;
    src = &source_;
    require(jpeg_read_header(this, TRUE) == JPEG_HEADER_OK, "the JPEG is truncated");
  }

  /// Reads all of a progressive file.
  void start() {
    monitor_.progress_monitor = [](j_common_ptr codec) {
      const auto& reader = *static_cast<JpegReader*>(reinterpret_cast<j_decompress_ptr>(codec));
      if (reader.input_scan_number > kScanLimit)
        fail(ErrorCode::kLimit, "a JPEG may have at most ", kScanLimit, " scans");
      checkTimeout();
    };
    progress = &monitor_;
    require(jpeg_start_decompress(this) == TRUE, "the JPEG is truncated");
  }

 private:
  static boolean suspend(j_decompress_ptr /*codec*/) { return FALSE; }

  static boolean supplyEndMarker(j_decompress_ptr codec) {
    static constexpr JOCTET kEndOfImage[] = {0xFF, JPEG_EOI};
    codec->src->next_input_byte = kEndOfImage;
    codec->src->bytes_in_buffer = sizeof(kEndOfImage);
    return TRUE;
  }

  static void skip(j_decompress_ptr codec, long count) {
    const size_t skipped = std::min<size_t>(std::max(count, 0L), codec->src->bytes_in_buffer);
    codec->src->next_input_byte += skipped;
    codec->src->bytes_in_buffer -= skipped;
  }

  LibraryHeap heap_;
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  jpeg_progress_mgr monitor_{};
};

/// Adobe's programs store the inks inverted.
void cmykToRgb(const uint8_t* cmyk, int pixels, bool isInverted, uint8_t* rgb) {
  const int flip = isInverted ? 0 : 255;
  for (int pixel = 0; pixel < pixels; ++pixel, cmyk += 4) {
    for (int channel = 0; channel < 3; ++channel) *rgb++ = (cmyk[channel] ^ flip) * (cmyk[3] ^ flip) / 255;
  }
}

}  // namespace

Tensor decodeJpeg(std::string_view file, const JpegOptions& options) {
  JpegReader reader(file, options.recoversTruncated);
  requireWithinPixelLimit(reader.image_height, reader.image_width);
  const int channels = options.channels != 0 ? options.channels : std::min(reader.num_components, 3);
  require(channels == 1 || channels == 3, "a JPEG cannot be decoded to ", channels, " channels");
  const bool isCmyk = channels == 3 && reader.out_color_space == JCS_CMYK;
  if (!isCmyk) reader.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  reader.do_fancy_upsampling = options.interpolatesChroma ? TRUE : FALSE;
  reader.scale_denom = options.ratio;
  reader.dct_method = options.hasAccurateDct ? JDCT_ISLOW : JDCT_IFAST;
  reader.start();

  const auto [top, left, height, width] =
      options.crop.value_or(JpegOptions::Window{0, 0, reader.output_height, reader.output_width});
  require(top >= 0 && left >= 0 && height > 0 && width > 0 && top + height <= reader.output_height &&
              left + width <= reader.output_width,
          "the crop window does not lie within the image of ", reader.output_width, " x ", reader.output_height);
  // libjpeg widens the window to whole blocks.
  auto decodedLeft = static_cast<JDIMENSION>(left);
  auto decodedWidth = static_cast<JDIMENSION>(width);
  jpeg_crop_scanline(&reader, &decodedLeft, &decodedWidth);

  Tensor image = Tensor::zeros(DataType::kUint8, {height, width, channels});
  const Buffer line(DataType::kUint8, int64_t{decodedWidth} * reader.output_components);
  auto* decoded = line.data<uint8_t>();
  const uint8_t* wanted = decoded + (left - decodedLeft) * reader.output_components;
  // The rows above the window are decoded too: jpeg_skip_scanlines() does not notice where a truncated file ends.
  for (int64_t row = -top; row < height && jpeg_read_scanlines(&reader, &decoded, 1) == 1; ++row) {
    if (row < 0) continue;
    uint8_t* to = image.mutableData<uint8_t>() + row * width * channels;
    if (isCmyk) {
      cmykToRgb(wanted, static_cast<int>(width), reader.saw_Adobe_marker == TRUE, to);
    } else {
      std::memcpy(to, wanted, width * channels);
    }
  }
  const int64_t rowsRead = std::max<int64_t>(reader.output_scanline - top, 0);
  require(static_cast<float>(rowsRead) >= std::min(options.acceptableFraction, 1.0f) * static_cast<float>(height),
          "the JPEG is truncated: it ends after ", rowsRead, " of ", height, " rows");
  return image;
}

Shape jpegShape(std::string_view file) {
  const JpegReader reader(file, false);
  return {reader.image_height, reader.image_width, reader.num_components};
}

}  // namespace sigrun::ops
