// Turning random words into samples, as TensorFlow's CPU kernels do.
#pragma once

#include <cstdint>

#include "core/tensor.h"
#include "ops/random/philox.h"

namespace sigrun::ops {

/// TensorFlow sets aside this many counter values for each sample, however few it uses.
constexpr uint64_t kCountsPerSample = 256;

// These fill a float or double tensor. `saved` is the dtype in the file, which may be half or bfloat16.

/// In [0, 1).
void fillUniform(Philox generator, DataType saved, Tensor& output);
void fillNormal(Philox generator, DataType saved, Tensor& output);
/// Normal, but within two standard deviations.
void fillTruncatedNormal(Philox generator, DataType saved, Tensor& output);

/// Fills an int32 or int64 tensor with numbers in [low, high).
void fillUniformIntegers(Philox generator, int64_t low, int64_t high, Tensor& output);

/// Fills each row of an integer matrix with classes that are drawn by the softmax of that row of `logits`.
void fillMultinomial(Philox generator, const Tensor& logits, Tensor& output);

}  // namespace sigrun::ops
