#include "ops/variable/variable.h"

#include "core/error.h"
#include "ops/model_state.h"

namespace sigrun::ops {

Tensor Variable::read() const {
  require(isInitialized(), "variable \"", name_,
          "\" has no value: it was not restored from a checkpoint, and nothing has assigned it");
  return frozen_ ? frozen_->tensor() : value_;
}

void Variable::assign(Tensor value) {
  // It could come to hold itself, and never be freed.
  requireSupported(value.dtype() != DataType::kResource, "variables of resources are not supported");
  thaw();
  value_ = std::move(value);
}

Tensor& Variable::edit() {
  if (frozen_ || !value_.isUnique()) assign(read().clone());
  return value_;
}

ConstantPtr Variable::freeze() {
  if (!hasThawed_ && value_.hasElements()) frozen_ = makeConstant(std::move(value_));
  return frozen_;
}

void Variable::thaw() {
  if (frozen_) hasThawed_ = true;
  frozen_ = nullptr;
}

Variable& variableIn(const Tensor& handle) { return objectIn<Variable>(handle, "a variable"); }

}  // namespace sigrun::ops
