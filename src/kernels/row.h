// The unit of element-wise work: one function over equally long runs of elements.
#pragma once

#include <cstddef>

#include "kernels/activation.h"

namespace sigrun::kernels {

struct Row {
  static constexpr int kMaxInputs = 3;

  /// At least 1.
  size_t count = 0;
  /// A kernel may read 16 bytes past the end of each. None overlaps the output.
  const void* inputs[kMaxInputs] = {};
  void* output = nullptr;
  /// For the kernels that apply one.
  const Activation* activation = nullptr;
  /// Kernels run on threads that cannot throw, so one that meets an invalid element says why here.
  const char* fault = nullptr;

  template <typename T>
  const T* input(int index) const {
    return static_cast<const T*>(inputs[index]);
  }
  template <typename T>
  T* outputAs() const {
    return static_cast<T*>(output);
  }
};

using RowKernel = void (*)(Row&);

}  // namespace sigrun::kernels
