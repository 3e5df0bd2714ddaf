#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/limits.h"
#include "core/memory.h"
#include "core/tensor.h"

namespace sigrun::bindings {

/// Carries the tensors of a call between JavaScript and the core. JavaScript reads and writes headers and elements
/// straight in the heap, so a call crosses the boundary three times, whatever it carries.
class TensorList {
 public:
  /// web/engine/exchange.ts has the same layout.
  struct Header {
    uint32_t dtype;
    /// Of the elements. Those of a string tensor are packed: the uint32 end of each string, then all their bytes.
    uint32_t address;
    uint32_t byteSize;
    uint32_t rank;
    std::array<uint32_t, limits::kRank> dims;
  };

  /// Makes room for `count` headers, and gives the address of the first.
  uintptr_t reserve(uint32_t count);
  /// Allocates the tensors that the first `count` headers describe, and fills in their addresses.
  void allocate(uint32_t count);
  void clear();

  /// The allocated tensors, once JavaScript has written their elements.
  std::vector<Tensor> take();
  /// Describes `tensors` in the headers, and keeps their elements alive until clear().
  void put(std::vector<Tensor> tensors);

 private:
  std::vector<Header> headers_;
  std::vector<Tensor> tensors_;
  /// One for each string tensor, in order.
  std::vector<Buffer> packedStrings_;
};

}  // namespace sigrun::bindings
