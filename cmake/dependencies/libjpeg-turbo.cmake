sigrun_fetch(libjpeg
  DEBIAN libj/libjpeg-turbo/libjpeg-turbo_2.1.5.orig.tar.gz
  SHA256 254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c
  GIT https://github.com/libjpeg-turbo/libjpeg-turbo REVISION 2.1.5)

# The decoder alone, with the settings in libjpeg-turbo/. src/ops/image/jpeg.cc gives it memory and error handling.
set(sources jcomapi jdapimin jdapistd jdarith jaricom jdcoefct jdcolor jddctmgr jdhuff jdinput jdmainct jdmarker jdmaster
  jdphuff jdpostct jdsample jidctfst jidctint jidctred jmemmgr jsimd_none jutils)
list(TRANSFORM sources REPLACE ".+" "${libjpeg_SOURCE_DIR}/\\0.c")
add_library(libjpeg STATIC ${sources})
target_include_directories(libjpeg SYSTEM PUBLIC "${CMAKE_CURRENT_LIST_DIR}/libjpeg-turbo" "${libjpeg_SOURCE_DIR}")
target_compile_options(libjpeg PRIVATE -w "SHELL:-include jconfigint.h")
target_link_libraries(sigrun_engine PRIVATE libjpeg)

# Scaling by 1/2, 1/4 and 1/8 needs only the inverse DCTs of sizes 1, 2, 4 and 8. The linker drops the others once
# nothing names them.
set(unused_sizes 3 5 6 7 9 10 11 12 13 14 15 16)
list(TRANSFORM unused_sizes REPLACE ".+" "jpeg_idct_\\0x\\0=jpeg_idct_islow")
set_source_files_properties("${libjpeg_SOURCE_DIR}/jddctmgr.c" PROPERTIES COMPILE_DEFINITIONS "${unused_sizes}")
