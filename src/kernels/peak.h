#pragma once

namespace sigrun::kernels {

/// The rate of 128-bit multiply-adds on registers alone, on one thread. The first call measures it, in some 20 ms.
double peakMultiplyAddsPerSecond();

}  // namespace sigrun::kernels
