// The hash functions whose values TensorFlow guarantees.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace sigrun::ops {

/// FarmHash's Fingerprint64.
uint64_t fingerprint(std::string_view bytes);

/// The fingerprint of a sequence, from that of its start and that of its last element.
uint64_t combineFingerprints(uint64_t start, uint64_t last);

/// SipHash-2-4.
class KeyedHash {
 public:
  /// Fails unless the key is two numbers.
  explicit KeyedHash(std::span<const int64_t> key);
  uint64_t operator()(std::string_view bytes) const;

 private:
  unsigned long long key_[2];
};

}  // namespace sigrun::ops
