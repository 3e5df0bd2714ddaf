#pragma once

#include <vector>

#include "core/object.h"
#include "core/tensor.h"
#include "ops/lookup/entry_map.h"

namespace sigrun::ops {

/// Any of TensorFlow's lookup tables, with its rules for shapes and for what may change.
class LookupTable : public Object {
 public:
  enum class Kind {
    /// Filled once.
    kStatic,
    kMutable,
    /// Mutable, with keys that may be vectors. Its checkpoints hold whole buckets, with reserved keys in the free ones.
    kDense,
  };

  /// `key` and `value` are the types of one entry.
  LookupTable(Kind kind, const TensorType& key, const TensorType& value, const std::vector<Tensor>& reservedKeys);

  DataType keyDtype() const { return key_.dtype(); }
  DataType valueDtype() const { return value_.dtype(); }
  int64_t size() const { return entries_.size(); }
  bool isStatic() const { return kind_ == Kind::kStatic; }
  bool isInitialized() const { return isInitialized_; }

  Tensor find(const Tensor& keys, const Tensor& fallback) const;
  /// Fills a static table. As in TensorFlow, doing so again with as many entries changes nothing.
  void initialize(const Tensor& keys, const Tensor& values);
  /// Replaces the entries.
  void import(const Tensor& keys, const Tensor& values);
  void insert(const Tensor& keys, const Tensor& values);
  void remove(const Tensor& keys);
  /// In no particular order, but the same for both.
  Tensor exportKeys() const { return exportRows(entries_.keys(), key_); }
  Tensor exportValues() const { return exportRows(entries_.values(), value_); }

 private:
  /// The shape of `keys` without the axis of each key, after checking their dtype and that axis.
  Shape batchShape(const Tensor& keys) const;
  /// The number of entries, after checking that the values match the keys.
  int64_t entryCount(const Tensor& keys, const Tensor& values) const;
  bool isReserved(const Rows& keys, size_t row) const;
  /// The keys as rows, after checking that none is reserved.
  Rows usableKeys(const Tensor& keys) const;
  Tensor exportRows(const Rows& rows, const TensorType& rowType) const;
  void requireInitialized() const;
  void requireMutable() const;

  Kind kind_;
  TensorType key_;
  TensorType value_;
  std::vector<Rows> reservedKeys_;
  EntryMap entries_;
  bool isInitialized_;
};

}  // namespace sigrun::ops
