// Diagonals and bands of matrices.
#include <algorithm>

#include "ops/array/copy_plan.h"
#include "ops/array/operands.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

/// From a vector to the diagonal of a square matrix.
CopyPattern ontoDiagonal(int64_t length) { return {{{length, 1, length + 1}}}; }

Computation diag(PrepareContext& op) {
  const TensorType& input = op.input(0);
  requireRankAtLeast(input, 1, "the diagonal");
  CopyPlan plan(op, input.dtype());
  plan.declare(Shape(input.shape()).append(input.shape()));
  plan.fillAll(CopyPlan::kZero);
  plan.copy(0, ontoDiagonal(input.size()));
  return plan.finish();
}

Computation diagPart(PrepareContext& op) {
  const Shape& shape = op.input(0).shape();
  const Shape half = shape.slice(shape.rank() / 2);
  require(half.rank() > 0 && half == shape.slice(0, shape.rank() / 2), "the halves of shape ", shape, " must be equal");
  return extractFrom(op, 0, half, ontoDiagonal(half.elementCount()).invert());
}

/// The diagonals `lowest` to `highest` of a batch of matrices. Packed, they are rows of equal length, highest first.
class Band {
 public:
  /// The first versions of the ops have no input for it, and mean the main diagonal.
  Band(PrepareContext& op, int input) {
    if (input < op.inputCount()) {
      const std::vector<int64_t> k = op.value(input).toIntegers();
      require(op.input(input).rank() <= 1 && (k.size() == 1 || k.size() == 2) && k.front() <= k.back(),
              "k must be a diagonal or a range of them, got ", k);
      lowest_ = op.value(input).values<int32_t>().front();
      highest_ = op.value(input).values<int32_t>().back();
    }
    const std::string_view align = op.node().op.ends_with("V3") ? op.attrs().text("align", "RIGHT_LEFT") : "LEFT_LEFT";
    alignsUpperRight_ = align.starts_with("RIGHT_");
    alignsLowerRight_ = align.ends_with("_RIGHT");
  }

  int64_t count() const { return highest_ - lowest_ + 1; }
  bool isSingle() const { return count() == 1; }
  int64_t rowsFor(int64_t length) const { return length - std::min<int64_t>(highest_, 0); }
  int64_t columnsFor(int64_t length) const { return length + std::max<int64_t>(lowest_, 0); }

  Shape packedShape(const Shape& matrices) const {
    require(matrices.rank() >= 2, "expected matrices, got shape ", matrices);
    for (const int64_t k : {lowest_, highest_}) {
      require(k == 0 || (-matrices[-2] < k && k < matrices[-1]), "shape ", matrices, " has no diagonal ", k);
    }
    Shape packed = matrices.slice(0, matrices.rank() - 2);
    if (!isSingle()) packed.append(count());
    return packed.append(std::min(matrices[-2] - rowsFor(0), matrices[-1] - columnsFor(0)));
  }

  void unpack(const Tensor& packed, Tensor& matrices) const {
    forEachDiagonal(packed, matrices, [&](CopyPattern pattern) {
      kernels::StridedCopy(packed.dtype(), std::move(pattern)).run(packed, matrices);
    });
  }

  void pack(const Tensor& matrices, Tensor& packed) const {
    forEachDiagonal(packed, matrices, [&](CopyPattern pattern) {
      kernels::StridedCopy(packed.dtype(), pattern.invert()).run(matrices, packed);
    });
  }

 private:
  void forEachDiagonal(const TensorType& packed, const TensorType& matrices,
                       FunctionRef<void(CopyPattern)> visit) const {
    const int64_t rows = matrices.dim(-2);
    const int64_t columns = matrices.dim(-1);
    const int64_t longest = packed.dim(-1);
    const int64_t batches = matrices.shape().product(0, matrices.rank() - 2);
    for (int64_t k = lowest_; k <= highest_; ++k) {
      const int64_t row = std::max<int64_t>(-k, 0);
      const int64_t column = std::max<int64_t>(k, 0);
      const int64_t length = std::min(rows - row, columns - column);
      const bool alignsRight = k > 0 ? alignsUpperRight_ : alignsLowerRight_;
      visit({{{batches, packed.size() / batches, rows * columns}, {length, 1, columns + 1}},
             (highest_ - k) * longest + (alignsRight ? longest - length : 0),
             row * columns + column});
    }
  }

