sigrun_fetch(kissfft
  DEBIAN k/kissfft/kissfft_131.1.0.orig.tar.gz
  SHA256 76c1aac87ddb7258f34b08a13f0eebf9e53afa299857568346aa5c82bcafaf1a
  GIT https://github.com/mborgerding/kissfft REVISION 131.1.0)

add_library(kissfft STATIC "${kissfft_SOURCE_DIR}/kiss_fft.c" "${kissfft_SOURCE_DIR}/kiss_fftr.c")
target_compile_definitions(kissfft PRIVATE KISS_FFT_USE_ALLOCA)
target_compile_options(kissfft PRIVATE -w -O2 "SHELL:-include kiss_fft_pair.h")
target_include_directories(kissfft SYSTEM PUBLIC "${CMAKE_CURRENT_LIST_DIR}/kissfft" "${kissfft_SOURCE_DIR}")
target_link_libraries(sigrun_engine PRIVATE kissfft)
