// Checks and conversions that array and sparse ops share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor.h"

namespace sigrun::ops {

/// `name` says what the tensor is, in the error.
void requireRank(const TensorType& tensor, int rank, const char* name);
void requireRankAtLeast(const TensorType& tensor, int rank, const char* name);
void requireShape(const TensorType& tensor, const Shape& shape, const char* name);
/// Checks that the first dimensions are `prefix`.
void requirePrefix(const TensorType& tensor, const Shape& prefix, const char* name);

/// The elements of an integer vector.
std::vector<int64_t> integerVector(const Tensor& tensor, const char* name);
/// The elements of an integer vector that has one for each of `count` axes.
std::vector<int64_t> integerVector(const Tensor& tensor, int64_t count, const char* name);
/// The shape that an integer vector spells.
Shape shapeIn(const Tensor& tensor);
Tensor indexVector(DataType dtype, std::span<const int64_t> values);

/// Converts between dtypes of real numbers and bool, as C++ does. Floats convert only to floats. It shares the
/// elements if they have that dtype already.
Tensor convertedTo(DataType dtype, const Tensor& tensor);
/// Writes the converted elements to a tensor of the same size.
void convertInto(const Tensor& from, Tensor& to);
/// A scalar 1, or true.
Tensor oneOf(DataType dtype);

/// Sets every element to the only one of `value`.
void fillWith(Tensor& tensor, const Tensor& value);
Tensor filled(const Shape& shape, const Tensor& value);
/// The elements of all parts, one after another, in `shape`.
Tensor joined(std::span<const Tensor> parts, const Shape& shape);

}  // namespace sigrun::ops
