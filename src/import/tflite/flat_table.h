// Reading a FlatBuffer by field numbers. The library's verifier checks each table, field and vector on the way to it,
// so no generated code is needed. Anything out of bounds is an `invalid-model` error.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace sigrun::tflite {

class FlatTable;

class FlatFile {
 public:
  /// `bytes` must outlive the file, and the file its tables.
  explicit FlatFile(std::string_view bytes);
  ~FlatFile();

  FlatTable root();
  std::string_view bytes() const { return bytes_; }

 private:
  friend class FlatTable;
  struct Checks;

  std::string_view bytes_;
  std::unique_ptr<Checks> checks_;
};

/// An absent table reads as one that has no fields, and an absent vector as an empty one.
class FlatTable {
 public:
  FlatTable() = default;

  bool isPresent() const { return table_ != nullptr; }

  template <typename T>
  T scalar(int field, T fallback = T()) const {
    if (const void* value = scalarAt(field, sizeof(T))) std::memcpy(&fallback, value, sizeof(T));
    return fallback;
  }
  bool flag(int field) const { return scalar<uint8_t>(field) != 0; }

  /// A copy of a vector of T, with elements of type As.
  template <typename T, typename As = T>
  std::vector<As> list(int field) const {
    const std::string_view bytes = vectorToCopy(field, sizeof(T));
    std::vector<As> values(bytes.size() / sizeof(T));
    for (size_t index = 0; index < values.size(); ++index) {
      T value;
      std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
      values[index] = value;
    }
    return values;
  }

  /// A string, or a vector of bytes.
  std::string_view text(int field) const { return vectorToCopy(field, 1); }
  FlatTable table(int field) const;
  std::vector<FlatTable> tables(int field) const;

 private:
  friend class FlatFile;

  /// The table that the offset stored at `reference` leads to.
  FlatTable(FlatFile& file, const void* reference);

  const void* scalarAt(int field, size_t size) const;
  std::string_view vectorToCopy(int field, size_t elementSize) const;

  FlatFile* file_ = nullptr;
  const void* table_ = nullptr;
};

}  // namespace sigrun::tflite
