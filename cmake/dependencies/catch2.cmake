sigrun_fetch(catch2
  DEBIAN c/catch2/catch2_3.7.1.orig.tar.gz
  SHA256 c991b247a1a0d7bb9c39aa35faf0fe9e19764213f28ffba3109388e62ee0269c
  GIT https://github.com/catchorg/Catch2 REVISION v3.7.1)

# One translation unit builds several times faster than Catch2's hundred.
set(generated "${CMAKE_BINARY_DIR}/catch2")
set(CATCH_CONFIG_DEFAULT_REPORTER console)
set(CATCH_CONFIG_CONSOLE_WIDTH 120)
configure_file("${catch2_SOURCE_DIR}/src/catch2/catch_user_config.hpp.in" "${generated}/catch2/catch_user_config.hpp")
add_library(catch2 STATIC EXCLUDE_FROM_ALL "${catch2_SOURCE_DIR}/extras/catch_amalgamated.cpp")
target_include_directories(catch2 SYSTEM INTERFACE "${catch2_SOURCE_DIR}/src" "${generated}")
target_compile_definitions(catch2 PUBLIC CATCH_CONFIG_NO_POSIX_SIGNALS)
target_compile_options(catch2 PRIVATE -w -O0)
