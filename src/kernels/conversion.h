// Converting elements between the numeric dtypes and bool. Only neighbouring dtypes have a kernel; other pairs take
// several steps, which give the same result as one would.
#pragma once

#include "core/data_type.h"
#include "core/tensor.h"
#include "kernels/row.h"

namespace sigrun::kernels {

struct ConversionStep {
  DataType result;
  RowKernel kernel;
};

/// The first step from `from` to another dtype. Integers wrap around. A real number is truncated, and out of range or
/// NaN gives what x86 does: the lowest int32 or int64. Fails if either dtype is not a number or bool.
ConversionStep firstConversionStep(DataType from, DataType to);

/// `tensor` itself if it has that dtype.
Tensor converted(Tensor tensor, DataType to);
/// `to` has as many elements as `from`.
void convertInto(const Tensor& from, Tensor& to);

// Floats to the nearest value of a narrower type, still held as floats.
void roundToHalf(Row& row);
void roundToBfloat16(Row& row);

}  // namespace sigrun::kernels
