#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "core/constant.h"
#include "core/object.h"
#include "core/tensor.h"

namespace sigrun::ops {

/// A tensor that keeps its value between calls. TF1's reference variables are imported as these too.
class Variable : public Object {
 public:
  explicit Variable(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  bool isInitialized() const { return frozen_ || value_.hasElements(); }

  /// Fails if nothing was assigned yet.
  Tensor read() const;
  void assign(Tensor value);
  /// The value for an update in place. Tensors that were read earlier keep their elements.
  Tensor& edit();

  /// The value as a constant, for a function that only reads the variable. It holds until the next write, after which
  /// isFrozen() is false and this returns nullptr, as it does before the first assignment.
  ConstantPtr freeze();
  bool isFrozen() const { return frozen_ != nullptr; }

 private:
  void thaw();

  std::string name_;
  Tensor value_;
  ConstantPtr frozen_;
  bool hasThawed_ = false;
};

/// The variable that a resource tensor names.
Variable& variableIn(const Tensor& handle);

}  // namespace sigrun::ops
