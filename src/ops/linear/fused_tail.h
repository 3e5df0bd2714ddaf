// The element-wise ops that passes fuse into a convolution or a matrix product:
//
//   output = activation(sums * scale + bias + residual)
#pragma once

#include <functional>
#include <string_view>

#include "kernels/epilogue.h"
#include "ops/op.h"

namespace sigrun::ops {

/// Its attributes, beside those of activation_attributes.h.
namespace tail {
/// Float constants.
constexpr std::string_view kScale = "_scale";
constexpr std::string_view kBias = "_bias";
/// PReLU's, in place of an activation.
constexpr std::string_view kSlopes = "_slopes";
/// A flag: the node's last input is the residual.
constexpr std::string_view kHasResidual = "_has_residual";
}  // namespace tail

/// Passes know no shapes, so the operands of a tail may broadcast in any way. Where each varies only along the
/// kernel's columns and the residual has the shape of the sums, the kernel does it all; else they run as ops.
class FusedTail {
 public:
  /// Writes the sums, through epilogue(), to `output`.
  using Kernel = std::function<void(RunContext& op, const float* residual, Tensor& output)>;

  /// The kernel's columns are the last `columns` elements of `sums`; 0 if it takes no epilogue. `attrs` lasts as long
  /// as the node.
  FusedTail(PrepareContext& op, const Attributes& attrs, const TensorType& sums, int64_t columns);

  bool isInKernel() const { return isInKernel_; }
  /// Does nothing unless isInKernel().
  kernels::Epilogue epilogue() const;

  /// Declares the op's output, and returns its computation.
  Computation around(PrepareContext& op, Kernel kernel) const;

 private:
  void applyAsOps(RunContext& op, Tensor values) const;

  const Attributes* attrs_;
  TensorType sums_;
  int64_t columns_;
  Shape outputShape_;
  int residualInput_ = -1;
  bool isInKernel_;
};

}  // namespace sigrun::ops
