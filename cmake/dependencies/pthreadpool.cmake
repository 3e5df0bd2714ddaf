sigrun_fetch(pthreadpool
  DEBIAN p/pthreadpool/pthreadpool_0.0~git20240616.560c60d.orig.tar.xz
  SHA256 4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708
  GIT https://github.com/Maratyszcza/pthreadpool REVISION 560c60d342a76076f0557a3946924c6478470044)
sigrun_fetch(fxdiv
  DEBIAN f/fxdiv/fxdiv_0.0~git20200417.b408327.orig.tar.xz
  SHA256 7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b
  GIT https://github.com/Maratyszcza/FXdiv REVISION b408327ac2a15ec3e43352421954f5b1967701d1)

# Its own CMake picks a single-threaded shim under Emscripten.
set(sources portable-api.c memory.c pthreads.c)
list(TRANSFORM sources PREPEND "${pthreadpool_SOURCE_DIR}/src/")
add_library(pthreadpool STATIC ${sources})
target_include_directories(pthreadpool SYSTEM PUBLIC "${pthreadpool_SOURCE_DIR}/include" "${fxdiv_SOURCE_DIR}/include")
# The pool takes over threads that are already running: see src/kernels/thread_pool.cc.
target_compile_definitions(pthreadpool PRIVATE PTHREADPOOL_USE_FUTEX=1 pthread_create=sigrun_adopt_thread)
target_compile_options(pthreadpool PRIVATE -w)
