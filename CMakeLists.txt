cmake_minimum_required(VERSION 3.24)
project(sigrun LANGUAGES C CXX)

if(NOT EMSCRIPTEN)
  message(FATAL_ERROR "sigrun is built with Emscripten. Run `npm run build`, which sets the toolchain up.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The toolchain file turns these on; they would hide the include paths from ccache and clang-tidy.
set(CMAKE_C_USE_RESPONSE_FILE_FOR_INCLUDES OFF)
set(CMAKE_CXX_USE_RESPONSE_FILE_FOR_INCLUDES OFF)

option(SIGRUN_QUICK_LINK "Link without optimising the modules, and keep function names" OFF)
option(SIGRUN_SANITIZE "Check memory accesses and arithmetic" OFF)
option(SIGRUN_FUZZ "With SIGRUN_SANITIZE: fetch libFuzzer, and add the fuzzer" OFF)

# Objects compiled with -pthread also link into the single-threaded modules, so all modules share them.
add_compile_options(-Os -pthread -msimd128 -fwasm-exceptions -DNDEBUG)
add_link_options(-fwasm-exceptions)

# The kernels are built once per instruction set; everything above them once.
set(SIGRUN_INSTRUCTION_SETS simd relaxed)
set(SIGRUN_FLAGS_simd "")
set(SIGRUN_FLAGS_relaxed -mrelaxed-simd)

add_library(sigrun_settings INTERFACE)
target_include_directories(sigrun_settings INTERFACE src)
target_compile_definitions(sigrun_settings INTERFACE _LIBCPP_REMOVE_TRANSITIVE_INCLUDES)
target_compile_options(sigrun_settings INTERFACE -Wall -Wextra -Werror -Wno-sign-compare -Wno-missing-field-initializers)
if(SIGRUN_SANITIZE)
  include(cmake/sanitize.cmake)
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.cc)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.cc)
list(REMOVE_ITEM engine_sources ${kernel_sources})

add_library(sigrun_engine STATIC ${engine_sources})
target_link_libraries(sigrun_engine PUBLIC sigrun_settings)

# Code that runs once per node is built for the smallest download. These three files have loops over weights.
set(small_sources ${engine_sources})
list(FILTER small_sources INCLUDE REGEX "/src/(import/|passes/|graph/(graph|printer|verifier)|runtime/(missing_ops|model))")
list(FILTER small_sources EXCLUDE REGEX "/(checksum|weights|stored_tensor).cc")
set_property(SOURCE ${small_sources} APPEND PROPERTY COMPILE_OPTIONS -Oz)

foreach(set IN LISTS SIGRUN_INSTRUCTION_SETS)
  add_library(sigrun_kernels_${set} STATIC ${kernel_sources})
  target_compile_options(sigrun_kernels_${set} PRIVATE -O2 ${SIGRUN_FLAGS_${set}})
  target_link_libraries(sigrun_kernels_${set} PUBLIC sigrun_settings)
endforeach()

# Its loops are unrolled by hand, and the compiler would only enlarge the code around them, six times over.
set_property(SOURCE src/kernels/pooling.cc APPEND PROPERTY COMPILE_OPTIONS -Os)

# Each of these files fetches one library and links it to the targets that use it.
include(cmake/fetch.cmake)
file(GLOB dependencies CONFIGURE_DEPENDS cmake/dependencies/*.cmake)
foreach(dependency IN LISTS dependencies)
  include(${dependency})
endforeach()

add_subdirectory(bindings)
add_subdirectory(tests)
