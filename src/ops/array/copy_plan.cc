#include "ops/array/copy_plan.h"

#include <algorithm>
#include <utility>

namespace sigrun::ops {

void CopyPlan::extract(int output, const Shape& shape, int input, const CopyPattern& pattern) {
  kernels::StridedCopy copy(dtype_, pattern);
  if (copy.isContiguous())
    return op_.declareView(output, input, shape, shape.elementCount() != 0 ? pattern.fromOffset : 0);
  op_.declareOutput(output, dtype_, shape);
  steps_.push_back({input, output, std::move(copy)});
}

void CopyPlan::declare(const Shape& shape) {
  shape_ = shape;
  op_.declareOutput(0, dtype_, shape);
}

void CopyPlan::copy(int source, CopyPattern pattern) {
  if (source >= 0) {
    require(op_.input(source).dtype() == dtype_, "input ", source, " is ", op_.input(source), ", expected ", dtype_);
  }
  if (std::ranges::any_of(pattern.axes, [](const kernels::CopyAxis& axis) { return axis.count == 0; })) return;
  steps_.push_back({source, 0, kernels::StridedCopy(dtype_, std::move(pattern))});
}

void CopyPlan::fill(int source, CopyPattern region) {
  region.fromOffset = 0;
  for (kernels::CopyAxis& axis : region.axes) axis.fromStride = 0;
  copy(source, std::move(region));
}

void CopyPlan::fillAll(int source) { fill(source, CopyPattern::box(shape_, shape_, shape_)); }

Computation CopyPlan::finish() {
  if (steps_.empty()) return {};
  const bool needsZero = std::ranges::any_of(steps_, [](const Step& step) { return step.source == kZero; });
  return [steps = std::move(steps_), zero = needsZero ? Tensor::zeros(dtype_, {}) : Tensor()](RunContext& run) {
    for (const Step& step : steps) {
      Tensor& output = run.output(step.output);
      step.copy.run(step.source >= 0 ? run.input(step.source) : step.source == kZero ? zero : output, output);
    }
  };
}

Computation extractFrom(PrepareContext& op, int input, const Shape& shape, const CopyPattern& pattern) {
  CopyPlan plan(op, op.input(input).dtype());
  plan.extract(0, shape, input, pattern);
  return plan.finish();
}

}  // namespace sigrun::ops
