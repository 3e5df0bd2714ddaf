sigrun_fetch(yyjson
  DEBIAN y/yyjson/yyjson_0.10.0+ds.orig.tar.xz
  SHA256 ae6fde69a193e10afab426ef13f113d6903446405f9db9ee98bfb572bd6c961a
  GIT https://github.com/ibireme/yyjson REVISION 0.10.0)

add_library(yyjson STATIC "${yyjson_SOURCE_DIR}/src/yyjson.c")
target_include_directories(yyjson SYSTEM PUBLIC "${yyjson_SOURCE_DIR}/src")
# strtod is in the download already, and yyjson's own conversion has large tables.
target_compile_definitions(yyjson PUBLIC YYJSON_DISABLE_WRITER=1 YYJSON_DISABLE_UTILS=1 YYJSON_DISABLE_NON_STANDARD=1
                                         YYJSON_DISABLE_FAST_FP_CONV=1)
# Its forced inlining would triple the size.
target_compile_options(yyjson PRIVATE -w "-Dyyjson_inline=inline")
target_link_libraries(sigrun_engine PRIVATE yyjson)
