// The memory of tensors and of kernels' workspaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/data_type.h"

namespace sigrun {

/// A counted reference to an array of elements. Only the thread that calls the model may make, copy or drop one.
class Buffer {
 public:
  static constexpr size_t kAlignment = 16;
  /// SIMD kernels, XNNPACK's among them, may read this many bytes past the end.
  static constexpr size_t kReadablePadding = 64;

  Buffer() = default;
  /// Strings and handles start empty; numbers are uninitialised. Fails with `limit` if there is no room.
  Buffer(DataType dtype, int64_t count);
  Buffer(const Buffer& other) : header_(other.header_) {
    if (header_ != nullptr) ++header_->references;
  }
  Buffer(Buffer&& other) noexcept : header_(other.header_) { other.header_ = nullptr; }
  Buffer& operator=(Buffer other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~Buffer() {
    if (header_ != nullptr) release();
  }

  template <typename T = std::byte>
  T* data() const {
    return header_ != nullptr ? reinterpret_cast<T*>(header_ + 1) : nullptr;
  }
  size_t byteSize() const { return header_ != nullptr ? header_->byteSize : 0; }
  bool isUnique() const { return header_ != nullptr && header_->references == 1; }

 private:
  struct alignas(kAlignment) Header {
    int32_t references;
    DataType dtype;
    size_t byteSize;
    void* allocation;
  };

  void release();

  Header* header_ = nullptr;
};

}  // namespace sigrun
