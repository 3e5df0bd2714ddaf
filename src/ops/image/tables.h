// Decoding, resizing and detection.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable nonMaxSuppressionOps();
OpTable resizeOps();

inline std::vector<OpTable> imageTables() { return {nonMaxSuppressionOps(), resizeOps()}; }

}  // namespace sigrun::ops
