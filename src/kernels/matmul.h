// Float matrix products, batched and strided.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/epilogue.h"
#include "kernels/packed_matrices.h"

namespace sigrun::kernels {

/// An axis of the output other than its columns, with how far one step along it moves in each array.
struct ProductAxis {
  int size;
  int leftStride;
  int rightStride;
  int outputStride;
};

/// output[batch, row, column] = the sum over k of left[batch, row, k] * right[batch, k, column], where k is contiguous
/// on the left and the columns are in the output. No size in it is 0.
struct MatrixProduct {
  /// The axes along which the right matrix changes, and those along which it does not. The last varies fastest.
  std::vector<ProductAxis> batchAxes;
  std::vector<ProductAxis> rowAxes;
  /// Of one right matrix.
  MatrixLayout right;
  /// The right matrices of all batches, in order. Without it they are packed as they are used.
  std::shared_ptr<const PackedMatrices> packedRight;
  Epilogue epilogue;

  int batches() const;
  int rows() const;
  int64_t multiplyAdds() const { return int64_t{batches()} * rows() * right.rows() * right.columns; }
};

/// `residual` has the layout of the output, or is nullptr.
void multiplyMatrices(const MatrixProduct& product, const float* left, const float* right, const float* residual,
                      float* output);

/// For float64, int64, complex64 and complex128, without packing or an epilogue.
void multiplyMatricesPlainly(const MatrixProduct& product, const Tensor& left, const Tensor& right, Tensor& output);

/// output[rows, columns] = left[rows, depth] * right[depth, columns], all dense and row-major.
void multiplyMatrices(int rows, int depth, int columns, const float* left, const float* right, float* output);

}  // namespace sigrun::kernels
