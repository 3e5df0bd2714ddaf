#pragma once

#include <cstdint>

#include "core/tensor.h"

namespace sigrun::ops {

/// Rows of equally many elements in a tensor, such as the keys of one lookup.
class Rows {
 public:
  Rows() = default;
  Rows(const Tensor& tensor, int64_t width);

  const Tensor& tensor() const { return tensor_; }
  uint32_t hash(size_t row) const;
  /// The other rows, here and below, have the same dtype and width.
  bool equals(size_t row, const Rows& other, size_t otherRow) const;
  void assign(size_t row, const Rows& other, size_t otherRow);

 private:
  std::string* strings(size_t row) const { return reinterpret_cast<std::string*>(bytes(row)); }
  char* bytes(size_t row) const { return bytes_ + row * rowBytes_; }

  Tensor tensor_;
  char* bytes_ = nullptr;
  size_t width_ = 0;
  size_t rowBytes_ = 0;
  bool isText_ = false;
};

/// A hash map from rows of any dtype to rows of any dtype. The entries lie side by side in two tensors, and an
/// open-addressed index finds them, so one class serves all dtypes and its memory is counted.
class EntryMap {
 public:
  static constexpr int32_t kAbsent = -1;

  EntryMap(const TensorType& key, const TensorType& value);

  int32_t size() const { return size_; }
  /// The first size() rows are the entries.
  const Rows& keys() const { return keys_; }
  const Rows& values() const { return values_; }

  /// The entry that has this key, or kAbsent.
  int32_t find(const Rows& keys, size_t row) const { return slots()[slotOf(keys, row, keys.hash(row))].entry; }
  void reserve(int64_t capacity);
  void insertOrAssign(const Rows& keys, const Rows& values, size_t row);
  void erase(const Rows& keys, size_t row);

 private:
  struct Slot {
    uint32_t hash;
    int32_t entry;
  };

  Slot* slots() const { return slots_.data<Slot>(); }
  /// The slot that holds the key, or else the free one where it belongs.
  uint32_t slotOf(const Rows& keys, size_t row, uint32_t hash) const;

  int64_t keyWidth_;
  int64_t valueWidth_;
  Rows keys_;
  Rows values_;
  int32_t size_ = 0;
  int64_t capacity_ = 0;
  Buffer slots_;
  uint32_t slotMask_ = 0;
};

}  // namespace sigrun::ops
