#include "ops/array/ordering.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <string_view>
#include <utility>

#include "core/clock.h"
#include "core/dispatch.h"
#include "ops/array/operands.h"

namespace sigrun::ops {
namespace {

constexpr int64_t kNanKey = INT64_MAX;

int64_t keyOf(double value) {
  if (std::isnan(value)) return kNanKey;
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

void rankStrings(const Tensor& tensor, int64_t* ranks) {
  const std::string* strings = tensor.data<std::string>();
  const Tensor order = stableOrder(tensor.size(), [&](int32_t a, int32_t b) { return strings[a].compare(strings[b]); });
  int32_t previous = -1;
  for (const int32_t index : order.values<int32_t>()) {
    ranks[index] = previous < 0 ? 0 : ranks[previous] + (strings[index] != strings[previous] ? 1 : 0);
    previous = index;
  }
}

/// Numbers distinct keys with an open-addressed table, which grows with them and so stays in cache if they are few.
class KeyNumbering {
 public:
  explicit KeyNumbering(int64_t rows) : keys_(DataType::kInt64, {rows}) { resize(6); }

  int32_t count() const { return count_; }

  /// The number of an equal key for which `isSame(number)` holds, else a new one.
  template <typename IsSame>
  int32_t find(int64_t key, IsSame isSame) {
    int64_t* keys = keys_.mutableData<int64_t>();
    int32_t* slots = slots_.mutableData<int32_t>();
    uint32_t slot = homeOf(key);
    for (; slots[slot] >= 0; slot = (slot + 1) & mask_) {
      if (keys[slots[slot]] == key && isSame(slots[slot])) return slots[slot];
    }
    slots[slot] = count_;
    keys[count_++] = key;
    if (count_ > mask_ / 2) resize(bits_ + 2);
    return count_ - 1;
  }

  /// A number that no key finds.
  int32_t skip() { return count_++; }

  /// Spreads a key over all bits, differently in each table, so that no input can be made to collide.
  uint64_t scramble(uint64_t key) const {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    key = (key ^ salt_) * kGoldenRatio;
    return (key ^ (key >> 32)) * kGoldenRatio;
  }

 private:
  uint32_t homeOf(int64_t key) const { return static_cast<uint32_t>(scramble(key) >> (64 - bits_)); }

  void resize(int bits) {
    const Tensor old = std::exchange(slots_, filled({int64_t{1} << bits}, Tensor::scalar<int32_t>(-1)));
    bits_ = bits;
    mask_ = slots_.size() - 1;
    if (!old.hasElements()) return;
    int32_t* slots = slots_.mutableData<int32_t>();
    for (const int32_t number : old.values<int32_t>()) {
      if (number < 0) continue;
      uint32_t slot = homeOf(keys_.data<int64_t>()[number]);
      while (slots[slot] >= 0) slot = (slot + 1) & mask_;
      slots[slot] = number;
    }
  }

  uint64_t salt_ = std::bit_cast<uint64_t>(nowMs());
  Tensor keys_;
  Tensor slots_;
  int bits_ = 0;
  uint32_t mask_ = 0;
  int32_t count_ = 0;
};

Tensor hashStrings(const Tensor& tensor) {
  Tensor hashes(DataType::kInt64, tensor.shape());
  std::ranges::transform(tensor.values<std::string>(), hashes.mutableData<int64_t>(), std::hash<std::string_view>());
  return hashes;
}

}  // namespace

Tensor sortKeys(const Tensor& tensor) {
  const DataType dtype = tensor.dtype();
  if (!isFloating(dtype) && dtype != DataType::kString && dtype != DataType::kUint64) {
    return convertedTo(DataType::kInt64, tensor);
  }
  Tensor keys(DataType::kInt64, tensor.shape());
  int64_t* key = keys.mutableData<int64_t>();
  if (dtype == DataType::kString) {
    rankStrings(tensor, key);
  } else if (dtype == DataType::kUint64) {
    for (const uint64_t value : tensor.values<uint64_t>()) *key++ = static_cast<int64_t>(value) ^ INT64_MIN;
  } else {
    dispatch(kFloatTypes, dtype, [&]<typename T>() {
      for (const T value : tensor.values<T>()) *key++ = keyOf(value);
    });
  }
  return keys;
}

Tensor stableOrder(int64_t count, FunctionRef<int(int32_t, int32_t)> compare) {
  Tensor order(DataType::kInt32, {count});
  const std::span<int32_t> indices = order.mutableValues<int32_t>();
  std::iota(indices.begin(), indices.end(), 0);
  const auto isBefore = [&](int32_t a, int32_t b) {
    const int sign = compare(a, b);
    return sign != 0 ? sign < 0 : a < b;
  };
  if (!std::ranges::is_sorted(indices, isBefore)) std::ranges::sort(indices, isBefore);
  return order;
}

Groups groupEqualRows(const Tensor& tensor) {
  const auto rows = static_cast<int32_t>(tensor.dim(0));
  const size_t width = rows == 0 ? 0 : tensor.size() / rows;
  const std::string* strings = tensor.dtype() == DataType::kString ? tensor.data<std::string>() : nullptr;
  const Tensor keyTensor = strings != nullptr ? hashStrings(tensor) : sortKeys(tensor);
  const int64_t* keys = keyTensor.data<int64_t>();
  const bool mayBeNan = isFloating(tensor.dtype());

  Groups groups{Tensor(DataType::kInt32, {rows}), Tensor(DataType::kInt32, {rows})};
  int32_t* groupOf = groups.groupOfRow.mutableData<int32_t>();
  int32_t* firstOf = groups.firstRowOfGroup.mutableData<int32_t>();
  KeyNumbering numbering(rows);
  for (int32_t row = 0; row < rows; ++row) {
    const size_t start = row * width;
    uint64_t key = 0;
    bool hasNan = false;
    for (size_t i = 0; i < width; ++i) {
      key = (i == 0 ? 0 : numbering.scramble(key)) ^ keys[start + i];
      hasNan |= mayBeNan && keys[start + i] == kNanKey;
    }
    const auto isSame = [&](int32_t group) {
      const size_t other = firstOf[group] * width;
      if (strings != nullptr) return std::equal(strings + start, strings + start + width, strings + other);
      return width == 1 || std::equal(keys + start, keys + start + width, keys + other);
    };
    const int32_t next = numbering.count();
    groupOf[row] = hasNan ? numbering.skip() : numbering.find(static_cast<int64_t>(key), isSame);
    if (groupOf[row] == next) firstOf[next] = row;
  }
  groups.firstRowOfGroup = groups.firstRowOfGroup.view(0, {numbering.count()});
  return groups;
}

}  // namespace sigrun::ops
