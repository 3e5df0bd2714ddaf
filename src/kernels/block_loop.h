// Row kernels over arrays that broadcast to one shape. All the kernels run on a block of elements before the next block
// starts, so memory is crossed once, and what passes between them stays in the first-level cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/limits.h"
#include "core/shape.h"
#include "kernels/row.h"

namespace sigrun::kernels {

class BlockLoop {
 public:
  static constexpr int kMaxSlots = 256;

  /// What a step reads or writes.
  struct Slot {
    static constexpr int kScratch = -1;

    /// Which of run()'s arrays it is, or kScratch for one block's worth of intermediate results.
    int array = kScratch;
    int elementSize = 0;
    /// Of the array. It broadcasts to the loop's shape, and if it is written, it has as many elements.
    Shape shape;
  };

  struct Step {
    RowKernel kernel = nullptr;
    /// Indices of slots. Those that the kernel does not read may be any slot.
    std::array<int, Row::kMaxInputs> inputs{};
    int output = 0;
    Activation activation;
  };

  /// `shape` is not empty. Elements have 1, 2, 4, 8 or 16 bytes.
  BlockLoop(const Shape& shape, std::span<const Slot> slots, std::vector<Step> steps);

  /// Each array must be readable for 16 bytes past its end. Returns a kernel's Row::fault, or nullptr.
  const char* run(std::byte* const* arrays) const;

 private:
  using PerAxis = std::array<int32_t, limits::kRank>;

  struct Access {
    int array;
    int elementSize;
    /// In elements, and 0 where it is broadcast.
    PerAxis strides{};
    /// Where its block is among the scratch bytes, or -1 if it is used in place.
    int scratchOffset = -1;
  };

  void mergeAxes(const Shape& shape, std::span<const Slot> slots);
  void chooseBlocks();
  const char* runBlocks(std::byte* const* arrays, int begin, int end) const;
  std::byte* expand(const Access& access, const std::byte* from, std::byte* to, int axis, int count) const;

  std::vector<Access> accesses_;
  std::vector<Step> steps_;
  int rank_ = 0;
  PerAxis dims_{};
  /// A block is up to `blockRows_` indices of this axis, with all of the later axes, which make `rowSize_` elements.
  int blockAxis_ = 0;
  int blockRows_ = 0;
  int rowSize_ = 1;
  int blocksAlongAxis_ = 0;
  int blockCount_ = 0;
  int64_t cost_ = 0;
};

}  // namespace sigrun::kernels
