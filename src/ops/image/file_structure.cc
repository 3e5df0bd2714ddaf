#include "ops/image/file_structure.h"

#include <array>
#include <cstring>

#include "core/error.h"

namespace sigrun::ops {
namespace {

struct PngChunk {
  std::string_view typeAndContents;
  uint32_t checksum;
};

/// Visits the whole chunks in order, until `visit` returns false.
template <typename Visit>
void visitPngChunks(std::string_view file, Visit visit) {
  constexpr size_t kSignatureSize = 8;
  // Length, type and checksum.
  constexpr size_t kFrameSize = 12;
  for (file = file.substr(kSignatureSize); file.size() >= kFrameSize && bigEndian(file) <= file.size() - kFrameSize;) {
    const size_t length = bigEndian(file);
    if (!visit(PngChunk{file.substr(4, 4 + length), bigEndian(file.substr(8 + length))})) return;
    file.remove_prefix(kFrameSize + length);
  }
}

uint32_t crc32(std::string_view bytes) {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  // Filled at run time, since a table of checksums does not compress in the download.
  static std::array<uint32_t, 256> table;
  for (uint32_t byte = 1; table.back() == 0; ++byte) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder % 2 * kPolynomial);
    table[byte] = remainder;
  }
  uint32_t checksum = UINT32_MAX;
  for (const uint8_t byte : bytes) checksum = table[(checksum ^ byte) & 0xFF] ^ checksum >> 8;
  return ~checksum;
}

}  // namespace

uint32_t littleEndian(std::string_view bytes) {
  uint32_t value = 0;
  if (bytes.size() >= sizeof(value)) std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

uint32_t bigEndian(std::string_view bytes) { return __builtin_bswap32(littleEndian(bytes)); }

std::string_view pngChunk(std::string_view file, std::string_view type) {
  std::string_view contents;
  visitPngChunks(file, [&](const PngChunk& chunk) {
    if (!chunk.typeAndContents.starts_with(type)) return true;
    contents = chunk.typeAndContents.substr(type.size());
    return false;
  });
  return contents;
}

void verifyPngChecksums(std::string_view file) {
  visitPngChunks(file, [](const PngChunk& chunk) {
    const bool isCritical = chunk.typeAndContents[0] < 'a';
    require(!isCritical || crc32(chunk.typeAndContents) == chunk.checksum,
            "the image is truncated or corrupt: a checksum does not match");
    return !chunk.typeAndContents.starts_with("IEND");
  });
}

}  // namespace sigrun::ops
