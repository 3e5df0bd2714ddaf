#include "core/memory_account.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "core/error.h"

namespace sigrun {
namespace {

MemoryAccount* currentAccount = nullptr;
uint32_t overdraft = 0;

/// Stands before each block.
struct Receipt {
  MemoryAccount* account;
  size_t size;
};

void deleteIfUnused(MemoryAccount* account) {
  if (account->isClosed && account->used == 0) delete account;
}

[[noreturn]] void failPastLimit(uint64_t needed, uint64_t limit) {
  const MemoryScope forTheMessage(nullptr);
  fail(ErrorCode::kLimit, "the model needs at least ", needed, " bytes, more than its maxMemory of ", limit);
}

}  // namespace

std::shared_ptr<MemoryAccount> openMemoryAccount(uint64_t limit) {
  return {new MemoryAccount{.limit = limit}, [](MemoryAccount* account) {
            account->isClosed = true;
            deleteIfUnused(account);
          }};
}

MemoryScope::MemoryScope(MemoryAccount* account) : previous_(currentAccount) { currentAccount = account; }

MemoryScope::~MemoryScope() { currentAccount = previous_; }

MemoryOverdraft::MemoryOverdraft(uint32_t bytes) { overdraft = bytes; }

MemoryOverdraft::~MemoryOverdraft() { overdraft = 0; }

void* allocateCounted(size_t size) {
  const uint64_t total = uint64_t{size} + sizeof(Receipt);
  MemoryAccount* account = currentAccount;
  if (account != nullptr && account->used + total > account->limit &&
      account->used + total - account->limit > overdraft)
    failPastLimit(account->used + total, account->limit);
  auto* receipt = static_cast<Receipt*>(total <= SIZE_MAX ? std::malloc(total) : nullptr);
  if (receipt == nullptr) return nullptr;
  *receipt = {account, static_cast<size_t>(total)};
  ASAN_POISON_MEMORY_REGION(receipt, sizeof(Receipt));
  if (account != nullptr) {
    account->used += total;
    account->peak = std::max(account->peak, account->used);
  }
  return receipt + 1;
}

void freeCounted(void* block) {
  if (block == nullptr) return;
  Receipt* receipt = static_cast<Receipt*>(block) - 1;
  ASAN_UNPOISON_MEMORY_REGION(receipt, sizeof(Receipt));
  if (receipt->account != nullptr) {
    receipt->account->used -= receipt->size;
    deleteIfUnused(receipt->account);
  }
  std::free(receipt);
}

}  // namespace sigrun

// The standard library's array and nothrow forms call these.

void* operator new(size_t size) {
  void* block = sigrun::allocateCounted(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { sigrun::freeCounted(block); }

void operator delete(void* block, size_t /*size*/) noexcept { sigrun::freeCounted(block); }
