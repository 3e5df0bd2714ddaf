// Decoding, resizing and detection.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> imageTables() { return {}; }

}  // namespace sigrun::ops
