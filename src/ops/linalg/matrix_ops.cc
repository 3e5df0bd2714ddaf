// Decompositions and solvers, for each matrix in the last two axes of a float32 or float64 tensor.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/evaluate.h"
#include "ops/library_heap.h"
#include "ops/linalg/decompositions.h"
#include "ops/linalg/tables.h"

namespace sigrun::ops {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// A batch of matrices as the decompositions take them: a private copy, in column-major doubles.
class Matrices {
 public:
  /// All zeros.
  Matrices(const Shape& batch, int64_t rows, int64_t columns)
      : elements_(Tensor::zeros(DataType::kDouble, Shape(batch).append(columns).append(rows))) {}

  static Matrices of(const Tensor& tensor, bool transposes = false) {
    require(tensor.rank() >= 2, "expected matrices, got shape ", tensor.shape());
    Matrices matrices(tensor.shape().slice(0, tensor.rank() - 2), tensor.dim(transposes ? -1 : -2),
                      tensor.dim(transposes ? -2 : -1));
    dispatch(kFloatTypes, tensor.dtype(), [&]<typename T>() {
      const T* from = tensor.data<T>();
      if (transposes) {
        std::copy_n(from, tensor.size(), matrices.elements_.mutableData<double>());
      } else {
        matrices.forEachInRowOrder([&](double& element) { element = *from++; });
      }
    });
    return matrices;
  }

  static Matrices ofSquare(const Tensor& tensor, bool transposes = false) {
    Matrices matrices = of(tensor, transposes);
    require(matrices.rows() == matrices.columns(), "expected square matrices, got shape ", tensor.shape());
    return matrices;
  }

  static Matrices identity(const Shape& batch, int64_t rows, int64_t columns) {
    Matrices matrices(batch, rows, columns);
    for (int index = 0; index < matrices.count(); ++index) {
      for (int i = 0; i < std::min(rows, columns); ++i) matrices[index](i, i) = 1;
    }
    return matrices;
  }

  Shape batch() const { return elements_.shape().slice(0, elements_.rank() - 2); }
  int rows() const { return static_cast<int>(elements_.dim(-1)); }
  int columns() const { return static_cast<int>(elements_.dim(-2)); }
  /// 0 if the matrices are empty.
  int count() const { return elements_.size() == 0 ? 0 : static_cast<int>(elements_.size() / rows() / columns()); }

  MatrixView operator[](int index) {
    return {elements_.mutableData<double>() + index * rows() * columns(), rows(), columns()};
  }

  /// Without the last `droppedAxes` axes, which have size 1.
  Tensor toTensor(DataType dtype, int droppedAxes = 0) {
    Tensor tensor(dtype, batch().append(rows()).append(columns()).slice(0, elements_.rank() - droppedAxes));
    dispatch(kFloatTypes, dtype, [&]<typename T>() {
      T* to = tensor.mutableData<T>();
      forEachInRowOrder([&](double& element) { *to++ = static_cast<T>(element); });
    });
    return tensor;
  }

 private:
  void forEachInRowOrder(FunctionRef<void(double&)> visit) {
    for (int index = 0; index < count(); ++index) {
      const MatrixView matrix = (*this)[index];
      for (int row = 0; row < matrix.rows; ++row) {
        for (int column = 0; column < matrix.columns; ++column) visit(matrix(row, column));
      }
    }
  }

