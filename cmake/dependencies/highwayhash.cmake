# For its SipHash, which is all in headers.
sigrun_fetch(highwayhash
  DEBIAN h/highwayhash/highwayhash_0~git20200803.9490b14.orig.tar.xz
  SHA256 00e76b3387fdb2941301fb1883b8f3d9f0f6cd74be2e3a3776f8dcfbb4564615
  GIT https://github.com/google/highwayhash REVISION 9490b14905490ae8a595fa35e2ab336647f378f1)

target_include_directories(sigrun_engine SYSTEM PRIVATE "${highwayhash_SOURCE_DIR}")
