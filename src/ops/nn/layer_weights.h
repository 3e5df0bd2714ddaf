#pragma once

#include <memory>

#include "kernels/matmul.h"
#include "ops/linear/convolution_shape.h"
#include "ops/op.h"

namespace sigrun::ops {

/// An input that holds the right matrices of several products in one run. It is packed once per model if it is a
/// constant, and else once per run. No size in the layout may be 0.
class LayerWeights {
 public:
  LayerWeights(PrepareContext& op, int index, const kernels::MatrixLayout& layout)
      : index_(index),
        layout_(layout),
        packed_(op.input(index).dtype() == DataType::kFloat ? packedWeights(op, index, layout) : nullptr) {}

  /// The product of `rows` rows with these weights. A row of the left and of the output has one part per matrix.
  kernels::MatrixProduct productFor(const RunContext& run, int rows) const {
    kernels::MatrixProduct product{
        .batchAxes = {{layout_.matrices, layout_.rows(), layout_.matrixStride, layout_.columns}},
        .rowAxes = {{rows, layout_.matrices * layout_.rows(), 0, layout_.matrices * layout_.columns}},
        .right = layout_,
        .packedRight = packed_};
    if (!packed_ && run.input(index_).dtype() == DataType::kFloat) {
      product.packedRight = std::make_shared<kernels::PackedMatrices>(layout_, run.input(index_).data<float>());
    }
    return product;
  }

  /// Float32 or float64.
  void multiply(const RunContext& run, const kernels::MatrixProduct& product, const Tensor& left,
                Tensor& output) const {
    if (!product.packedRight) return kernels::multiplyMatricesPlainly(product, left, run.input(index_), output);
    kernels::multiplyMatrices(product, left.data<float>(), nullptr, nullptr, output.mutableData<float>());
  }

 private:
  int index_;
  kernels::MatrixLayout layout_;
  std::shared_ptr<const kernels::PackedMatrices> packed_;
};

}  // namespace sigrun::ops
