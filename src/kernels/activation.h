// The float activations that can be fused into the kernel that produces their input.
#pragma once

#include <cstddef>
#include <limits>

namespace sigrun::kernels {

struct Activation {
  enum class Kind {
    kNone,
    /// To [min, max]: Relu, Relu6.
    kClamp,
    /// x < 0 ? alpha * x : x
    kLeakyRelu,
    /// x * relu6(x + 3) / 6
    kHardSwish,
    /// relu6(x + 3) / 6
    kHardSigmoid,
    kSigmoid,
    kTanh,
    /// x * sigmoid(x)
    kSwish,
    kGelu,
    /// GELU's approximation by tanh.
    kGeluTanh,
    kElu,
  };

  Kind kind = Kind::kNone;
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();
  float alpha = 0;
};

/// `output` may be `input`. NaN stays NaN, and an element's result does not depend on its position.
void activate(const Activation& activation, const float* input, float* output, size_t count);

}  // namespace sigrun::kernels
