#include "ops/text/hashing.h"

#include <farmhash.h>
#include <highwayhash/sip_hash.h>

#include <cstring>

#include "ops/text/ngrams.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"

namespace sigrun::ops {
namespace {

constexpr uint64_t kMurmurMultiplier = 0xC6A4A7935BD1E995;

uint64_t shiftMix(uint64_t value) { return value ^ (value >> 47); }

uint64_t murmurStep(uint64_t state, uint64_t word) {
  return (state ^ (shiftMix(word * kMurmurMultiplier) * kMurmurMultiplier)) * kMurmurMultiplier;
}

uint64_t murmurFinish(uint64_t state) { return shiftMix(shiftMix(state) * kMurmurMultiplier); }

/// MurmurHash64A with TensorFlow's seed.
uint64_t murmurHash(std::string_view bytes) {
  uint64_t state = 0xDECAFCAFFE ^ (bytes.size() * kMurmurMultiplier);
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    state = murmurStep(state, word);
  }
  for (size_t index = 0; index < bytes.size(); ++index)
    state ^= uint64_t{static_cast<uint8_t>(bytes[index])} << 8 * index;
  return murmurFinish(bytes.empty() ? state : state * kMurmurMultiplier);
}

uint64_t bucketCount(const Attributes& attrs) {
  const int64_t count = attrs.integer("num_buckets");
  requireValidModel(count > 0, "num_buckets must be positive, got ", count);
  return count;
}

void hashToBuckets(RunContext& op, FunctionRef<uint64_t(std::string_view)> hash) {
  const uint64_t buckets = bucketCount(op.attrs());
  Tensor output = op.allocateOutput(0, DataType::kInt64, op.input(0).shape());
  int64_t* bucket = output.mutableData<int64_t>();
  for (const std::string& text : op.input(0).values<std::string>()) *bucket++ = hash(text) % buckets;
}

void hashBucket(RunContext& op) {
  hashToBuckets(op, [](std::string_view text) { return murmurHash(text); });
}

void hashBucketFast(RunContext& op) {
  hashToBuckets(op, [](std::string_view text) { return fingerprint(text); });
}

/// StringNGrams and then StringToHashBucketFast, without making the strings.
void hashedNGrams(RunContext& op) {
  const uint64_t buckets = bucketCount(op.attrs());
  const NGrams ngrams(op);
  Tensor output = op.allocateOutput(0, DataType::kInt64, {ngrams.count()});
  int64_t* bucket = output.mutableData<int64_t>();
  ngrams.forEach([&](std::string_view ngram) { *bucket++ = fingerprint(ngram) % buckets; });
  op.setOutput(1, ngrams.rowSplits());
}

void hashBucketStrong(RunContext& op) { hashToBuckets(op, KeyedHash(op.attrs().integers("key"))); }

Tensor fingerprintStrings(const Tensor& strings) {
  Tensor hashes(DataType::kUint64, strings.shape());
  uint64_t* hash = hashes.mutableData<uint64_t>();
  for (const std::string& text : strings.values<std::string>()) *hash++ = fingerprint(text);
  return hashes;
}

void fingerprintRows(RunContext& op) {
  const Tensor& input = op.input(0);
  const std::string& method = scalarString(op.input(1), "method");
  require(method == "farmhash64", "method must be \"farmhash64\", got ", quoted(method));
  const DataType saved = op.attrs().savedType("T", input.dtype());
  requireSupported(saved == computedType(saved) && !isHandle(input.dtype()), "dtype ", saved,
                   " has no fingerprint here");
  const int64_t rows = input.dim(0);
  Tensor output = op.allocateOutput(0, DataType::kUint8, {rows, sizeof(uint64_t)});
  if (rows == 0) return;

  // A row of several strings is hashed as their fingerprints; a single string is not hashed again.
  const bool isText = input.dtype() == DataType::kString;
  const Tensor plain = isText ? fingerprintStrings(input) : input;
  const size_t rowBytes = plain.byteSize() / rows;
  const auto* bytes = reinterpret_cast<const char*>(plain.bytes());
  for (int64_t row = 0; row < rows; ++row) {
    const uint64_t hash =
        isText && input.size() == rows ? plain.data<uint64_t>()[row] : fingerprint({bytes + row * rowBytes, rowBytes});
    std::memcpy(output.mutableBytes() + row * sizeof hash, &hash, sizeof hash);
  }
}

}  // namespace

uint64_t fingerprint(std::string_view bytes) { return farmhash::Fingerprint64(bytes.data(), bytes.size()); }

uint64_t combineFingerprints(uint64_t start, uint64_t last) {
  return murmurFinish(murmurStep(start ^ kMurmurMultiplier, last));
}

KeyedHash::KeyedHash(std::span<const int64_t> key) {
  require(key.size() == 2, "the key must be two numbers, got ", key.size());
  key_[0] = key[0];
  key_[1] = key[1];
}

uint64_t KeyedHash::operator()(std::string_view bytes) const {
  return highwayhash::SipHash(key_, bytes.data(), bytes.size());
}

OpTable hashOps() {
  static constexpr OpDefinition kTable[] = {
      {"StringToHashBucket", hashBucket},
      {"StringToHashBucketFast", hashBucketFast},
      {"StringToHashBucketStrong", hashBucketStrong},
      {"_HashedNGrams", hashedNGrams},
      {"Fingerprint", fingerprintRows},
  };
  return kTable;
}

}  // namespace sigrun::ops
