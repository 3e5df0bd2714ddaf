// Decoding, resizing and detection.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable colorOps();
OpTable decodeImageOps();
OpTable detectionPostProcessOps();
OpTable nonMaxSuppressionOps();
OpTable resizeOps();
OpTable warpOps();

inline std::vector<OpTable> imageTables() {
  return {colorOps(), decodeImageOps(), detectionPostProcessOps(), nonMaxSuppressionOps(), resizeOps(), warpOps()};
}

}  // namespace sigrun::ops
