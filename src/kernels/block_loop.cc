#include "kernels/block_loop.h"

#include <wasm_simd128.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "kernels/parallel.h"

namespace sigrun::kernels {
namespace {

constexpr int kVectorBytes = 16;
/// With the blocks of the arrays themselves, this fits a first-level cache.
constexpr int kScratchBytes = 16 * 1024;
/// Long enough to hide the cost of calling a kernel, short enough that filling a block of one scalar costs little.
constexpr int kBlockElements = 1024;
/// For a single kernel that reads every array in place, blocks only share the work among threads.
constexpr int kDirectBlockElements = 8192;
/// One step on one element, in multiply-adds.
constexpr int64_t kStepCost = 8;

v128_t repeated(const std::byte* element, int size) {
  switch (size) {
    case 1: return wasm_v128_load8_splat(element);
    case 2: return wasm_v128_load16_splat(element);
    case 4: return wasm_v128_load32_splat(element);
    case 8: return wasm_v128_load64_splat(element);
    default: return wasm_v128_load(element);
  }
}

// These write whole vectors, so up to 15 bytes too many. Each returns the true end.

std::byte* fillBytes(std::byte* to, int count, v128_t pattern) {
  std::byte* const end = to + count;
  for (; end - to > 3 * kVectorBytes; to += 4 * kVectorBytes) {
    for (int i = 0; i < 4; ++i) wasm_v128_store(to + i * kVectorBytes, pattern);
  }
#pragma clang loop unroll(disable)
  for (; to < end; to += kVectorBytes) wasm_v128_store(to, pattern);
  return end;
}

std::byte* copyBytes(std::byte* to, int count, const std::byte* from) {
  for (int i = 0; i < count; i += kVectorBytes) wasm_v128_store(to + i, wasm_v128_load(from + i));
  return to + count;
}

bool isBroadcastAlong(const BlockLoop::Slot& slot, int axisFromEnd) {
  return slot.array != BlockLoop::Slot::kScratch &&
         (axisFromEnd > slot.shape.rank() || slot.shape.end()[-axisFromEnd] == 1);
}

}  // namespace

BlockLoop::BlockLoop(const Shape& shape, std::span<const Slot> slots, std::vector<Step> steps)
    : steps_(std::move(steps)), cost_(shape.elementCount() * kStepCost * static_cast<int64_t>(steps_.size())) {
  requireValidModel(slots.size() <= kMaxSlots, "an element-wise loop may have at most ", kMaxSlots, " operands");
  accesses_.reserve(slots.size());
  for (const Slot& slot : slots) accesses_.push_back({slot.array, slot.elementSize});
  mergeAxes(shape, slots);
  chooseBlocks();
}

/// Drops axes of size 1, and joins neighbours along which the same arrays are broadcast.
void BlockLoop::mergeAxes(const Shape& shape, std::span<const Slot> slots) {
  PerAxis originalFromEnd{};
  for (int fromEnd = shape.rank(); fromEnd > 0; --fromEnd) {
    const int32_t size = shape.end()[-fromEnd];
    if (size == 1) continue;
    const auto isLikePrevious = [&](const Slot& slot) {
      return isBroadcastAlong(slot, fromEnd) == isBroadcastAlong(slot, originalFromEnd[rank_ - 1]);
    };
    if (rank_ > 0 && std::ranges::all_of(slots, isLikePrevious)) {
      dims_[rank_ - 1] *= size;
    } else {
      originalFromEnd[rank_] = fromEnd;
      dims_[rank_++] = size;
    }
  }
  for (size_t index = 0; index < slots.size(); ++index) {
    int32_t stride = 1;
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      if (isBroadcastAlong(slots[index], originalFromEnd[axis])) continue;
      accesses_[index].strides[axis] = stride;
      stride *= dims_[axis];
    }
  }
  if (rank_ == 0) dims_[rank_++] = 1;
}

