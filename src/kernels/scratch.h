#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory.h"

namespace sigrun::kernels {

/// Working memory for one run of a kernel: the same set of arrays for each thread.
class Scratch {
 public:
  template <typename T>
  struct Array {
    int64_t offset = 0;
  };

  template <typename T>
  Array<T> reserve(int64_t count) {
    constexpr int64_t kCacheLine = 64;
    const Array<T> array{laneBytes_};
    laneBytes_ += (count * static_cast<int64_t>(sizeof(T)) + kCacheLine - 1) / kCacheLine * kCacheLine;
    return array;
  }

  /// After the last reserve(). The arrays are uninitialised.
  void allocate(int lanes) { memory_ = Buffer(DataType::kUint8, lanes * laneBytes_); }

  template <typename T>
  T* at(Array<T> array, int lane) const {
    return reinterpret_cast<T*>(memory_.data() + lane * laneBytes_ + array.offset);
  }

 private:
  int64_t laneBytes_ = 0;
  Buffer memory_;
};

}  // namespace sigrun::kernels
