// libFuzzer's entry points. A trial runs below a JavaScript function of main.mjs, which catches its trap or ends its
// hang, so that one run yields many findings.
#include <emscripten/emscripten.h>
#include <emscripten/stack.h>
#include <sanitizer/asan_interface.h>

#include "core/deadline.h"
#include "core/memory_account.h"
#include "harness.h"

// clang-format off
EM_JS_DEPS(recovery, "$stackSave,$stackRestore,$UTF8ToString");

EM_JS(bool, runGuarded, (const char* data, size_t size), {
  const stack = stackSave();
  const isClean = Module.guard(HEAPU8.slice(data, data + size), () => UTF8ToString(_runTrial(data, size)));
  stackRestore(stack);
  return isClean;
});

EM_JS(size_t, mutateInPlace, (uint8_t* data, size_t size, size_t capacity, unsigned seed), {
  const mutated = Module.mutate(HEAPU8.slice(data, data + size), seed);
  if (mutated.length > capacity) return size;
  HEAPU8.set(mutated, data);
  return mutated.length;
});

EM_JS(void, noteFault, (const char* fault), { Module.noteFault(UTF8ToString(fault)); });
// clang-format on

namespace {

char* countersBegin = nullptr;
char* countersEnd = nullptr;

}  // namespace

extern "C" {

// The coverage counters announce themselves before Emscripten can allocate, so libFuzzer is told later.
void __real___sanitizer_cov_8bit_counters_init(char* begin, char* end);

void __wrap___sanitizer_cov_8bit_counters_init(char* begin, char* end) {
  countersBegin = begin;
  countersEnd = end;
}

int LLVMFuzzerInitialize(int* /*argumentCount*/, char*** /*arguments*/) {
  __real___sanitizer_cov_8bit_counters_init(countersBegin, countersEnd);
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

EMSCRIPTEN_KEEPALIVE const char* runTrial(const char* data, size_t size) {
  return sigrun::testing::runTrial({data, size});
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  // A trap skips destructors. These put back what the scopes within would have.
  const sigrun::MemoryScope memory(nullptr);
  const sigrun::TimeoutScope timeout(0);
  if (runGuarded(data, size)) return 0;
  const uintptr_t stackEnd = emscripten_stack_get_end();
  __asan_unpoison_memory_region(reinterpret_cast<void*>(stackEnd), emscripten_stack_get_current() - stackEnd);
  return -1;  // Keeps the trial out of the corpus.
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  return seed % 16 == 0 ? LLVMFuzzerMutate(data, size, capacity) : mutateInPlace(data, size, capacity, seed);
}

/// UndefinedBehaviorSanitizer reports each place once, and goes on.
void __ubsan_on_report() { noteFault("undefined behaviour"); }

/// Stands in for AddressSanitizer's report, which cannot be left halfway. The access has not happened yet.
void __wrap__ZN6__asan18ReportGenericErrorEmmmmbmjb(size_t /*pc*/, size_t /*bp*/, size_t /*sp*/, size_t /*address*/,
                                                    bool isWrite, size_t /*size*/, unsigned /*experiment*/,
                                                    bool /*isFatal*/) {
  noteFault(isWrite ? "invalid write" : "invalid read");
  __builtin_trap();
}

}  // extern "C"
