#include "import/tensorflow/checksum.h"

#include <catch2/catch_test_macros.hpp>
#include <string>

#include "support/random.h"

namespace sigrun::testing {
namespace {

uint32_t bitByBit(std::string_view bytes, uint32_t previous) {
  uint32_t state = ~previous;
  for (const unsigned char byte : bytes) {
    state ^= byte;
    for (int bit = 0; bit < 8; ++bit) state = state >> 1 ^ (state & 1) * 0x82F63B78;
  }
  return ~state;
}

}  // namespace

TEST_CASE("CRC-32C matches the plain loop at any length, alignment and starting value", "[import]") {
  CHECK(tensorflow::crc32c("123456789") == 0xE3069283);
  Random random(1);
  std::string bytes(40'000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.integer(0, 255));
  for (int trial = 0; trial < 100; ++trial) {
    // Folding starts at 6688 bytes, and takes a second batch past 11552.
    const int size = random.pick({20, 6688, 11'552, random.integer(20, 39'000)}) + random.integer(-20, 20);
    const std::string_view message = std::string_view(bytes).substr(random.integer(0, 16), size);
    const uint32_t previous = random.flag() ? 0 : random.integer(0, 1 << 23) * 511U;
    CAPTURE(size, previous);
    REQUIRE(tensorflow::crc32c(message, previous) == bitByBit(message, previous));
  }
}

}  // namespace sigrun::testing
