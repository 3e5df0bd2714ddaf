#include "ops/lookup/lookup_table.h"

#include "core/error.h"
#include "ops/text/strings.h"

namespace sigrun::ops {
namespace {

std::string describeKey(const Tensor& keys, int64_t index) {
  if (keys.dtype() == DataType::kString) return quoted(keys.data<std::string>()[index]);
  return concat(keys.view(index, {}).toInteger());
}

}  // namespace

LookupTable::LookupTable(Kind kind, const TensorType& key, const TensorType& value,
                         const std::vector<Tensor>& reservedKeys)
    : kind_(kind), key_(key), value_(value), entries_(key, value), isInitialized_(kind != Kind::kStatic) {
  requireSupported((key.dtype() == DataType::kString || isInteger(key.dtype())) && !isHandle(value.dtype()),
                   "tables from ", key.dtype(), " to ", value.dtype(), " are not supported");
  require(key.rank() <= 1 && key.size() > 0 && value.rank() <= 1, "keys and values must be scalars or vectors, got ",
          key, " and ", value);
  for (const Tensor& reserved : reservedKeys) {
    require(reserved.type() == key, "the empty and the deleted key must both be ", key, ", got ", reserved.type());
    const Rows rows(reserved.clone(), key.size());
    require(!isReserved(rows, 0), "the empty and the deleted key must differ");
    reservedKeys_.push_back(rows);
  }
}

Shape LookupTable::batchShape(const Tensor& keys) const {
  const int batchRank = keys.rank() - key_.rank();
  require(keys.dtype() == key_.dtype() && batchRank >= 0 && keys.shape().slice(batchRank) == key_.shape(),
          "each key of the table is ", key_, ", got ", keys.type());
  return keys.shape().slice(0, batchRank);
}

int64_t LookupTable::entryCount(const Tensor& keys, const Tensor& values) const {
  const Shape batch = batchShape(keys);
  const TensorType expected(value_.dtype(), Shape(batch).append(value_.shape()));
  require(values.type() == expected, "expected values of ", expected, ", got ", values.type());
  return batch.elementCount();
}

bool LookupTable::isReserved(const Rows& keys, size_t row) const {
  for (const Rows& reserved : reservedKeys_) {
    if (keys.equals(row, reserved, 0)) return true;
  }
  return false;
}

Rows LookupTable::usableKeys(const Tensor& keys) const {
  const Rows rows(keys, key_.size());
  const size_t count = batchShape(keys).elementCount();
  for (size_t row = 0; row < count && !reservedKeys_.empty(); ++row) {
    require(!isReserved(rows, row), "the table's empty key and deleted key cannot be used as keys");
  }
  return rows;
}

void LookupTable::requireInitialized() const {
  require(isInitialized_, "the table is not initialized: the model's init op does not fill it");
}

void LookupTable::requireMutable() const { require(kind_ != Kind::kStatic, "a static table cannot be changed"); }

Tensor LookupTable::find(const Tensor& keys, const Tensor& fallback) const {
  requireInitialized();
  const Rows keyRows = usableKeys(keys);
  const Shape batch = batchShape(keys);
  Tensor values(value_.dtype(), Shape(batch).append(value_.shape()));
  require(fallback.type() == value_ || fallback.type() == values.type(), "the default value must be ", value_, " or ",
          values.type(), ", got ", fallback.type());
  // Only mutable tables use more than the first of several defaults.
  const bool hasDefaultPerKey = kind_ == Kind::kMutable && fallback.type() == values.type();
  const Rows defaults(fallback, value_.size());
  Rows valueRows(values, value_.size());
  const size_t count = batch.elementCount();
  for (size_t row = 0; row < count; ++row) {
    const int32_t entry = entries_.find(keyRows, row);
    if (entry != EntryMap::kAbsent) {
      valueRows.assign(row, entries_.values(), entry);
    } else {
      valueRows.assign(row, defaults, hasDefaultPerKey ? row : 0);
    }
  }
  return values;
}

void LookupTable::initialize(const Tensor& keys, const Tensor& values) {
  require(kind_ == Kind::kStatic, "only a static table can be initialized");
  const int64_t count = entryCount(keys, values);
  if (isInitialized_) {
    require(count == size(), "the table is already initialized with other entries");
    return;
  }
  const Rows keyRows(keys, 1);
  const Rows valueRows(values, 1);
  EntryMap entries(key_, value_);
  entries.reserve(count);
  for (int64_t row = 0; row < count; ++row) {
    const int32_t earlier = entries.find(keyRows, row);
    if (earlier == EntryMap::kAbsent) {
      entries.insertOrAssign(keyRows, valueRows, row);
    } else if (!valueRows.equals(row, entries.values(), earlier)) {
      fail(ErrorCode::kExecution, "the key ", describeKey(keys, row), " is in the table twice, with different values");
    }
  }
  entries_ = std::move(entries);
  isInitialized_ = true;
}

void LookupTable::import(const Tensor& keys, const Tensor& values) {
  if (kind_ == Kind::kStatic) {
    initialize(keys, values);
    return;
  }
  const int64_t count = kind_ == Kind::kDense ? entryCount(keys.reshaped(Shape{keys.dim(0)}.append(key_.shape())),
                                                           values.reshaped(Shape{keys.dim(0)}.append(value_.shape())))
                                              : entryCount(keys, values);
  const Rows keyRows(keys, key_.size());
  const Rows valueRows(values, value_.size());
  EntryMap entries(key_, value_);
  for (int64_t row = 0; row < count; ++row) {
    if (!isReserved(keyRows, row)) entries.insertOrAssign(keyRows, valueRows, row);
  }
  entries_ = std::move(entries);
}

void LookupTable::insert(const Tensor& keys, const Tensor& values) {
  requireMutable();
  const int64_t count = entryCount(keys, values);
  const Rows keyRows = usableKeys(keys);
  const Rows valueRows(values, value_.size());
  for (int64_t row = 0; row < count; ++row) entries_.insertOrAssign(keyRows, valueRows, row);
}

void LookupTable::remove(const Tensor& keys) {
  requireMutable();
  const Rows keyRows = usableKeys(keys);
  const int64_t count = batchShape(keys).elementCount();
  for (int64_t row = 0; row < count; ++row) entries_.erase(keyRows, row);
}

Tensor LookupTable::exportRows(const Rows& rows, const TensorType& rowType) const {
  requireInitialized();
  const Shape rowShape = kind_ == Kind::kDense ? Shape{rowType.size()} : rowType.shape();
  return rows.tensor().view(0, Shape{size()}.append(rowShape)).clone();
}

}  // namespace sigrun::ops
