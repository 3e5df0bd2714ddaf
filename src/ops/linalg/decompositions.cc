// The only file that includes Eigen. Every distinct expression adds to the download and to the build time, so all
// matrices have one type and one storage order.
#include "ops/linalg/decompositions.h"

#include <cstdlib>

#include "core/deadline.h"
#include "ops/library_heap.h"

// Eigen has no setting for its allocator, but its calls of std::malloc() find these first.
namespace Eigen::internal::std {
using namespace ::std;
inline void* malloc(size_t size) { return sigrun::ops::LibraryHeap::allocate(size); }
inline void free(void* block) { sigrun::ops::LibraryHeap::release(block); }
/// Not defined, so that a use does not link.
void* realloc(void* block, size_t size);
}  // namespace Eigen::internal::std

// Nor can it be interrupted. But each decomposition takes rows, columns or blocks of a matrix in all its outer loops,
// and
// this gives those a member whose constructor checks the time.
#define EIGEN_MAPBASE_PLUGIN "ops/linalg/eigen_timeout.inc"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <cmath>

namespace sigrun::ops {
namespace {

using Matrix = Eigen::MatrixXd;

Eigen::Map<Matrix> mapped(MatrixView view) { return {view.data, view.rows, view.columns}; }

}  // namespace

bool choleskyInPlace(MatrixView matrix) {
  const Eigen::LLT<Matrix> factors(mapped(matrix));
  mapped(matrix) = factors.matrixLLT();
  return factors.info() == Eigen::Success;
}

Determinant determinantOf(MatrixView matrix) {
  const Eigen::PartialPivLU<Matrix> factors(mapped(matrix));
  Determinant determinant{static_cast<double>(factors.permutationP().determinant()), 0};
  for (int i = 0; i < matrix.rows; ++i) {
    const double pivot = factors.matrixLU()(i, i);
    determinant.sign *= std::abs(pivot) > 0 ? std::copysign(1.0, pivot) : pivot;
    determinant.logMagnitude += std::log(std::abs(pivot));
  }
  return determinant;
}

bool solveInPlace(MatrixView matrix, MatrixView rightSides) {
  const Eigen::PartialPivLU<Matrix> factors(mapped(matrix));
  for (int i = 0; i < matrix.rows; ++i) {
    if (factors.matrixLU()(i, i) == 0) return false;
  }
  mapped(matrix) = factors.matrixLU();
  mapped(rightSides) = factors.permutationP() * mapped(rightSides);
  mapped(matrix).triangularView<Eigen::UnitLower>().solveInPlace(mapped(rightSides));
  solveTriangularInPlace(matrix, false, rightSides);
  return true;
}

void solveTriangularInPlace(MatrixView matrix, bool isLower, MatrixView rightSides) {
  // Eigen's solver takes no blocks of its own, so a timeout would have to wait for all columns.
  constexpr int kColumnsAtOnce = 128;
  for (int first = 0; first < rightSides.columns; first += kColumnsAtOnce) {
    checkTimeout();
    Eigen::Map<Matrix> columns(rightSides.data + first * rightSides.rows, rightSides.rows,
                               std::min(kColumnsAtOnce, rightSides.columns - first));
    if (isLower) {
      mapped(matrix).triangularView<Eigen::Lower>().solveInPlace(columns);
    } else {
      mapped(matrix).triangularView<Eigen::Upper>().solveInPlace(columns);
    }
  }
}

void qrInPlace(MatrixView matrix, MatrixView q) {
  const Eigen::HouseholderQR<Matrix> factors(mapped(matrix));
  mapped(matrix) = factors.matrixQR();
  Matrix columns = Matrix::Identity(q.rows, q.columns);
  factors.householderQ().applyThisOnTheLeft(columns);
  mapped(q) = columns;
}

bool singularValuesOf(MatrixView matrix, double* values, MatrixView left, MatrixView right) {
  const bool isFull = left.columns == matrix.rows && right.columns == matrix.columns;
  const int vectors = isFull ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
  const Eigen::JacobiSVD<Matrix, Eigen::HouseholderQRPreconditioner> factors(mapped(matrix),
                                                                             left.columns != 0 ? vectors : 0);
  if (factors.info() != Eigen::Success) return false;
  Eigen::Map<Eigen::VectorXd>(values, factors.singularValues().size()) = factors.singularValues();
  if (left.columns == 0) return true;
  mapped(left) = factors.matrixU();
  mapped(right) = factors.matrixV();
  return true;
}

bool eigenvaluesOf(MatrixView matrix, double* values, MatrixView vectors) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(
      mapped(matrix), vectors.columns != 0 ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return false;
  Eigen::Map<Eigen::VectorXd>(values, matrix.rows) = solver.eigenvalues();
  if (vectors.columns != 0) mapped(vectors) = solver.eigenvectors();
  return true;
}

}  // namespace sigrun::ops
