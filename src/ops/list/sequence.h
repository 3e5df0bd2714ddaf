#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/object.h"
#include "core/tensor.h"

namespace sigrun::ops {

/// Tensors of one dtype, some of which may not be set yet: what a tensor list and a tensor array both are.
class Sequence : public Object {
 public:
  Sequence(DataType dtype, PartialShape elementShape);
  Sequence(const Sequence& other);
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence() override;

  DataType dtype() const { return dtype_; }
  /// What all elements have in common.
  const PartialShape& elementShape() const { return elementShape_; }
  void narrowElementShape(const PartialShape& shape);

  int64_t size() const { return size_; }
  /// Takes constant time on average for each element that it adds.
  void resize(int64_t size);

  /// Without elements if it is not set. Fails if `index` is out of range.
  const Tensor& at(int64_t index) const;
  /// Fails if the index, the dtype or the shape does not fit.
  void set(int64_t index, Tensor element);

  // In these, an element that is not set reads as zeros, and `hint` is what the op knows about the elements' shape.

  Tensor read(int64_t index, const PartialShape& hint) const;
  Tensor stack(std::span<const int64_t> indices, const PartialShape& hint) const;
  /// Joins all elements along their first axis, and sets `lengths` to their sizes on it. Where `lengths` has a value
  /// already, it is that of an element that is not set.
  Tensor concatenate(const PartialShape& hint, std::vector<int64_t>& lengths) const;

 private:
  std::span<Tensor> elements() const { return {storage_.data<Tensor>(), static_cast<size_t>(size_)}; }

  DataType dtype_;
  PartialShape elementShape_;
  /// Holds `size_` constructed tensors.
  Buffer storage_;
  int64_t size_ = 0;
  /// How deep sequences lie inside this one.
  int nesting_ = 0;
};

/// 0 to `count` - 1.
std::vector<int64_t> allIndices(int64_t count);

/// Views of consecutive rows of `tensor`, as many in each as `lengths` says.
std::vector<Tensor> splitRows(const Tensor& tensor, const Tensor& lengths);

}  // namespace sigrun::ops
