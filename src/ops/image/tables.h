// Decoding, resizing and detection.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable resizeOps();

inline std::vector<OpTable> imageTables() { return {resizeOps()}; }

}  // namespace sigrun::ops