  Tensor elements_;
};

/// Calls `work` with the index of each matrix.
void forEachMatrix(const Matrices& matrices, FunctionRef<void(int)> work) {
  const LibraryHeap heap;
  for (int index = 0; index < matrices.count(); ++index) {
    checkTimeout();
    work(index);
  }
}

void setOutput(RunContext& op, int index, Matrices& matrices, int droppedAxes = 0) {
  op.setOutput(index, matrices.toTensor(op.input(0).dtype(), droppedAxes));
}

/// What TensorFlow gives for vectors that were not asked for.
void setPlaceholder(RunContext& op, int index) { op.setOutput(index, Tensor::zeros(op.input(0).dtype(), {})); }

void fillWithNan(MatrixView matrix) { std::fill_n(matrix.data, matrix.rows * matrix.columns, kNan); }

void cholesky(RunContext& op) {
  Matrices matrices = Matrices::ofSquare(op.input(0));
  forEachMatrix(matrices, [&](int index) {
    const MatrixView matrix = matrices[index];
    if (!choleskyInPlace(matrix)) fillWithNan(matrix);
    for (int column = 0; column < matrix.columns; ++column) std::fill_n(&matrix(0, column), column, 0);
  });
  setOutput(op, 0, matrices);
}

void solveInto(RunContext& op, Matrices& matrices, Matrices& rightSides) {
  forEachMatrix(rightSides, [&](int index) {
    require(solveInPlace(matrices[index], rightSides[index]), "the matrix is not invertible");
  });
  setOutput(op, 0, rightSides);
}

void inverse(RunContext& op) {
  Matrices matrices = Matrices::ofSquare(op.input(0), op.attrs().flag("adjoint"));
  Matrices rightSides = Matrices::identity(matrices.batch(), matrices.rows(), matrices.rows());
  solveInto(op, matrices, rightSides);
}

void requireSystems(const RunContext& op, const Matrices& matrices, const Matrices& rightSides) {
  require(matrices.batch() == rightSides.batch() && matrices.rows() == rightSides.rows(), "matrices of shape ",
          op.input(0).shape(), " do not fit right-hand sides of shape ", op.input(1).shape());
}

void solve(RunContext& op) {
  Matrices matrices = Matrices::ofSquare(op.input(0), op.attrs().flag("adjoint"));
  Matrices rightSides = Matrices::of(op.input(1));
  requireSystems(op, matrices, rightSides);
  solveInto(op, matrices, rightSides);
}

/// An input with its batch axes broadcast against those of the other.
Tensor broadcastBatch(const RunContext& op, int index) {
  const Tensor &input = op.input(index), &other = op.input(1 - index);
  require(input.rank() >= 2 && other.rank() >= 2, "expected matrices, got shapes ", input.shape(), " and ",
          other.shape());
  const Shape shape =
      broadcastShapes(input.shape().slice(0, input.rank() - 2), other.shape().slice(0, other.rank() - 2))
          .append(input.shape().slice(input.rank() - 2));
  return evaluate("BroadcastTo", {input, Tensor::vector(shape.toVector())}, {}, op.state());
}

void triangularSolve(RunContext& op) {
  const bool isAdjoint = op.attrs().flag("adjoint");
  const bool isLower = op.attrs().flag("lower", true) != isAdjoint;
  Matrices matrices = Matrices::ofSquare(broadcastBatch(op, 0), isAdjoint);
  Matrices rightSides = Matrices::of(broadcastBatch(op, 1));
  requireSystems(op, matrices, rightSides);
  forEachMatrix(rightSides, [&](int index) { solveTriangularInPlace(matrices[index], isLower, rightSides[index]); });
  setOutput(op, 0, rightSides);
}

template <bool kIsLogarithmic>
void determinant(RunContext& op) {
  Matrices matrices = Matrices::ofSquare(op.input(0));
  Matrices factors = Matrices::identity(matrices.batch(), 1, 1);
  Matrices logarithms(matrices.batch(), 1, 1);
  forEachMatrix(matrices, [&](int index) {
    const auto [sign, logMagnitude] = determinantOf(matrices[index]);
    *factors[index].data = kIsLogarithmic ? sign : sign * std::exp(logMagnitude);
    *logarithms[index].data = logMagnitude;
  });
  setOutput(op, 0, factors, 2);
  if (kIsLogarithmic) setOutput(op, 1, logarithms, 2);
}

void qr(RunContext& op) {
  Matrices matrices = Matrices::of(op.input(0));
  const int inner = op.attrs().flag("full_matrices") ? matrices.rows() : std::min(matrices.rows(), matrices.columns());
  Matrices q = Matrices::identity(matrices.batch(), matrices.rows(), inner);
  Matrices r(matrices.batch(), inner, matrices.columns());
  forEachMatrix(matrices, [&](int index) {
    qrInPlace(matrices[index], q[index]);
    for (int column = 0; column < matrices.columns(); ++column) {
      std::copy_n(&matrices[index](0, column), std::min(column + 1, inner), &r[index](0, column));
    }
  });
  setOutput(op, 0, q);
  setOutput(op, 1, r);
}

void svd(RunContext& op) {
  Matrices matrices = Matrices::of(op.input(0));
  const int rank = std::min(matrices.rows(), matrices.columns());
  const bool hasVectors = op.attrs().flag("compute_uv", true);
  const auto vectorsOfSize = [&](int size) {
    const int count = op.attrs().flag("full_matrices") ? size : rank;
    return Matrices::identity(matrices.batch(), size, hasVectors ? count : 0);
  };
  Matrices values(matrices.batch(), rank, 1);
  Matrices left = vectorsOfSize(matrices.rows());
  Matrices right = vectorsOfSize(matrices.columns());
  forEachMatrix(matrices, [&](int index) {
    if (singularValuesOf(matrices[index], values[index].data, left[index], right[index])) return;
    for (Matrices* result : {&values, &left, &right}) fillWithNan((*result)[index]);
  });
  setOutput(op, 0, values, 1);
  hasVectors ? setOutput(op, 1, left) : setPlaceholder(op, 1);
  hasVectors ? setOutput(op, 2, right) : setPlaceholder(op, 2);
}

void selfAdjointEig(RunContext& op) {
  Matrices matrices = Matrices::ofSquare(op.input(0));
  const bool hasVectors = op.attrs().flag("compute_v", true);
  Matrices values(matrices.batch(), matrices.rows(), 1);
  Matrices vectors(matrices.batch(), matrices.rows(), hasVectors ? matrices.rows() : 0);
  forEachMatrix(matrices, [&](int index) {
    require(eigenvaluesOf(matrices[index], values[index].data, vectors[index]),
            "the eigenvalues did not converge: the matrix may not be finite");
  });
  setOutput(op, 0, values, 1);
  hasVectors ? setOutput(op, 1, vectors) : setPlaceholder(op, 1);
}

}  // namespace

OpTable matrixDecompositionOps() {
  static constexpr OpDefinition kTable[] = {
      {"Cholesky", cholesky},
      {"LogMatrixDeterminant", determinant<true>},
      {"MatrixDeterminant", determinant<false>},
      {"MatrixInverse", inverse},
      {"MatrixSolve", solve},
      {"MatrixTriangularSolve", triangularSolve},
      {"Qr", qr},
      {"SelfAdjointEigV2", selfAdjointEig},
      {"Svd", svd},
  };
  return kTable;
}

}  // namespace sigrun::ops
