#include "core/memory.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "core/error.h"
#include "core/limits.h"

namespace sigrun {
namespace {

const std::shared_ptr<MemoryAccount>* currentAccount = nullptr;

/// Large arrays start on a cache line, so that no vector load straddles two.
size_t alignmentFor(size_t byteSize) { return byteSize >= 1024 ? 64 : Buffer::kAlignment; }

}  // namespace

MemoryScope::MemoryScope(const std::shared_ptr<MemoryAccount>& account) : previous_(currentAccount) {
  currentAccount = &account;
}

MemoryScope::~MemoryScope() { currentAccount = previous_; }

Buffer::Buffer(DataType dtype, int64_t count) {
  const auto size = static_cast<int64_t>(elementSize(dtype));
  if (count < 0 || count > limits::kTensorElements || count * size > limits::kTensorBytes) {
    fail(ErrorCode::kLimit, count, " elements of ", dtype, " are past the limit of ", limits::kTensorBytes,
         " bytes in one tensor");
  }
  const size_t byteSize = count * size;
  MemoryAccount* account = currentAccount != nullptr ? currentAccount->get() : nullptr;
  if (account != nullptr && account->used + byteSize > account->limit) {
    fail(ErrorCode::kLimit, "the model needs ", account->used + byteSize, " bytes, more than its maxMemory of ",
         account->limit);
  }

  const size_t alignment = alignmentFor(byteSize);
  size_t space = alignment + byteSize + kReadablePadding;
  void* allocation = std::malloc(sizeof(Header) + space);
  if (allocation == nullptr) fail(ErrorCode::kLimit, "out of memory while allocating ", byteSize, " bytes");
  void* elements = static_cast<std::byte*>(allocation) + sizeof(Header);
  std::align(alignment, byteSize, elements, space);
  header_ = new (static_cast<Header*>(elements) - 1) Header{1, dtype, byteSize, allocation, nullptr};

  if (account != nullptr) {
    header_->account = *currentAccount;
    account->used += byteSize;
    account->peak = std::max(account->peak, account->used);
  }
  if (dtype == DataType::kString) std::uninitialized_default_construct_n(data<std::string>(), count);
  if (isHandle(dtype)) std::uninitialized_default_construct_n(data<Handle>(), count);
}

void Buffer::release() {
  if (--header_->references != 0) return;
  if (header_->dtype == DataType::kString) std::destroy_n(data<std::string>(), byteSize() / sizeof(std::string));
  if (isHandle(header_->dtype)) std::destroy_n(data<Handle>(), byteSize() / sizeof(Handle));
  if (header_->account) header_->account->used -= header_->byteSize;
  void* allocation = header_->allocation;
  std::destroy_at(header_);
  std::free(allocation);
}

}  // namespace sigrun
