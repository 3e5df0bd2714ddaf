// The fastest way to copy many blocks of one size. In V8 a memcpy of a run-time size is a call out of the module.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>

#include "core/data_type.h"

namespace sigrun::kernels {

/// For parallelFor(): moving a byte takes about as long as this many multiply-adds.
constexpr int kCostPerByte = 2;

template <size_t Bytes>
[[gnu::always_inline]] inline void copyFixed(std::byte* to, const std::byte* from) {
  using Block = char __attribute__((vector_size(Bytes), aligned(1), may_alias));
  *reinterpret_cast<Block*>(to) = *reinterpret_cast<const Block*>(from);
}

/// Calls `loop(copy)`, where `copy(to, from)` copies `bytes` bytes of elements of `dtype` between blocks that do not
/// overlap. Only for plain data may `copy` run in a parallelFor() task.
template <typename Loop>
[[gnu::always_inline]] inline void withBlockCopy(DataType dtype, size_t bytes, Loop loop) {
  const auto exactly = [&]<size_t Bytes>() {
    loop([](std::byte* to, const std::byte* from) { copyFixed<Bytes>(to, from); });
  };
  // Two pieces that overlap cover every size between one piece and two.
  const auto inTwoPieces = [&]<size_t Bytes>() {
    loop([last = bytes - Bytes](std::byte* to, const std::byte* from) {
      copyFixed<Bytes>(to, from);
      copyFixed<Bytes>(to + last, from + last);
    });
  };
  constexpr size_t kWorthCalling = 512;

  if (!isPlainData(dtype) || bytes >= kWorthCalling) {
    return loop([=](std::byte* to, const std::byte* from) {
      const auto assign = [&]<typename T>() {
        std::copy_n(reinterpret_cast<const T*>(from), bytes / sizeof(T), reinterpret_cast<T*>(to));
      };
      if (dtype == DataType::kString) return assign.template operator()<std::string>();
      if (isHandle(dtype)) return assign.template operator()<Handle>();
      std::memcpy(to, from, bytes);
    });
  }
  if (bytes == 0) return;
  if (bytes == 1) return exactly.template operator()<1>();
  if (bytes < 4) return inTwoPieces.template operator()<2>();
  if (bytes == 4) return exactly.template operator()<4>();
  if (bytes < 8) return inTwoPieces.template operator()<4>();
  if (bytes == 8) return exactly.template operator()<8>();
  if (bytes <= 16) return inTwoPieces.template operator()<8>();
  if (bytes <= 32) return inTwoPieces.template operator()<16>();
  loop([last = bytes - 32](std::byte* to, const std::byte* from) {
#pragma clang loop unroll(disable)
    for (size_t offset = 0; offset < last; offset += 32) copyFixed<32>(to + offset, from + offset);
    copyFixed<32>(to + last, from + last);
  });
}

}  // namespace sigrun::kernels
