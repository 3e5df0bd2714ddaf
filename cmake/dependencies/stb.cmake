sigrun_fetch(stb
  DEBIAN libs/libstb/libstb_0.0~git20241109.5c20573+ds.orig.tar.xz
  SHA256 a3a5820445a7dd063516bb542a5cd54ced8efc9c5a30bfbaae1bab6dec2c1a74
  GIT https://github.com/nothings/stb REVISION 5c205738c191bcb0abc65c4febfa9bd25ff35234)

# stb_image is one header, which one file compiles. A pixel beyond a short palette would read an uninitialised array.
set_property(SOURCE src/ops/image/lossless_formats.cc APPEND PROPERTY COMPILE_OPTIONS
  "-isystem${stb_SOURCE_DIR}" -ftrivial-auto-var-init=zero)
