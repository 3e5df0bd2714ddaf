#include "kernels/activation.h"

#include <cstring>

#include "kernels/simd_math.h"

namespace sigrun::kernels {
namespace {

SIGRUN_INLINE Float4 hardSigmoid(Float4 x) { return clamp(multiplyAdd(x, hoisted(1.0F / 6), hoisted(0.5F)), 0, 1); }
SIGRUN_INLINE Float4 hardSwish(Float4 x) { return x * hardSigmoid(x); }
SIGRUN_INLINE Float4 swish(Float4 x) { return x * sigmoid4(x); }
SIGRUN_INLINE Float4 elu(Float4 x) { return atLeast(x, hoisted(0)) + expm1OfNegative(atMost(x, hoisted(0))); }

/// Uses (1 + tanh(y)) / 2 = sigmoid(2y).
SIGRUN_INLINE Float4 geluTanh(Float4 x) {
  constexpr float kTwiceRootOf2OverPi = 1.59576912F;
  return x * sigmoid4(x * polynomial(x * x, kTwiceRootOf2OverPi * 0.044715F, kTwiceRootOf2OverPi));
}

using Loop = void (*)(const Activation&, const float*, float*, size_t);

template <Float4 (*kFunction)(Float4), int kVectors = 2>
void apply(const Activation& /*activation*/, const float* input, float* output, size_t count) {
  mapFloats<kVectors>(input, output, count, kFunction);
}

void applyNone(const Activation& /*activation*/, const float* input, float* output, size_t count) {
  if (output != input) std::memcpy(output, input, count * sizeof(float));
}

void applyClamp(const Activation& activation, const float* input, float* output, size_t count) {
  const Float4 min = splat(activation.min);
  const Float4 max = splat(activation.max);
  mapFloats<4>(input, output, count, [&](Float4 x) { return atMost(atLeast(x, min), max); });
}

void applyLeakyRelu(const Activation& activation, const float* input, float* output, size_t count) {
  const Float4 slope = splat(activation.alpha);
  mapFloats<4>(input, output, count, [&](Float4 x) { return leakyRelu4(x, slope); });
}

}  // namespace

void activate(const Activation& activation, const float* input, float* output, size_t count) {
  // In the order of Activation::Kind. Separate functions, so that a call sets up one loop's constants and no more.
  static constexpr Loop kLoops[] = {
      applyNone,       applyClamp,   applyLeakyRelu, apply<hardSwish, 4>, apply<hardSigmoid, 4>,
      apply<sigmoid4>, apply<tanh4>, apply<swish>,   apply<gelu4>,        apply<geluTanh>,
      apply<elu>,
  };
  kLoops[static_cast<int>(activation.kind)](activation, input, output, count);
}

}  // namespace sigrun::kernels
