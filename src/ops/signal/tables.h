// Fourier transforms and audio.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable audioFeatureOps();
OpTable fftOps();
OpTable wavOps();

inline std::vector<OpTable> signalTables() { return {audioFeatureOps(), fftOps(), wavOps()}; }

}  // namespace sigrun::ops
