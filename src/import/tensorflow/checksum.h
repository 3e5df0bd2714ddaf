// The CRC-32C checksums of checkpoints.
#pragma once

#include <cstdint>
#include <string_view>

namespace sigrun::tensorflow {

/// The checksum of the bytes that gave `previous`, followed by `bytes`.
uint32_t crc32c(std::string_view bytes, uint32_t previous = 0);

/// Files store checksums in this form.
uint32_t maskChecksum(uint32_t checksum);

bool matchesStoredChecksum(uint32_t checksum, uint32_t stored);

}  // namespace sigrun::tensorflow
