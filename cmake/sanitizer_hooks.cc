// Linked into the programs of the sanitizer build. This file is not instrumented.
#include <cstddef>
#include <cstdint>

namespace {

/// Buffer poisons its padding by hand, which leaves this value in the shadow byte of each 8 bytes.
bool isInPadding(uintptr_t address) {
  constexpr uint8_t kPoisonedByHand = 0xf7;
  const auto* shadow = reinterpret_cast<const uint8_t*>(address / 8);
  const bool isPartlyValid = shadow[0] > 0 && shadow[0] < 8;
  return shadow[isPartlyValid ? 1 : 0] == kPoisonedByHand;
}

}  // namespace

extern "C" {

void __real___asan_loadN(uintptr_t address, size_t size);

/// Checks the loads that may be unaligned, as those of vectors are. They alone may reach into a Buffer's padding.
void __wrap___asan_loadN(uintptr_t address, size_t size) {
  if (!isInPadding(address + size - 1)) __real___asan_loadN(address, size);
}

/// A trap leaves the names of the functions in JavaScript's stack trace. Recording one per allocation is far too slow.
void __asan_on_error() { __builtin_trap(); }

const char* __asan_default_options() {
  return "malloc_context_size=0:symbolize=0:allocator_may_return_null=1:detect_leaks=0:quarantine_size_mb=16:"
         "detect_container_overflow=0:detect_stack_use_after_return=0:alloc_dealloc_mismatch=0:abort_on_error=1";
}

const char* __ubsan_default_options() { return "symbolize=0:halt_on_error=1"; }

}  // extern "C"
