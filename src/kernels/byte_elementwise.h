// Element-wise work on quantised bytes. Results are rounded to the nearest step, ties to even, and saturate.
#pragma once

#include <cstdint>

#include "kernels/byte_format.h"

namespace sigrun::kernels {

void quantizeBytes(const float* input, const ByteFormat& format, uint8_t* output, int count);
void dequantizeBytes(const uint8_t* input, const ByteFormat& format, float* output, int count);

/// The signed format with the finest steps that holds 0 exactly and spans `values`. Its scale is NaN if one of them is
/// not finite.
ByteFormat formatSpanning(const float* values, int count);

/// output[i] = table[input[i]]
void lookUpBytes(const uint8_t* input, const uint8_t* table, uint8_t* output, int count);

struct ByteArithmetic {
  enum class Kind { kAdd, kSubtract, kMultiply };

  Kind kind;
  ByteFormat left;
  ByteFormat right;
  ByteResult result;
};

void combineBytes(const ByteArithmetic& arithmetic, const uint8_t* left, const uint8_t* right, uint8_t* output,
                  int count);

}  // namespace sigrun::kernels
