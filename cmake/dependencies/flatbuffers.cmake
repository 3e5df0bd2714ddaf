sigrun_fetch(flatbuffers
  DEBIAN f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz
  SHA256 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b
  GIT https://github.com/google/flatbuffers REVISION v23.5.26)

# Reading and verifying need only the headers.
target_include_directories(sigrun_engine SYSTEM PRIVATE "${flatbuffers_SOURCE_DIR}/include")
target_compile_definitions(sigrun_engine PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
