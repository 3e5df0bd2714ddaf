// The pthreadpools behind parallelFor(), for kernels that hand one to XNNPACK.
#pragma once

#include <pthreadpool.h>

#include <cstdint>

namespace sigrun::kernels {

/// The pool of this size, or nullptr while its threads are still starting. The first call starts them.
pthreadpool_t threadPool(int threads);

/// The pool that parallelFor() would use for work of this cost, or nullptr to stay on this thread.
pthreadpool_t poolFor(int64_t cost);

}  // namespace sigrun::kernels
