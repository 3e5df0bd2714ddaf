#pragma once

#include <cstdint>
#include <map>

namespace sigrun {

/// Places intermediates in one block of memory, in the order in which a run makes and drops them. Taking the lowest gap
/// that fits keeps reusing the memory that is in the cache.
class ArenaLayout {
 public:
  /// Returns the offset.
  int64_t reserve(int64_t bytes);
  void release(int64_t offset, int64_t bytes);
  int64_t totalBytes() const { return totalBytes_; }

 private:
  /// Offset to size. No two touch.
  std::map<int64_t, int64_t> gaps_;
  int64_t totalBytes_ = 0;
};

}  // namespace sigrun
