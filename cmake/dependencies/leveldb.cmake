sigrun_fetch(leveldb
  DEBIAN l/leveldb/leveldb_1.23.orig.tar.gz
  SHA256 9a37f8a6174f09bd622bc723b55881dc541cd50747cbd08831c2a82d620f6d76
  GIT https://github.com/google/leveldb REVISION 1.23)

# Only its CRC-32C, which checkpoints use.
add_library(leveldb_crc32c STATIC "${leveldb_SOURCE_DIR}/util/crc32c.cc")
target_include_directories(leveldb_crc32c SYSTEM PUBLIC "${leveldb_SOURCE_DIR}" PRIVATE "${leveldb_SOURCE_DIR}/include")
target_compile_definitions(leveldb_crc32c PRIVATE LEVELDB_PLATFORM_POSIX LEVELDB_HAS_PORT_CONFIG_H=0)
target_compile_options(leveldb_crc32c PRIVATE -w)
target_link_libraries(sigrun_engine PRIVATE leveldb_crc32c)
