sigrun_fetch(eigen
  DEBIAN e/eigen3/eigen3_3.4.0.orig.tar.bz2
  SHA256 b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
  GIT https://gitlab.com/libeigen/eigen REVISION 3.4.0)

# Eigen is all templates, and one file instantiates them.
set_property(SOURCE src/ops/linalg/decompositions.cc APPEND PROPERTY COMPILE_OPTIONS
  "-isystem${eigen_SOURCE_DIR}" -DEIGEN_MPL2_ONLY -DEIGEN_NO_IO -DEIGEN_DONT_PARALLELIZE -DEIGEN_STACK_ALLOCATION_LIMIT=0)
