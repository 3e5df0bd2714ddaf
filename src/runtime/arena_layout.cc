#include "runtime/arena_layout.h"

#include <algorithm>

namespace sigrun {
namespace {

constexpr int64_t kCacheLine = 64;

int64_t roundedSize(int64_t bytes) { return (std::max<int64_t>(bytes, 1) + kCacheLine - 1) / kCacheLine * kCacheLine; }

}  // namespace

int64_t ArenaLayout::reserve(int64_t bytes) {
  const int64_t size = roundedSize(bytes);
  // A gap at the very end fits anything, since the arena can grow.
  const auto gap = std::ranges::find_if(
      gaps_, [&](const auto& entry) { return entry.second >= size || entry.first + entry.second == totalBytes_; });
  int64_t offset = totalBytes_;
  if (gap != gaps_.end()) {
    offset = gap->first;
    if (gap->second > size) gaps_[offset + size] = gap->second - size;
    gaps_.erase(gap);
  }
  totalBytes_ = std::max(totalBytes_, offset + size);
  return offset;
}

void ArenaLayout::release(int64_t offset, int64_t bytes) {
  const auto joinWithNext = [&](auto gap) {
    const auto next = std::next(gap);
    if (next == gaps_.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    gaps_.erase(next);
  };
  const auto gap = gaps_.emplace(offset, roundedSize(bytes)).first;
  joinWithNext(gap);
  if (gap != gaps_.begin()) joinWithNext(std::prev(gap));
}

}  // namespace sigrun
