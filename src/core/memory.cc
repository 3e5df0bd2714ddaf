#include "core/memory.h"

#include <sanitizer/asan_interface.h>

#include <new>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory_account.h"

namespace sigrun {
namespace {

/// Large arrays start on a cache line, so that no vector load straddles two.
size_t alignmentFor(size_t byteSize) { return byteSize >= 1024 ? 64 : Buffer::kAlignment; }

}  // namespace

Buffer::Buffer(DataType dtype, int64_t count) {
  const auto size = static_cast<int64_t>(elementSize(dtype));
  if (count < 0 || count > limits::kTensorElements || count * size > limits::kTensorBytes) {
    fail(ErrorCode::kLimit, count, " elements of ", dtype, " are past the limit of ", limits::kTensorBytes,
         " bytes in one tensor");
  }
  const size_t byteSize = count * size;
  const size_t alignment = alignmentFor(byteSize);
  size_t space = alignment + byteSize + kReadablePadding;
  void* allocation = allocateCounted(sizeof(Header) + space);
  if (allocation == nullptr) fail(ErrorCode::kLimit, "out of memory while allocating ", byteSize, " bytes");
  void* elements = static_cast<std::byte*>(allocation) + sizeof(Header);
  std::align(alignment, byteSize, elements, space);
  header_ = new (static_cast<Header*>(elements) - 1) Header{1, dtype, byteSize, allocation};
  ASAN_POISON_MEMORY_REGION(data() + byteSize, space - byteSize);

  if (dtype == DataType::kString) std::uninitialized_default_construct_n(data<std::string>(), count);
  if (isHandle(dtype)) std::uninitialized_default_construct_n(data<Handle>(), count);
}

void Buffer::release() {
  if (--header_->references != 0) return;
  if (header_->dtype == DataType::kString) std::destroy_n(data<std::string>(), byteSize() / sizeof(std::string));
  if (isHandle(header_->dtype)) std::destroy_n(data<Handle>(), byteSize() / sizeof(Handle));
  freeCounted(header_->allocation);
}

}  // namespace sigrun
