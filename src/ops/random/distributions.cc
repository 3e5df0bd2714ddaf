#include "ops/random/distributions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/dispatch.h"
#include "kernels/conversion.h"

namespace sigrun::ops {
namespace {

using enum DataType;

/// In [0, 1), with as many random bits as the fraction of `saved` has.
double nextUniform(Philox& generator, DataType saved) {
  if (saved == kDouble) {
    const uint64_t high = generator.next32() & 0xFFFFF;
    return static_cast<double>(high << 32 | generator.next32()) * 0x1p-52;
  }
  const uint32_t steps = saved == kHalf ? 1 << 10 : saved == kBfloat16 ? 1 << 7 : 1 << 23;
  return static_cast<double>(generator.next32() & (steps - 1)) / steps;
}

/// The Box-Muller transform, which gives normal numbers in pairs.
class NormalStream {
 public:
  NormalStream(const Philox& generator, DataType computed) : generator_(generator), computed_(computed) {}

  double next() {
    hasSpare_ = !hasSpare_;
    if (!hasSpare_) return spare_;
    const double radius = std::sqrt(-2 * std::log(std::max(nextUniform(generator_, computed_), 1e-7)));
    double angle = 2 * std::numbers::pi * nextUniform(generator_, computed_);
    if (computed_ == kFloat) angle = static_cast<float>(angle);
    spare_ = radius * std::cos(angle);
    return radius * std::sin(angle);
  }

 private:
  Philox generator_;
  DataType computed_;
  bool hasSpare_ = false;
  double spare_ = 0;
};

template <typename Next>
void fillReals(Tensor& output, DataType saved, Next next) {
  dispatch(kFloatTypes, output.dtype(), [&]<typename T>() {
    for (T& element : output.mutableValues<T>()) element = static_cast<T>(next());
  });
  if (saved == output.dtype()) return;
  const Tensor exact = output.clone();
  kernels::Row row{static_cast<size_t>(output.size()), {exact.bytes()}, output.mutableBytes()};
  (saved == kHalf ? kernels::roundToHalf : kernels::roundToBfloat16)(row);
}

}  // namespace

void fillUniform(Philox generator, DataType saved, Tensor& output) {
  fillReals(output, saved, [&] { return nextUniform(generator, saved); });
}

void fillNormal(Philox generator, DataType saved, Tensor& output) {
  NormalStream normal(generator, output.dtype());
  fillReals(output, saved, [&] { return normal.next(); });
}

void fillTruncatedNormal(Philox generator, DataType saved, Tensor& output) {
  // Each 16 bytes of output have a stream of their own, since it is not known how many words they will take.
  const int groupSize = output.dtype() == kDouble ? 2 : 4;
  NormalStream normal(generator, output.dtype());
  int drawn = 0;
  fillReals(output, saved, [&] {
    if (drawn++ % groupSize == 0) {
      normal = NormalStream(generator, output.dtype());
      generator.skip(groupSize * kCountsPerSample / 4);
    }
    double sample = normal.next();
    while (std::abs(sample) >= 2) sample = normal.next();
    return sample;
  });
}

void fillUniformIntegers(Philox generator, int64_t low, int64_t high, Tensor& output) {
  require(low < high, "minval must be less than maxval, but they are ", low, " and ", high);
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  dispatch(kIndexTypes, output.dtype(), [&]<typename T>() {
    for (T& element : output.mutableValues<T>()) {
      const uint64_t word = sizeof(T) == 4 ? generator.next32() : generator.next64();
      element = static_cast<T>(static_cast<uint64_t>(low) + word % range);
    }
  });
}

void fillMultinomial(Philox generator, const Tensor& logits, Tensor& output) {
  Tensor samples(kInt64, output.shape());
  for (int64_t row = 0; row < logits.dim(0); ++row) {
    Tensor cumulative = kernels::converted(logits.row(row), kDouble).clone();
    const std::span<double> totals = cumulative.mutableValues<double>();
    double largest = std::numeric_limits<double>::lowest();
    for (const double logit : totals) largest = std::isfinite(logit) ? std::max(largest, logit) : largest;
    double total = 0;
    for (double& entry : totals) {
      if (std::isfinite(entry)) total += std::exp(entry - largest);
      entry = total;
    }
    for (int64_t& sample : samples.mutableValues<int64_t>().subspan(row * output.dim(1), output.dim(1))) {
      sample = std::ranges::upper_bound(totals, nextUniform(generator, kDouble) * total) - totals.begin();
    }
  }
  kernels::convertInto(samples, output);
}

}  // namespace sigrun::ops
