#pragma once

#include <memory>
#include <span>

#include "core/memory.h"

namespace sigrun::ops {

/// A discrete Fourier transform of one length, in O(n log n). It works on two signals at once, one in each lane of
/// its numbers. Making one costs about as much as running it ten times, so keep it.
class FourierTransform {
 public:
  /// The same element of the two signals.
  using Pair = double __attribute__((ext_vector_type(2)));

  struct Kind {
    int length;
    /// Not scaled by 1 / length.
    bool isInverse;
    /// The signal is real, and the spectrum holds only its first length / 2 + 1 bins.
    bool isReal;

    bool operator==(const Kind&) const = default;
  };

  /// The length must be positive.
  explicit FourierTransform(const Kind& kind);

  const Kind& kind() const { return kind_; }

  /// For the caller to fill. Complex numbers are a real part followed by an imaginary one.
  std::span<Pair> input() const { return {input_.data<Pair>(), kind_.isInverse ? spectrumSize() : signalSize()}; }
  /// The result is valid until the next call. The input is overwritten.
  std::span<const Pair> run();

 private:
  size_t signalSize() const { return kind_.isReal ? kind_.length : 2 * kind_.length; }
  size_t spectrumSize() const { return 2 * (kind_.isReal ? kind_.length / 2 + 1 : kind_.length); }

  void prepareChirp(int paddedLength);
  void runComplex();
  void runAsConvolution();

  Kind kind_;
  /// Whether KISS FFT's real transform takes this length. Other real signals go through a complex transform.
  bool isHalved_ = false;
  Buffer plan_;
  Buffer input_;
  Buffer output_;
  // Only for a length with a large prime factor.
  Buffer chirp_;
  Buffer chirpSpectrum_;
};

/// The transforms that a node used last, one per axis, since its shapes change more often than its lengths.
class FourierTransformCache {
 public:
  std::shared_ptr<FourierTransform> get(int slot, const FourierTransform::Kind& kind) {
    std::shared_ptr<FourierTransform>& held = slots_[slot];
    if (!held || held->kind() != kind) held = std::make_shared<FourierTransform>(kind);
    return held;
  }

 private:
  std::shared_ptr<FourierTransform> slots_[3];
};

}  // namespace sigrun::ops
