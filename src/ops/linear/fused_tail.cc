#include "ops/linear/fused_tail.h"

#include <algorithm>

#include "ops/evaluate.h"
#include "ops/math/activation_attributes.h"

namespace sigrun::ops {
namespace {

/// Whether an operand of this shape, broadcast to `sums`, only repeats, and does so within every `columns` elements.
bool repeatsAlongColumns(const Shape& operand, const Shape& sums, int64_t columns) {
  if (operand.rank() > sums.rank()) return false;
  int firstAxis = 0;
  while (firstAxis < operand.rank() && operand[firstAxis] == 1) ++firstAxis;
  const Shape varying = operand.slice(firstAxis);
  return varying == sums.slice(sums.rank() - varying.rank()) && columns % varying.elementCount() == 0;
}

std::vector<float> perColumn(const Attributes& attrs, std::string_view name, int64_t columns, float fallback) {
  std::vector<float> values(columns + kernels::Epilogue::kPadding, fallback);
  if (!attrs.has(name)) return values;
  const Tensor operand = attrs.constant(name)->tensor();
  for (int64_t column = 0; column < columns; column += operand.size()) {
    std::ranges::copy(operand.values<float>(), values.begin() + column);
  }
  return values;
}

}  // namespace

FusedTail::FusedTail(PrepareContext& op, const Attributes& attrs, const TensorType& sums, int64_t columns)
    : attrs_(&attrs),
      sums_(sums),
      columns_(columns),
      outputShape_(sums.shape()),
      isInKernel_(columns > 0 && sums.size() > 0 && sums.dtype() == DataType::kFloat) {
  for (const std::string_view name : {tail::kScale, tail::kBias, tail::kSlopes}) {
    if (!attrs.has(name)) continue;
    const Shape& shape = attrs.constant(name)->type().shape();
    outputShape_ = broadcastShapes(outputShape_, shape);
    isInKernel_ = isInKernel_ && repeatsAlongColumns(shape, sums.shape(), columns);
  }
  if (attrs.flag(tail::kHasResidual)) {
    residualInput_ = op.inputCount() - 1;
    outputShape_ = broadcastShapes(outputShape_, op.input(residualInput_).shape());
    isInKernel_ = isInKernel_ && op.input(residualInput_) == sums;
  }
}

kernels::Epilogue FusedTail::epilogue() const {
  kernels::Epilogue epilogue;
  if (!isInKernel_) return epilogue;
  if (attrs_->has(tail::kScale) || attrs_->has(tail::kBias)) {
    epilogue.scale = perColumn(*attrs_, tail::kScale, columns_, 1);
    epilogue.bias = perColumn(*attrs_, tail::kBias, columns_, 0);
  }
  if (attrs_->has(tail::kSlopes)) epilogue.slopes = perColumn(*attrs_, tail::kSlopes, columns_, 0);
  epilogue.activation = activationIn(*attrs_);
  return epilogue;
}

Computation FusedTail::around(PrepareContext& op, Kernel kernel) const {
  op.declareOutput(0, sums_.dtype(), outputShape_);
  const bool isEmpty = residualInput_ < 0 && !attrs_->has(tail::kScale) && !attrs_->has(tail::kBias) &&
                       !attrs_->has(tail::kSlopes) && activationIn(*attrs_).kind == kernels::Activation::Kind::kNone;
  if (isInKernel_ || isEmpty) {
    return [kernel = std::move(kernel), residual = residualInput_](RunContext& run) {
      kernel(run, residual >= 0 ? run.input(residual).data<float>() : nullptr, run.output(0));
    };
  }
  return [kernel = std::move(kernel), *this](RunContext& run) {
    Tensor sums(sums_);
    kernel(run, nullptr, sums);
    applyAsOps(run, std::move(sums));
  };
}

void FusedTail::applyAsOps(RunContext& op, Tensor values) const {
  const auto apply = [&](const char* binaryOp, const Tensor& operand) {
    values = evaluate(binaryOp, {values, operand}, {}, op.state());
  };
  if (attrs_->has(tail::kScale)) apply("Mul", attrs_->constant(tail::kScale)->tensor());
  if (attrs_->has(tail::kBias)) apply("AddV2", attrs_->constant(tail::kBias)->tensor());
  if (residualInput_ >= 0) apply("AddV2", op.input(residualInput_));
  if (attrs_->has(tail::kSlopes)) apply("Prelu", attrs_->constant(tail::kSlopes)->tensor());
  kernels::activate(activationIn(*attrs_), values.data<float>(), op.output(0).mutableData<float>(), values.size());
}

}  // namespace sigrun::ops
