// Random epilogues, and what they should do.
#pragma once

#include "kernels/epilogue.h"
#include "support/random.h"

namespace sigrun::testing {

inline kernels::Epilogue randomEpilogue(Random& random, int channels) {
  const auto perChannel = [&] {
    std::vector<float> values(channels + kernels::Epilogue::kPadding);
    for (float& value : values) value = random.real();
    return values;
  };
  kernels::Epilogue epilogue;
  if (random.flag()) {
    epilogue.scale = perChannel();
    epilogue.bias = perChannel();
  }
  using Kind = kernels::Activation::Kind;
  epilogue.activation.kind = random.pick({Kind::kNone, Kind::kNone, Kind::kClamp, Kind::kHardSwish});
  if (epilogue.activation.kind == Kind::kClamp) epilogue.activation = {Kind::kClamp, 0, 6};
  if (epilogue.activation.kind == Kind::kNone && random.flag()) epilogue.slopes = perChannel();
  return epilogue;
}

inline void applyPlainly(const kernels::Epilogue& epilogue, const float* residual, int channels, Tensor& sums) {
  float* values = sums.mutableData<float>();
  for (int i = 0; i < sums.size(); ++i) {
    if (!epilogue.scale.empty()) values[i] = values[i] * epilogue.scale[i % channels] + epilogue.bias[i % channels];
    if (residual != nullptr) values[i] += residual[i];
    if (!epilogue.slopes.empty() && values[i] < 0) values[i] *= epilogue.slopes[i % channels];
  }
  kernels::activate(epilogue.activation, values, values, sums.size());
}

}  // namespace sigrun::testing
