#include "ops/lookup/entry_map.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ops/text/hashing.h"

namespace sigrun::ops {

Rows::Rows(const Tensor& tensor, int64_t width)
    : tensor_(tensor),
      bytes_(reinterpret_cast<char*>(tensor_.mutableBytes())),
      width_(width),
      rowBytes_(width * elementSize(tensor.dtype())),
      isText_(tensor.dtype() == DataType::kString) {}

uint32_t Rows::hash(size_t row) const {
  if (!isText_) return fingerprint({bytes(row), rowBytes_});
  uint64_t hash = 0;
  for (const std::string& text : std::span(strings(row), width_)) hash = 31 * hash + fingerprint(text);
  return hash;
}

bool Rows::equals(size_t row, const Rows& other, size_t otherRow) const {
  if (isText_) return std::equal(strings(row), strings(row + 1), other.strings(otherRow));
  return std::memcmp(bytes(row), other.bytes(otherRow), rowBytes_) == 0;
}

void Rows::assign(size_t row, const Rows& other, size_t otherRow) {
  if (isText_) {
    std::copy_n(other.strings(otherRow), width_, strings(row));
  } else if (rowBytes_ == sizeof(int64_t)) {
    // A constant size makes this a load and a store rather than a call.
    std::memcpy(bytes(row), other.bytes(otherRow), sizeof(int64_t));
  } else {
    std::memcpy(bytes(row), other.bytes(otherRow), rowBytes_);
  }
}

EntryMap::EntryMap(const TensorType& key, const TensorType& value)
    : keyWidth_(key.size()),
      valueWidth_(value.size()),
      keys_(Tensor(key.dtype(), {0}), keyWidth_),
      values_(Tensor(value.dtype(), {0}), valueWidth_) {
  reserve(1);
}

uint32_t EntryMap::slotOf(const Rows& keys, size_t row, uint32_t hash) const {
  for (uint32_t index = hash & slotMask_;; index = (index + 1) & slotMask_) {
    const Slot& slot = slots()[index];
    if (slot.entry == kAbsent || (slot.hash == hash && keys.equals(row, keys_, slot.entry))) return index;
  }
}

void EntryMap::reserve(int64_t capacity) {
  if (capacity <= capacity_) return;
  capacity = std::max(capacity, 2 * capacity_);
  // Everything is allocated first, so that running out of memory leaves the map as it was.
  Rows keys(Tensor(keys_.tensor().dtype(), {capacity, keyWidth_}), keyWidth_);
  Rows values(Tensor(values_.tensor().dtype(), {capacity, valueWidth_}), valueWidth_);
  const int64_t slotCount = std::bit_ceil<uint64_t>(2 * capacity);
  Buffer slots(DataType::kInt32, 2 * slotCount);
  for (int32_t entry = 0; entry < size_; ++entry) {
    keys.assign(entry, keys_, entry);
    values.assign(entry, values_, entry);
  }
  std::fill_n(slots.data<Slot>(), slotCount, Slot{0, kAbsent});
  keys_ = std::move(keys);
  values_ = std::move(values);
  slots_ = std::move(slots);
  slotMask_ = slotCount - 1;
  capacity_ = capacity;
  for (int32_t entry = 0; entry < size_; ++entry) {
    const uint32_t hash = keys_.hash(entry);
    this->slots()[slotOf(keys_, entry, hash)] = {hash, entry};
  }
}

void EntryMap::insertOrAssign(const Rows& keys, const Rows& values, size_t row) {
  const uint32_t hash = keys.hash(row);
  if (const int32_t entry = slots()[slotOf(keys, row, hash)].entry; entry != kAbsent) {
    values_.assign(entry, values, row);
    return;
  }
  reserve(int64_t{size_} + 1);
  keys_.assign(size_, keys, row);
  values_.assign(size_, values, row);
  slots()[slotOf(keys, row, hash)] = {hash, size_++};
}

void EntryMap::erase(const Rows& keys, size_t row) {
  uint32_t hole = slotOf(keys, row, keys.hash(row));
  const int32_t entry = slots()[hole].entry;
  if (entry == kAbsent) return;
  // The last entry takes its place.
  if (const int32_t last = size_ - 1; entry != last) {
    slots()[slotOf(keys_, last, keys_.hash(last))].entry = entry;
    keys_.assign(entry, keys_, last);
    values_.assign(entry, values_, last);
  }
  --size_;
  // Slots that were pushed past the hole move back into it, so that no search stops short of them.
  for (uint32_t next = (hole + 1) & slotMask_; slots()[next].entry != kAbsent; next = (next + 1) & slotMask_) {
    if (((next - slots()[next].hash) & slotMask_) >= ((next - hole) & slotMask_)) {
      slots()[hole] = slots()[next];
      hole = next;
    }
  }
  slots()[hole].entry = kAbsent;
}

}  // namespace sigrun::ops
