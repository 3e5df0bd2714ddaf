// Fourier transforms and audio.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> signalTables() { return {}; }

}  // namespace sigrun::ops
