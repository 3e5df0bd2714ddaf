#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/data_type.h"
#include "core/memory.h"
#include "core/shape.h"

namespace sigrun {

/// A dtype and a shape: what is known of a tensor before it is computed.
class TensorType {
 public:
  TensorType() = default;
  TensorType(DataType dtype, const Shape& shape);

  DataType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  /// A negative axis counts from the end. Fails if there is no such axis.
  int64_t dim(int64_t axis) const { return shape_[axis]; }
  int64_t size() const { return size_; }
  int64_t byteSize() const { return size() * static_cast<int64_t>(elementSize(dtype_)); }
  const TensorType& type() const { return *this; }

  bool operator==(const TensorType& other) const { return dtype_ == other.dtype_ && shape_ == other.shape_; }

 private:
  DataType dtype_ = DataType::kInvalid;
  int32_t size_ = 0;
  Shape shape_;
};

/// A dense row-major array. Copies share their elements, so write only to a tensor that you made or that isUnique().
/// Elements are numbers, `bool`, `std::string` (any bytes) or `Handle`; typed access fails on any other dtype.
class Tensor : public TensorType {
 public:
  /// No tensor: its dtype is kInvalid.
  Tensor() = default;
  /// Allocates. Strings and handles start empty; numbers are uninitialised.
  Tensor(DataType dtype, const Shape& shape) : Tensor(TensorType(dtype, shape)) {}
  explicit Tensor(const TensorType& type);
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  static Tensor zeros(DataType dtype, const Shape& shape);
  /// Over memory that the caller keeps alive, or with nullptr, a tensor whose elements are not there yet.
  static Tensor borrowing(const TensorType& type, void* elements);
  /// A scalar resource or variant.
  static Tensor ofHandle(DataType dtype, Handle handle);
  /// Converts to `dtype`, which is int32 or int64.
  static Tensor ofIndices(DataType dtype, const Shape& shape, std::span<const int64_t> values);

  template <typename T>
  static Tensor scalar(T value) {
    Tensor tensor(kDataTypeOf<T>, Shape());
    *tensor.mutableData<T>() = std::move(value);
    return tensor;
  }

  template <typename T>
  static Tensor of(const Shape& shape, std::vector<T> values) {
    Tensor tensor(kDataTypeOf<T>, shape);
    tensor.requireSize(values.size());
    T* element = tensor.mutableData<T>();
    for (size_t index = 0; index < values.size(); ++index) element[index] = std::move(values[index]);
    return tensor;
  }

  template <typename T>
  static Tensor vector(std::vector<T> values) {
    const Shape shape{static_cast<int64_t>(values.size())};
    return of<T>(shape, std::move(values));
  }

  bool hasElements() const { return elements_ != nullptr; }
  /// Whether no other tensor shares the elements.
  bool isUnique() const { return buffer_.isUnique(); }

  const std::byte* bytes() const { return elements_; }
  std::byte* mutableBytes() { return elements_; }

  template <typename T>
  const T* data() const {
    static_assert(kDataTypeOf<T> != DataType::kInvalid);
    if (dtype() != kDataTypeOf<T>) requireCompatible(kDataTypeOf<T>);
    return reinterpret_cast<const T*>(elements_);
  }
  template <typename T>
  T* mutableData() {
    return const_cast<T*>(data<T>());
  }
  template <typename T>
  std::span<const T> values() const {
    return {data<T>(), static_cast<size_t>(size())};
  }
  template <typename T>
  std::span<T> mutableValues() {
    return {mutableData<T>(), static_cast<size_t>(size())};
  }

  /// The only element.
  template <typename T>
  const T& item() const {
    requireSize(1);
    return *data<T>();
  }
  /// The elements of a tensor of any integer dtype.
  std::vector<int64_t> toIntegers() const;
  /// The only element of a tensor of any integer dtype.
  int64_t toInteger() const;

  /// The same elements in another shape of the same size.
  Tensor reshaped(const Shape& shape) const;
  /// Shares `shape.elementCount()` elements, starting at element `offset`.
  Tensor view(int64_t offset, const Shape& shape) const;
  /// Shares the elements at `index` of the first axis.
  Tensor row(int64_t index) const;
  Tensor clone() const;
  /// This tensor if it isUnique(), else a clone.
  Tensor intoUnique() &&;

  /// Drops the elements and keeps the type.
  void releaseElements() {
    buffer_ = Buffer();
    elements_ = nullptr;
  }

 private:
  void requireSize(int64_t expected) const;
  void requireCompatible(DataType expected) const;

  Buffer buffer_;
  std::byte* elements_ = nullptr;
};

/// Copies `count` elements of any dtype. Fails if the dtypes differ or either range is out of bounds.
void copyElements(const Tensor& from, int64_t fromOffset, Tensor& to, int64_t toOffset, int64_t count);

/// Writes "float32[2, 3]".
void appendTo(std::string& text, const TensorType& type);

}  // namespace sigrun
