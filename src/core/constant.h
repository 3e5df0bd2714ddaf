#pragma once

#include <memory>
#include <string>

#include "core/tensor.h"

namespace sigrun {

/// A constant's elements, rearranged for one kernel without loss.
class PackedTensor {
 public:
  virtual ~PackedTensor() = default;
  /// Writes the original elements to `plain`, which has their dtype and number.
  virtual void unpackInto(Tensor& plain) const = 0;
};

/// An immutable tensor that all signatures and plans of a model share. Once it is packed it lets go of its plain
/// elements, so that weights are in memory once, and gets them back from the packed form if they are asked for again.
class Constant {
 public:
  explicit Constant(Tensor tensor);

  const TensorType& type() const { return type_; }
  Tensor tensor() const;
  /// The same elements, packed forms included, in another shape of the same size.
  Constant reshaped(const Shape& shape) const;

  /// The form stored under `layout`, or nullptr. Equal names must mean the same class and arrangement.
  std::shared_ptr<const PackedTensor> findPacked(const std::string& layout) const;
  void addPacked(std::string layout, std::shared_ptr<const PackedTensor> packed) const;

 private:
  struct Storage;

  TensorType type_;
  std::shared_ptr<Storage> storage_;
};

using ConstantPtr = std::shared_ptr<const Constant>;

ConstantPtr makeConstant(Tensor tensor);

}  // namespace sigrun
