# AddressSanitizer, UndefinedBehaviorSanitizer and libc++'s bounds checks, with the counters that guide the fuzzer. They
# apply to our own code and to the headers that it includes, and not to the libraries that are compiled apart.

# The rest of `undefined` is either harmless in WebAssembly, as alignment is, or found by AddressSanitizer.
set(checks address,bool,array-bounds,float-cast-overflow,integer-divide-by-zero,return,shift,signed-integer-overflow)

target_compile_options(sigrun_settings INTERFACE -O1 -Wno-pass-failed -fsanitize=${checks} -fno-sanitize-address-use-after-scope
  -fsanitize-address-use-after-return=never -fsanitize-coverage=inline-8bit-counters
  # Each access is checked by a call. That compiles faster than inline checks, and sanitizer_hooks.cc can step in.
  "SHELL:-mllvm -asan-instrumentation-with-call-threshold=0")
target_compile_definitions(sigrun_settings INTERFACE _LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST)
# Eigen's templates would be a large part of the build.
set_property(SOURCE src/ops/linalg/decompositions.cc APPEND PROPERTY COMPILE_OPTIONS
  -fno-sanitize=all -fno-sanitize-coverage=inline-8bit-counters)

add_library(sigrun_sanitizer_hooks OBJECT cmake/sanitizer_hooks.cc)
target_link_libraries(sigrun_settings INTERFACE $<TARGET_OBJECTS:sigrun_sanitizer_hooks>)
target_link_options(sigrun_settings INTERFACE -fsanitize=${checks} -Wl,--wrap=__asan_loadN -sMAXIMUM_MEMORY=2GB)
