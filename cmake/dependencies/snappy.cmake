sigrun_fetch(snappy
  DEBIAN s/snappy/snappy_1.2.2.orig.tar.gz
  SHA256 90f74bc1fbf78a6c56b3c4a082a05103b3a56bb17bca1a27e052ea11723292dc
  GIT https://github.com/google/snappy REVISION 1.2.2)

function(sigrun_configure_snappy header)
  set(HAVE_SYS_UIO_H_01 1)
  set(PROJECT_VERSION_MAJOR 1)
  set(PROJECT_VERSION_MINOR 2)
  set(PROJECT_VERSION_PATCH 2)
  configure_file("${snappy_SOURCE_DIR}/snappy-stubs-public.h.in" "${header}")
endfunction()

sigrun_configure_snappy("${CMAKE_BINARY_DIR}/snappy/snappy-stubs-public.h")
add_library(snappy STATIC "${snappy_SOURCE_DIR}/snappy.cc" "${snappy_SOURCE_DIR}/snappy-sinksource.cc")
target_include_directories(snappy SYSTEM PUBLIC "${snappy_SOURCE_DIR}" "${CMAKE_BINARY_DIR}/snappy")
target_compile_options(snappy PRIVATE -w -Oz)
target_link_libraries(sigrun_engine PRIVATE snappy)
