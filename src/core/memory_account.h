// Counting memory per model. This module replaces `operator new`, so strings, containers and graphs count as tensors
// do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace sigrun {

/// The bytes that were allocated for one model and are not freed yet.
struct MemoryAccount {
  uint64_t limit = UINT64_MAX;
  uint64_t used = 0;
  uint64_t peak = 0;
  /// Its owners are gone, so it goes with the last block that is charged to it.
  bool isClosed = false;
};

/// The only way to make an account, since blocks may outlive its owners.
std::shared_ptr<MemoryAccount> openMemoryAccount(uint64_t limit = UINT64_MAX);

/// While it lives, allocations are charged to `account`, and those past its limit fail with `limit`.
class MemoryScope {
 public:
  explicit MemoryScope(MemoryAccount* account);
  ~MemoryScope();
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;

 private:
  MemoryAccount* previous_;
};

/// While it lives, the current account may pass its limit by `bytes`, and the first allocation after it fails instead.
/// For a library that an exception would leave leaking.
class MemoryOverdraft {
 public:
  explicit MemoryOverdraft(uint32_t bytes);
  ~MemoryOverdraft();
  MemoryOverdraft(const MemoryOverdraft&) = delete;
  MemoryOverdraft& operator=(const MemoryOverdraft&) = delete;
};

/// Like malloc(), but charged to the current account. nullptr if the heap is full.
void* allocateCounted(size_t size);
void freeCounted(void* block);

}  // namespace sigrun
