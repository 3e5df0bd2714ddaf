// Pooling, normalisation, recurrent cells and other layers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable channelNormalizationOps();
OpTable patchOps();
OpTable poolingOps();
OpTable sequenceOps();

inline std::vector<OpTable> nnTables() { return {channelNormalizationOps(), patchOps(), poolingOps(), sequenceOps()}; }

}  // namespace sigrun::ops
