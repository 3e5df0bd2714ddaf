sigrun_fetch(farmhash
  DEBIAN f/farmhash/farmhash_0~git20190513.0d859a8.orig.tar.xz
  SHA256 e2fc97337d22a598d1b35697c20a9a9c638abccff2793e2cab12d01eec5bc496
  GIT https://github.com/google/farmhash REVISION 0d859a811870d10f53a594927d0d0b97573ad06d)

add_library(farmhash STATIC "${farmhash_SOURCE_DIR}/src/farmhash.cc")
target_include_directories(farmhash SYSTEM PUBLIC "${farmhash_SOURCE_DIR}/src")
target_compile_definitions(farmhash PUBLIC NAMESPACE_FOR_HASH_FUNCTIONS=farmhash)
target_compile_options(farmhash PRIVATE -w -O2)
target_link_libraries(sigrun_engine PRIVATE farmhash)
