// WebAssembly has no CRC or carry-less multiply instruction, and tables are too slow for the weights of a whole model.
// So a long message is first shortened to one with the same checksum, by XOR alone.
//
// x^209 + x^144 + x^54 + x^39 + x^14 + 1 is a multiple of the CRC-32C polynomial, and so is its 128th power, which has
// the same terms with exponents 128 times as large. Adding a multiple leaves the remainder as it is: a block of 128
// bits can be zeroed if it is added to the blocks 65, 155, 170, 195 and 209 places on.
#include "import/tensorflow/checksum.h"

#include <util/crc32c.h>
#include <wasm_simd128.h>

#include <algorithm>
#include <array>

namespace sigrun::tensorflow {
namespace {

constexpr size_t kReach = 209;
constexpr size_t kBatch = 512;

/// What the zeroed blocks before `block` add to it.
v128_t carriedInto(const v128_t* block) {
  return block[-65] ^ block[-155] ^ block[-170] ^ block[-195] ^ *(block - kReach);
}

/// Not inlined, so that the engine can swap in its optimised code between batches.
[[gnu::noinline]] void foldBatch(const char* bytes, size_t count, v128_t* folded) {
  for (size_t index = 0; index < count; ++index) {
    folded[index] = wasm_v128_load(bytes + index * sizeof(v128_t)) ^ carriedInto(folded + index);
  }
}

}  // namespace

uint32_t crc32c(std::string_view bytes, uint32_t previous) {
  if (bytes.size() < 2 * kReach * sizeof(v128_t)) return leveldb::crc32c::Extend(previous, bytes.data(), bytes.size());

  // The last kReach blocks that were zeroed, as they were then, and room for a batch.
  std::array<v128_t, kReach + kBatch> window{};
  v128_t* const batch = window.data() + kReach;
  const auto fold = [&](const void* blocks, size_t count) {
    foldBatch(static_cast<const char*>(blocks), count, batch);
    std::copy_n(window.data() + count, kReach, window.data());
    bytes.remove_prefix(count * sizeof(v128_t));
  };
  // A CRC's state is the same as an XOR into the next four bytes. After it, zeroed blocks leave the state at zero.
  const v128_t first = wasm_v128_load(bytes.data()) ^ wasm_u32x4_make(~previous, 0, 0, 0);
  fold(&first, 1);
  while (const size_t count = std::min(bytes.size() / sizeof(v128_t) - kReach, kBatch)) fold(bytes.data(), count);

  std::fill_n(batch, kReach, v128_t{});
  v128_t* const remainder = batch + kReach;
  for (size_t index = 0; index < kReach; ++index) {
    remainder[index] = wasm_v128_load(bytes.data() + index * sizeof(v128_t)) ^ carriedInto(batch + index);
  }
  bytes.remove_prefix(kReach * sizeof(v128_t));
  const uint32_t checksum = leveldb::crc32c::Extend(~0U, reinterpret_cast<char*>(remainder), kReach * sizeof(v128_t));
  return leveldb::crc32c::Extend(checksum, bytes.data(), bytes.size());
}

uint32_t maskChecksum(uint32_t checksum) { return leveldb::crc32c::Mask(checksum); }

bool matchesStoredChecksum(uint32_t checksum, uint32_t stored) { return maskChecksum(checksum) == stored; }

}  // namespace sigrun::tensorflow
