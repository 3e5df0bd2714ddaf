#include "kernels/matmul.h"

#include <algorithm>

#include "core/complex.h"
#include "core/deadline.h"
#include "core/dispatch.h"
#include "kernels/gemm.h"
#include "kernels/parallel.h"
#include "kernels/scratch.h"
#include "kernels/tile_width.h"
#include "kernels/zero_skipper.h"

namespace sigrun::kernels {
namespace {

struct Offsets {
  int left = 0;
  int right = 0;
  int output = 0;
};

int countOf(const std::vector<ProductAxis>& axes) {
  int count = 1;
  for (const ProductAxis& axis : axes) count *= axis.size;
  return count;
}

Offsets offsetsAt(const std::vector<ProductAxis>& axes, int index) {
  Offsets offsets;
  for (auto axis = axes.rbegin(); axis != axes.rend() && index != 0; index /= axis->size, ++axis) {
    const int position = index % axis->size;
    offsets.left += position * axis->leftStride;
    offsets.right += position * axis->rightStride;
    offsets.output += position * axis->outputStride;
  }
  return offsets;
}

/// One block of one batch, whose right matrix has its first needed panel at `weights`.
void multiplyBlock(const MatrixProduct& product, const GemmBlock& block, const float* left, const float* weights,
                   float* output, uintptr_t residualDistance, FunctionRef<void(const Gemm&)> kernel) {
  const ProductAxis inner =
      product.rowAxes.empty() ? ProductAxis{1, 0, 0, product.right.columns} : product.rowAxes.back();
  const float* inputs[kMostBlockRows];
  float* outputs[kMostBlockRows];
  const auto runFrom = [&](int row) {
    return std::min(block.rows - row, inner.size - (block.firstRow + row) % inner.size);
  };
  for (int row = 0; row < block.rows;) {
    const Offsets first = offsetsAt(product.rowAxes, block.firstRow + row);
    for (int step = 0, run = runFrom(row); step < run; ++step, ++row) {
      inputs[row] = left + first.left + step * inner.leftStride;
      outputs[row] = output + first.output + step * inner.outputStride + block.firstColumn;
    }
  }
  kernel({.rows = block.rows,
          .segmentLength = product.right.rows(),
          .inputs = inputs,
          .weights = weights,
          .panelSize = product.right.panelSize(),
          .columns = block.columns,
          .outputs = outputs,
          .epilogue = product.epilogue.inRegisters(block.firstColumn),
          .residualDistance = residualDistance});
  if (!product.epilogue.needsFinishing()) return;
  for (int row = 0; row < block.rows; row += runFrom(row)) {
    product.epilogue.finish(outputs[row], runFrom(row), inner.outputStride, block.firstColumn, block.columns);
  }
}

template <typename T>
void multiplyRow(const MatrixLayout& layout, const T* left, const T* right, T* __restrict output) {
  std::fill_n(output, layout.columns, T());
  for (int k = 0; k < layout.rows(); ++k, right += layout.rowStride) {
    const T factor = left[k];
    for (int column = 0; column < layout.columns; ++column)
      output[column] += factor * right[column * layout.columnStride];
  }
}

}  // namespace

int MatrixProduct::batches() const { return countOf(batchAxes); }

int MatrixProduct::rows() const { return countOf(rowAxes); }

void multiplyMatrices(const MatrixProduct& product, const float* left, const float* right, const float* residual,
                      float* output) {
  const int batches = product.batches();
  const int rows = product.rows();
  // Reading a weight takes about as long as using it four times.
  const int64_t cost = int64_t{batches} * std::max(rows, 4) * product.right.rows() * product.right.columns;
  probeTileWidthIfDue(cost);
  const int lanes = laneCount(cost);
  Scratch scratch;
  const int depth = product.right.rows();
  // The left operand has at least this many elements, however its rows are laid out.
  const std::span sample(left, product.packedRight ? size_t{1} * rows * depth : 0);
  const ZeroSkipper skipper(rows, depth, product.right.columns, sample, scratch);
  const GemmBlocks blocks(rows, depth, product.right.columns, batches >= 2 * lanes ? 1 : lanes, skipper.isFaster());
  const auto panels =
      scratch.reserve<float>(product.packedRight ? 0 : int64_t{depth} * kPanelWidth * panelCount(blocks[0].columns));
  if (!product.packedRight || skipper.isFaster()) scratch.allocate(lanes);

  parallelFor(batches * blocks.count(), cost, [&](int64_t begin, int64_t end, int lane) {
    for (int64_t index = begin; index < end; ++index) {
      const int batch = batches == 1 ? 0 : index / blocks.count();
      const GemmBlock block = blocks[index - batch * blocks.count()];
      const Offsets offsets = offsetsAt(product.batchAxes, batch);
      const float* weights =
          product.packedRight ? product.packedRight->panel(block.firstPanel(), batch) : scratch.at(panels, lane);
      if (product.packedRight && block.wantsPrefetch() && !skipper.isFaster())
        product.packedRight->prefetch(block.firstPanel(), panelCount(block.columns), batch);
      if (!product.packedRight && (index == begin || block.firstRow == 0)) {
        MatrixLayout part = product.right;
        part.columns = block.columns;
        packPanels(part, right + offsets.right + block.firstColumn * part.columnStride, 0, panelCount(part.columns),
                   scratch.at(panels, lane));
      }
      multiplyBlock(product, block, left + offsets.left, weights, output + offsets.output,
                    residualDistance(output, residual), [&](const Gemm& gemm) { skipper.multiply(gemm, lane); });
    }
  });
}

void multiplyMatricesPlainly(const MatrixProduct& product, const Tensor& left, const Tensor& right, Tensor& output) {
  for (int batch = 0; batch < product.batches(); ++batch) {
    const Offsets matrix = offsetsAt(product.batchAxes, batch);
    for (int row = 0; row < product.rows(); ++row) {
      checkTimeoutAfter(int64_t{product.right.rows()} * product.right.columns);
      const Offsets within = offsetsAt(product.rowAxes, row);
      dispatch(Types<double, int64_t, Complex64, Complex128>(), output.dtype(), [&]<typename T>() {
        // Unsigned integers wrap around without undefined behaviour.
        using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
        multiplyRow(product.right, reinterpret_cast<const Number*>(left.data<T>()) + matrix.left + within.left,
                    reinterpret_cast<const Number*>(right.data<T>()) + matrix.right,
                    reinterpret_cast<Number*>(output.mutableData<T>()) + matrix.output + within.output);
      });
    }
  }
}

void multiplyMatrices(int rows, int depth, int columns, const float* left, const float* right, float* output) {
  if (rows == 0 || depth == 0 || columns == 0) {
    std::fill_n(output, rows * columns, 0.0F);
    return;
  }
  const MatrixProduct product{.rowAxes = {{rows, depth, 0, columns}},
                              .right = {.segmentLength = depth, .rowStride = columns, .columns = columns}};
  multiplyMatrices(product, left, right, nullptr, output);
}

}  // namespace sigrun::kernels
