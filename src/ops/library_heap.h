#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/memory.h"

namespace sigrun::ops {

/// While it lives, it is where the image decoders and Eigen get their memory. That counts towards the model's limit,
/// and all of it is freed at the end, so an error can simply be thrown through them. A block may be released twice, as
/// Eigen does when resizing a matrix fails.
class LibraryHeap {
 public:
  LibraryHeap() { current_ = this; }
  ~LibraryHeap() { current_ = nullptr; }
  LibraryHeap(const LibraryHeap&) = delete;
  LibraryHeap& operator=(const LibraryHeap&) = delete;

  static void* allocate(size_t bytes) { return current_->blocks_.emplace_back(DataType::kUint8, bytes).data(); }

  static void release(const void* block) {
    std::erase_if(current_->blocks_, [&](const Buffer& buffer) { return buffer.data() == block; });
  }

  static void* resize(const void* block, size_t oldBytes, size_t newBytes) {
    void* resized = allocate(newBytes);
    if (block != nullptr) std::memcpy(resized, block, std::min(oldBytes, newBytes));
    release(block);
    return resized;
  }

 private:
  static inline LibraryHeap* current_ = nullptr;

  std::vector<Buffer> blocks_;
};

}  // namespace sigrun::ops