  int64_t lowest_ = 0;
  int64_t highest_ = 0;
  bool alignsUpperRight_;
  bool alignsLowerRight_;
};

/// Fills output 0 with the op's last input, or with zeros in the first versions.
void fillWithPadding(RunContext& run) {
  Tensor& output = run.output(0);
  fillWith(output, run.inputCount() > 1 ? run.input(run.inputCount() - 1) : Tensor::zeros(output.dtype(), {}));
}

Computation matrixDiag(PrepareContext& op) {
  const Band band(op, 1);
  const Shape& packed = op.input(0).shape();
  const int packedAxes = band.isSingle() ? 1 : 2;
  requireRankAtLeast(op.input(0), packedAxes, "the diagonal");
  const int64_t leastRows = band.rowsFor(packed[-1]);
  const int64_t leastColumns = band.columnsFor(packed[-1]);
  int64_t rows = op.inputCount() > 1 ? op.value(2).toInteger() : -1;
  int64_t columns = op.inputCount() > 1 ? op.value(3).toInteger() : -1;
  if (rows == -1 && columns == -1) rows = columns = std::max(leastRows, leastColumns);
  const Shape matrices = packed.slice(0, packed.rank() - packedAxes)
                             .append(rows == -1 ? leastRows : rows)
                             .append(columns == -1 ? leastColumns : columns);
  const int64_t slack = std::min(matrices[-2] - leastRows, matrices[-1] - leastColumns);
  require(slack == 0 && (band.isSingle() || packed[-2] == band.count()), "diagonals of shape ", packed,
          " do not fit shape ", matrices);
  op.declareOutput(0, op.input(0).dtype(), matrices);
  return [band](RunContext& run) {
    fillWithPadding(run);
    if (run.input(0).size() != 0) band.unpack(run.input(0), run.output(0));
  };
}

Computation matrixDiagPart(PrepareContext& op) {
  const Band band(op, 1);
  op.declareOutput(0, op.input(0).dtype(), band.packedShape(op.input(0).shape()));
  return [band](RunContext& run) {
    fillWithPadding(run);
    band.pack(run.input(0), run.output(0));
  };
}

Computation matrixSetDiag(PrepareContext& op) {
  const Band band(op, 2);
  requireShape(op.input(1), band.packedShape(op.input(0).shape()), "the diagonal");
  op.declareOutput(0, op.input(0).dtype(), op.input(0).shape());
  return [band](RunContext& run) {
    copyElements(run.input(0), 0, run.output(0), 0, run.input(0).size());
    band.unpack(run.input(1), run.output(0));
  };
}

Computation matrixBandPart(PrepareContext& op) {
  const TensorType& input = op.input(0);
  requireRankAtLeast(input, 2, "the input");
  const int64_t rows = input.dim(-2);
  const int64_t columns = input.dim(-1);
  const auto width = [&](int index, int64_t all) {
    requireRank(op.input(index), 0, "the number of diagonals");
    const int64_t count = op.value(index).toInteger();
    require(count <= all, input, " does not have ", count, " diagonals on one side");
    return count < 0 ? all : count;
  };
  op.declareOutput(0, input.dtype(), input.shape());
  return [rows, columns, below = width(1, rows), above = width(2, columns)](RunContext& run) {
    Tensor& output = run.output(0);
    fillWith(output, Tensor::zeros(output.dtype(), {}));
    for (int64_t start = 0, row = 0; start < output.size(); start += columns, row = (row + 1) % rows) {
      const int64_t begin = std::clamp<int64_t>(row - below, 0, columns);
      copyElements(run.input(0), start + begin, output, start + begin, std::min(row + above + 1, columns) - begin);
    }
  };
}

}  // namespace

OpTable diagonalOps() {
  static constexpr OpDefinition kTable[] = {
      {"Diag", diag},
      {"DiagPart", diagPart},
      {"MatrixDiag", matrixDiag},
      {"MatrixDiagV2", matrixDiag},
      {"MatrixDiagV3", matrixDiag},
      {"MatrixDiagPart", matrixDiagPart},
      {"MatrixDiagPartV2", matrixDiagPart},
      {"MatrixDiagPartV3", matrixDiagPart},
      {"MatrixSetDiag", matrixSetDiag},
      {"MatrixSetDiagV2", matrixSetDiag},
      {"MatrixSetDiagV3", matrixSetDiag},
      {"MatrixBandPart", matrixBandPart},
  };
  return kTable;
}

}  // namespace sigrun::ops
