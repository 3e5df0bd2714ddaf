// The parts of image files that we read ourselves.
#pragma once

#include <cstdint>
#include <string_view>

namespace sigrun::ops {

/// The first four bytes as a number, or 0 if there are fewer.
uint32_t littleEndian(std::string_view bytes);
uint32_t bigEndian(std::string_view bytes);

/// The contents of a PNG's first chunk of this type. Empty if there is none.
std::string_view pngChunk(std::string_view file, std::string_view type);

/// Fails if a chunk that the pixels depend on is damaged. As in libpng, the others may be.
void verifyPngChecksums(std::string_view file);

}  // namespace sigrun::ops
