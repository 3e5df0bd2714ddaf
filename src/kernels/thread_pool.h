// The pthreadpools behind parallelFor().
#pragma once

#include <pthreadpool.h>

namespace sigrun::kernels {

/// The pool of this size, or nullptr while its threads are still starting. The first call starts them.
pthreadpool_t threadPool(int threads);

}  // namespace sigrun::kernels
