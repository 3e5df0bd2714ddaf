// The Philox4x32-10 generator (Salmon et al., 2011), drawn on in TensorFlow's order, so that a seed gives its numbers.
#pragma once

#include <array>
#include <cstdint>

namespace sigrun::ops {

/// A stream of 32-bit words, four for each value of a 128-bit counter.
class Philox {
 public:
  Philox(uint64_t key, uint64_t counterLow, uint64_t counterHigh)
      : key_(key), counterLow_(counterLow), counterHigh_(counterHigh) {}

  uint64_t key() const { return key_; }
  uint64_t counterLow() const { return counterLow_; }
  uint64_t counterHigh() const { return counterHigh_; }

  /// Advances the counter, and drops what is left of the last four words.
  void skip(uint64_t counts) {
    counterLow_ += counts;
    if (counterLow_ < counts) ++counterHigh_;
    used_ = 4;
  }

  uint32_t next32() {
    if (used_ == 4) refill();
    return words_[used_++];
  }

  /// The first word is the low half.
  uint64_t next64() {
    const uint64_t low = next32();
    return low | uint64_t{next32()} << 32;
  }

 private:
  void refill() {
    const auto low = [](uint64_t pair) { return static_cast<uint32_t>(pair); };
    const auto high = [](uint64_t pair) { return static_cast<uint32_t>(pair >> 32); };
    std::array<uint32_t, 4> words = {low(counterLow_), high(counterLow_), low(counterHigh_), high(counterHigh_)};
    uint32_t key0 = low(key_);
    uint32_t key1 = high(key_);
    for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
      const uint64_t product0 = uint64_t{0xD2511F53} * words[0];
      const uint64_t product1 = uint64_t{0xCD9E8D57} * words[2];
      words = {high(product1) ^ words[1] ^ key0, low(product1), high(product0) ^ words[3] ^ key1, low(product0)};
    }
    skip(1);
    words_ = words;
    used_ = 0;
  }

  uint64_t key_;
  uint64_t counterLow_;
  uint64_t counterHigh_;
  std::array<uint32_t, 4> words_{};
  int used_ = 4;
};

}  // namespace sigrun::ops
