// Dense linear algebra on one matrix, in doubles. No matrix may be empty.
// Each function needs a LibraryHeap.
#pragma once

#include <cstddef>

namespace sigrun::ops {

/// Column-major elements that the caller owns.
struct MatrixView {
  double* data;
  int rows;
  int columns;

  double& operator()(int row, int column) const { return data[size_t(column) * rows + row]; }
};

/// Replaces the lower triangle with its Cholesky factor. Returns false if the matrix is not positive definite.
bool choleskyInPlace(MatrixView matrix);

struct Determinant {
  /// 0 for a singular matrix.
  double sign;
  double logMagnitude;
};

Determinant determinantOf(MatrixView matrix);

/// Replaces `rightSides` with the solutions, and overwrites the matrix. Returns false if it is singular.
bool solveInPlace(MatrixView matrix, MatrixView rightSides);

/// Reads only the lower or the upper triangle.
void solveTriangularInPlace(MatrixView matrix, bool isLower, MatrixView rightSides);

/// Leaves R in the upper triangle of the matrix, and writes as many columns of Q as `q` has.
void qrInPlace(MatrixView matrix, MatrixView q);

/// The values descend. `left` and `right` get as many singular vectors as they have columns: none, all, or one per
/// value. Returns false if the matrix is not finite.
bool singularValuesOf(MatrixView matrix, double* values, MatrixView left, MatrixView right);

/// Reads the lower triangle of a symmetric matrix. The values ascend. `vectors` is square or has no columns. Returns
/// false if the iteration does not converge.
bool eigenvaluesOf(MatrixView matrix, double* values, MatrixView vectors);

}  // namespace sigrun::ops
