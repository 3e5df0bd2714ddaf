// KISS FFT does the transforms. It is quadratic in each prime factor of the length, so lengths with a large one are
// turned into a convolution of a length without (Bluestein's algorithm).
#include "ops/signal/fourier_transform.h"

#include <kiss_fft_pair.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "core/error.h"

namespace sigrun::ops {
namespace {

using Complex = kiss_fft_cpx;

/// About where the convolution becomes faster.
constexpr int kLargestDirectFactor = 29;
/// Keeps the size of KISS FFT's tables, which it computes in 32 bits, from overflowing.
constexpr int kLengthLimit = 1 << 24;

bool hasOnlySmallFactors(int length) {
  for (int factor = 2; factor <= kLargestDirectFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

Buffer complexBuffer(int64_t count) {
  return {DataType::kDouble, count * static_cast<int64_t>(sizeof(Complex) / sizeof(double))};
}

template <typename Allocate>
Buffer makePlan(Allocate allocate, int length, bool isInverse) {
  size_t size = 0;
  allocate(length, isInverse, nullptr, &size);
  Buffer plan(DataType::kUint8, size);
  allocate(length, isInverse, plan.data(), &size);
  return plan;
}

Complex times(Complex a, Complex b) { return {a.r * b.r - a.i * b.i, a.r * b.i + a.i * b.r}; }
Complex conjugate(Complex a) { return {a.r, -a.i}; }

}  // namespace

FourierTransform::FourierTransform(const Kind& kind) : kind_(kind) {
  if (kind.length > kLengthLimit)
    fail(ErrorCode::kLimit, "a Fourier transform may have at most ", kLengthLimit, " points");
  const bool isDirect = hasOnlySmallFactors(kind.length);
  const int paddedLength = isDirect ? kind.length : kiss_fft_next_fast_size(2 * kind.length - 1);
  isHalved_ = kind.isReal && isDirect && kind.length % 2 == 0;
  plan_ = isHalved_ ? makePlan(kiss_fftr_alloc, kind.length, kind.isInverse)
                    : makePlan(kiss_fft_alloc, paddedLength, isDirect && kind.isInverse);
  input_ = complexBuffer(isHalved_ ? kind.length / 2 + 1 : paddedLength);
  output_ = complexBuffer(isHalved_ ? kind.length / 2 + 1 : paddedLength);
  if (!isDirect) prepareChirp(paddedLength);
}

void FourierTransform::prepareChirp(int paddedLength) {
  chirp_ = complexBuffer(kind_.length);
  chirpSpectrum_ = complexBuffer(paddedLength);
  auto* filter = input_.data<Complex>();
  std::memset(filter, 0, input_.byteSize());
  const double step = (kind_.isInverse ? std::numbers::pi : -std::numbers::pi) / kind_.length;
  for (int i = 0; i < kind_.length; ++i) {
    const double angle = step * static_cast<double>(int64_t{i} * i % (int64_t{2} * kind_.length));
    const Complex chirp{Pair(std::cos(angle)), Pair(std::sin(angle))};
    chirp_.data<Complex>()[i] = chirp;
    filter[i] = filter[(paddedLength - i) % paddedLength] = {chirp.r / paddedLength, -chirp.i / paddedLength};
  }
  kiss_fft(plan_.data<kiss_fft_state>(), filter, chirpSpectrum_.data<Complex>());
}

void FourierTransform::runAsConvolution() {
  auto* work = input_.data<Complex>();
  auto* result = output_.data<Complex>();
  const auto* chirp = chirp_.data<Complex>();
  const int paddedLength = static_cast<int>(input_.byteSize() / sizeof(Complex));
  for (int i = 0; i < paddedLength; ++i) work[i] = i < kind_.length ? times(work[i], chirp[i]) : Complex{};
  kiss_fft(plan_.data<kiss_fft_state>(), work, result);
  // Conjugating before and after makes the forward plan do the inverse.
  for (int i = 0; i < paddedLength; ++i) work[i] = conjugate(times(result[i], chirpSpectrum_.data<Complex>()[i]));
  kiss_fft(plan_.data<kiss_fft_state>(), work, result);
  for (int i = 0; i < kind_.length; ++i) result[i] = times(conjugate(result[i]), chirp[i]);
}

void FourierTransform::runComplex() {
  const int length = kind_.length;
  auto* numbers = input_.data<Complex>();
  if (kind_.isReal && kind_.isInverse) {
    for (int i = length / 2 + 1; i < length; ++i) numbers[i] = conjugate(numbers[length - i]);
  } else if (kind_.isReal) {
    for (int i = length - 1; i >= 0; --i) numbers[i] = Complex{input_.data<Pair>()[i], Pair(0)};
  }

  if (chirp_.data() != nullptr) {
    runAsConvolution();
  } else {
    kiss_fft(plan_.data<kiss_fft_state>(), numbers, output_.data<Complex>());
  }

  if (kind_.isReal && kind_.isInverse) {
    for (int i = 0; i < length; ++i) output_.data<Pair>()[i] = output_.data<Complex>()[i].r;
  }
}

std::span<const FourierTransform::Pair> FourierTransform::run() {
  if (!isHalved_) {
    runComplex();
  } else if (kind_.isInverse) {
    kiss_fftri(plan_.data<kiss_fftr_state>(), input_.data<Complex>(), output_.data<Pair>());
  } else {
    kiss_fftr(plan_.data<kiss_fftr_state>(), input_.data<Pair>(), output_.data<Complex>());
  }
  return {output_.data<Pair>(), kind_.isInverse ? signalSize() : spectrumSize()};
}

}  // namespace sigrun::ops
