// Tiles of 16 columns are faster where their sums fit in registers: where V8 joins pairs of 128-bit operations into
// 256-bit ones, and on processors with 32 vector registers. Elsewhere they spill, and take half as long again. No
// feature test tells which it is, so the two widths are timed. They give the same bits.
#pragma once

#include <cstdint>

namespace sigrun::kernels {

bool usesWideTiles();
/// For tests, in place of the probe.
void setWideTiles(bool isWide);

/// Counts the work of a product, and times the tiles each time that the total has doubled. Not for a parallel task.
void probeTileWidthIfDue(int64_t multiplyAdds);

}  // namespace sigrun::kernels
