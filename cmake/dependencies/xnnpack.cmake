sigrun_fetch(xnnpack
  DEBIAN x/xnnpack/xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz
  SHA256 90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99
  GIT https://github.com/google/XNNPACK REVISION 4ea82e595b36106653175dcb04b2aa532660d0d8)

# XNNPACK's CMake has no WebAssembly target, so its sources are listed here.
foreach(family scalar wasm wasmsimd wasmrelaxedsimd)
  include("${xnnpack_SOURCE_DIR}/cmake/gen/${family}_microkernels.cmake")
endforeach()

function(sigrun_add_xnnpack_library target)
  set(sources ${ARGN})
  list(TRANSFORM sources PREPEND "${xnnpack_SOURCE_DIR}/")
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC "${xnnpack_SOURCE_DIR}/include" "${xnnpack_SOURCE_DIR}/src")
  target_compile_definitions(${target} PUBLIC XNN_ENABLE_CPUINFO=0 XNN_LOG_LEVEL=0 XNN_ENABLE_GEMM_M_SPECIALIZATION=1)
  target_compile_options(${target} PRIVATE -w "SHELL:-include math.h")
  target_link_libraries(${target} PUBLIC pthreadpool)
endfunction()

file(GLOB library_sources RELATIVE "${xnnpack_SOURCE_DIR}"
  "${xnnpack_SOURCE_DIR}/src/*.c" "${xnnpack_SOURCE_DIR}/src/enums/*.c" "${xnnpack_SOURCE_DIR}/src/operators/*.c"
  "${xnnpack_SOURCE_DIR}/src/reference/*.cc" "${xnnpack_SOURCE_DIR}/src/tables/*.c")
list(FILTER library_sources EXCLUDE REGEX "src/(runtime|subgraph|tensor|memory-planner)\\.c")
file(GLOB config_sources RELATIVE "${xnnpack_SOURCE_DIR}" "${xnnpack_SOURCE_DIR}/src/configs/*.c")
set(microkernels_simd ${PROD_SCALAR_MICROKERNEL_SRCS} ${PROD_WASM_MICROKERNEL_SRCS} ${PROD_WASMSIMD_MICROKERNEL_SRCS})

sigrun_add_xnnpack_library(xnnpack_common ${library_sources} ${microkernels_simd})
set(microkernels_relaxed ${PROD_WASMRELAXEDSIMD_MICROKERNEL_SRCS})
foreach(sources microkernels_simd microkernels_relaxed)
  list(TRANSFORM ${sources} PREPEND "${xnnpack_SOURCE_DIR}/" OUTPUT_VARIABLE paths)
  set_source_files_properties(${paths} PROPERTIES COMPILE_OPTIONS -O2)
endforeach()

# The configs choose among the microkernels by the instruction set that they are compiled for.
sigrun_add_xnnpack_library(xnnpack_simd ${config_sources})
sigrun_add_xnnpack_library(xnnpack_relaxed ${config_sources} ${microkernels_relaxed})
foreach(set IN LISTS SIGRUN_INSTRUCTION_SETS)
  target_compile_options(xnnpack_${set} PRIVATE ${SIGRUN_FLAGS_${set}})
  target_link_libraries(sigrun_kernels_${set} PRIVATE xnnpack_${set} xnnpack_common)
endforeach()
