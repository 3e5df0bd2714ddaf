# Emscripten ships no libFuzzer, so it is built from LLVM's sources.
sigrun_fetch(llvm
  DEBIAN l/llvm-toolchain-19/llvm-toolchain-19_19.1.7.orig.tar.xz
  SHA256 ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce
  GIT https://github.com/llvm/llvm-project REVISION llvmorg-19.1.7
  PATTERNS "*/compiler-rt/lib/fuzzer/Fuzzer*")
file(GLOB libfuzzer_sources "${llvm_SOURCE_DIR}/compiler-rt/lib/fuzzer/Fuzzer*.cpp")
list(FILTER libfuzzer_sources EXCLUDE REGEX "Interceptors|Darwin|Fuchsia|Windows|Dlsym")
add_library(libfuzzer OBJECT EXCLUDE_FROM_ALL ${libfuzzer_sources})
target_compile_options(libfuzzer PRIVATE -w -O2)

add_executable(fuzzer EXCLUDE_FROM_ALL harness.cc recovery.cc)
set_target_properties(fuzzer PROPERTIES SUFFIX .cjs)
target_include_directories(fuzzer SYSTEM PRIVATE "${protozero_SOURCE_DIR}/include")
target_link_libraries(fuzzer PRIVATE libfuzzer sigrun_engine sigrun_kernels_relaxed)
target_link_options(fuzzer PRIVATE ${node_program_options} -sMODULARIZE
  # The functions that recovery.cc and harness.cc stand in for.
  -Wl,--wrap=__sanitizer_cov_8bit_counters_init
  -Wl,--wrap=_ZN6__asan18ReportGenericErrorEmmmmbmjb
  -Wl,--wrap=_ZN6sigrun10tensorflow21matchesStoredChecksumEjj
  -Wl,--wrap=_ZN6sigrun3ops18verifyPngChecksumsENSt3__217basic_string_viewIcNS1_11char_traitsIcEEEE)
