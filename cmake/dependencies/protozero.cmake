sigrun_fetch(protozero
  DEBIAN p/protozero/protozero_1.8.1.orig.tar.gz
  SHA256 6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25
  GIT https://github.com/mapbox/protozero REVISION v1.8.1)

target_include_directories(sigrun_engine SYSTEM PRIVATE "${protozero_SOURCE_DIR}/include")