void BlockLoop::chooseBlocks() {
  const auto needsScratch = [&](const Access& access) {
    if (access.array == Slot::kScratch) return true;
    for (int axis = blockAxis_; axis < rank_; ++axis) {
      if (access.strides[axis] == 0 && (axis == blockAxis_ ? blockRows_ : dims_[axis]) > 1) return true;
    }
    return false;
  };

  // As if the whole shape were one block, which is when the most slots need scratch.
  blockRows_ = dims_[0];
  int bytesPerElement = 0;
  for (const Access& access : accesses_) bytesPerElement += needsScratch(access) ? access.elementSize : 0;
  int capacity = steps_.size() == 1 ? kDirectBlockElements : kBlockElements;
  if (bytesPerElement != 0) capacity = std::min(kBlockElements, kScratchBytes / bytesPerElement);

  blockAxis_ = rank_ - 1;
  while (blockAxis_ > 0 && dims_[blockAxis_] <= capacity / rowSize_) rowSize_ *= dims_[blockAxis_--];
  blockRows_ = capacity / rowSize_;
  if (blockRows_ > 16) blockRows_ -= blockRows_ % 16;  // Spares the kernels their tails.
  blockRows_ = std::min(blockRows_, dims_[blockAxis_]);
  blocksAlongAxis_ = (dims_[blockAxis_] - 1) / blockRows_ + 1;
  blockCount_ = blocksAlongAxis_;
  for (int axis = 0; axis < blockAxis_; ++axis) blockCount_ *= dims_[axis];

  int used = 0;
  for (Access& access : accesses_) {
    if (!needsScratch(access)) continue;
    access.scratchOffset = used;
    used +=
        (blockRows_ * rowSize_ * access.elementSize + kVectorBytes - 1) / kVectorBytes * kVectorBytes + kVectorBytes;
  }
}

/// Writes out `count` indices of `axis`, with all later axes, and returns their end.
std::byte* BlockLoop::expand(const Access& access, const std::byte* from, std::byte* to, int axis, int count) const {
  const int size = access.elementSize;
  const int stride = access.strides[axis] * size;
  if (axis == rank_ - 1) {
    return stride == 0 ? fillBytes(to, count * size, repeated(from, size)) : copyBytes(to, count * size, from);
  }
  if (stride == 0) {
    int written = static_cast<int>(expand(access, from, to, axis + 1, dims_[axis + 1]) - to);
    const int total = written * count;
    for (; written < total; written *= 2) std::memcpy(to + written, to, std::min(written, total - written));
    return to + total;
  }
  if (axis == rank_ - 2 && access.strides[axis + 1] == 0) {
    const int rowBytes = dims_[axis + 1] * size;
    for (int i = 0; i < count; ++i, from += stride) to = fillBytes(to, rowBytes, repeated(from, size));
  } else {
    for (int i = 0; i < count; ++i, from += stride) to = expand(access, from, to, axis + 1, dims_[axis + 1]);
  }
  return to;
}

const char* BlockLoop::runBlocks(std::byte* const* arrays, int begin, int end) const {
  alignas(kVectorBytes) std::byte scratch[kScratchBytes + kMaxSlots * 2 * kVectorBytes];
  std::byte* blocks[kMaxSlots];
  // What each slot's scratch was expanded from. A scalar or a bias is expanded once.
  const std::byte* expandedFrom[kMaxSlots];
  const int slotCount = static_cast<int>(accesses_.size());
  Row row;

  for (int block = begin; block < end; ++block) {
    PerAxis position;
    int outer = block / blocksAlongAxis_;
    position[blockAxis_] = (block - outer * blocksAlongAxis_) * blockRows_;
    for (int axis = blockAxis_ - 1; axis >= 0; --axis) {
      position[axis] = outer % dims_[axis];
      outer /= dims_[axis];
    }
    const int rows = std::min(blockRows_, dims_[blockAxis_] - position[blockAxis_]);

    for (int slot = 0; slot < slotCount; ++slot) {
      const Access& access = accesses_[slot];
      if (access.scratchOffset >= 0) blocks[slot] = scratch + access.scratchOffset;
      if (access.array == Slot::kScratch) continue;
      int offset = 0;
#pragma clang loop unroll(disable) vectorize(disable)
      for (int axis = 0; axis <= blockAxis_; ++axis) offset += position[axis] * access.strides[axis];
      std::byte* const source = arrays[access.array] + offset * access.elementSize;
      if (access.scratchOffset < 0) {
        blocks[slot] = source;
      } else if (block == begin || expandedFrom[slot] != source) {
        expand(access, source, blocks[slot], blockAxis_, access.strides[blockAxis_] == 0 ? blockRows_ : rows);
        expandedFrom[slot] = source;
      }
    }

    row.count = rows * rowSize_;
    for (const Step& step : steps_) {
      for (int i = 0; i < Row::kMaxInputs; ++i) row.inputs[i] = blocks[step.inputs[i]];
      row.output = blocks[step.output];
      row.activation = &step.activation;
      step.kernel(row);
    }
  }
  return row.fault;
}

const char* BlockLoop::run(std::byte* const* arrays) const {
  if (blockCount_ == 1) return runBlocks(arrays, 0, 1);
  std::atomic<const char*> fault = nullptr;
  parallelFor(blockCount_, cost_, [&](int64_t begin, int64_t end, int /*lane*/) {
    if (const char* found = runBlocks(arrays, static_cast<int>(begin), static_cast<int>(end))) fault = found;
  });
  return fault;
}

}  // namespace sigrun::kernels
