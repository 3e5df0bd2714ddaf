// Spectrograms and mel-frequency cepstral coefficients.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "ops/signal/fourier_transform.h"
#include "ops/signal/tables.h"

namespace sigrun::ops {
namespace {

using Pair = FourierTransform::Pair;

struct WindowedTransform {
  explicit WindowedTransform(int64_t windowSize)
      : window(DataType::kDouble, {windowSize}), transform({lengthFor(windowSize), false, true}) {
    // A periodic Hann window.
    for (int i = 0; double& weight : window.mutableValues<double>()) {
      weight = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * i++ / static_cast<double>(windowSize));
    }
  }

  static int lengthFor(int64_t windowSize) {
    return static_cast<int>(std::bit_ceil(static_cast<uint32_t>(windowSize)));
  }

  Tensor window;
  FourierTransform transform;
};

Computation audioSpectrogram(PrepareContext& op) {
  const Shape& audio = op.input(0).shape();
  require(audio.rank() == 2, "the audio must have shape [samples, channels], got ", audio);
  const int64_t windowSize = op.attrs().integer("window_size");
  const int64_t stride = op.attrs().integer("stride");
  require(windowSize >= 2 && windowSize <= 1 << 30 && stride >= 1,
          "window_size must be in [2, 2^30] and stride positive, got ", windowSize, " and ", stride);
  const int64_t frames = audio[0] < windowSize ? 0 : 1 + (audio[0] - windowSize) / stride;
  const int bins = WindowedTransform::lengthFor(windowSize) / 2 + 1;
  op.declareOutput(0, DataType::kFloat, {audio[1], frames, bins});

  return [=, channels = audio[1], isSquared = op.attrs().flag("magnitude_squared")](RunContext& run) {
    auto& [window, transform] = run.cached<WindowedTransform>([&] { return WindowedTransform(windowSize); });
    const double* weights = window.data<double>();
    const float* samples = run.input(0).data<float>();
    float* output = run.output(0).mutableData<float>();
    const auto firstSample = [&](int64_t line) { return samples + line % frames * stride * channels + line / frames; };
    for (int64_t line = 0; line < channels * frames; line += 2) {
      const int64_t partner = std::min(line + 1, channels * frames - 1);
      const float *a = firstSample(line), *b = firstSample(partner);
      const std::span<Pair> frame = transform.input();
      for (int i = 0; i < windowSize; ++i, a += channels, b += channels) frame[i] = Pair{*a, *b} * weights[i];
      std::fill(frame.begin() + windowSize, frame.end(), Pair(0));

      const Pair* bin = transform.run().data();
      for (int i = 0; i < bins; ++i, bin += 2) {
        const Pair power = bin[0] * bin[0] + bin[1] * bin[1];
        const Pair value = isSquared ? power : __builtin_elementwise_sqrt(power);
        output[line * bins + i] = static_cast<float>(value[0]);
        output[partner * bins + i] = static_cast<float>(value[1]);
      }
    }
  };
}

double melOf(double hertz) { return 1127 * std::log1p(hertz / 700); }

/// Triangular filters, evenly spaced in mels. Each bin is shared between the two whose peaks are on either side of it.
class MelFilterBank {
 public:
  MelFilterBank(const Attributes& attrs, int64_t filterCount, int64_t bins, int32_t sampleRate) {
    const double lowest = attrs.number("lower_frequency_limit", 20);
    const double highest = attrs.number("upper_frequency_limit", 4000);
    require(bins >= 2 && sampleRate > 0, "expected at least 2 bins and a positive sample rate, got ", bins, " and ",
            sampleRate);
    require(lowest >= 0 && highest > lowest, "expected 0 <= lower_frequency_limit < upper_frequency_limit");
    const double hertzPerBin = 0.5 * sampleRate / static_cast<double>(bins - 1);
    require(highest / hertzPerBin < static_cast<double>(bins), "upper_frequency_limit ", highest,
            " is above half the sample rate of ", sampleRate);

    firstBin_ = static_cast<int>(1.5 + lowest / hertzPerBin);
    places_ = Tensor(DataType::kDouble, {std::max(static_cast<int>(highest / hertzPerBin) + 1 - firstBin_, 0)});
    const auto top = static_cast<double>(filterCount + 1);
    const double spacing = (melOf(highest) - melOf(lowest)) / top;
    for (int bin = firstBin_; double& place : places_.mutableValues<double>()) {
      place = std::fmax(std::fmin((melOf(bin++ * hertzPerBin) - melOf(lowest)) / spacing, top), 0);
    }
  }

  /// Adds the output of filter i to sums[i + 1]. `sums` has three more elements than there are filters.
  void apply(const float* power, double* sums) const {
    power += firstBin_;
    for (const double place : places_.values<double>()) {
      const double magnitude = std::sqrt(double{*power++});
      const int below = static_cast<int>(place);
      const double upperShare = magnitude * (place - below);
      sums[below] += magnitude - upperShare;
      sums[below + 1] += upperShare;
    }
  }

 private:
  int firstBin_;
  /// Per bin, on a scale on which filter i peaks at i + 1.
  Tensor places_;
};

/// The first rows of the DCT-II matrix.
Tensor cosineBasis(int64_t rows, int64_t size) {
  Tensor basis(DataType::kDouble, {rows, size});
  const auto count = static_cast<double>(size);
  double* to = basis.mutableData<double>();
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < size; ++i) *to++ = std::sqrt(2 / count) * std::cos(std::numbers::pi / count * row * (i + 0.5));
  }
  return basis;
}

Computation mfcc(PrepareContext& op) {
  const Shape& spectrogram = op.input(0).shape();
  require(spectrogram.rank() == 3 && op.input(1).rank() == 0,
          "expected a spectrogram of rank 3 and a scalar sample rate, got shapes ", spectrogram, " and ",
          op.input(1).shape());
  const int64_t filterCount = op.attrs().integer("filterbank_channel_count", 40);
  const int64_t coefficientCount = op.attrs().integer("dct_coefficient_count", 13);
  require(coefficientCount >= 1 && coefficientCount <= filterCount, "dct_coefficient_count must be in [1, ",
          filterCount, "], got ", coefficientCount);
  const Tensor basis = op.cached<Tensor>([&] { return cosineBasis(coefficientCount, filterCount); });
  const MelFilterBank filters(op.attrs(), filterCount, spectrogram[2], op.value(1).item<int32_t>());
  op.declareOutput(0, DataType::kFloat, {spectrogram[0], spectrogram[1], coefficientCount});

  return [basis, filters, filterCount, bins = spectrogram[2]](RunContext& run) {
    constexpr double kSmallestEnergy = 1e-12;
    Tensor sums(DataType::kDouble, {filterCount + 3});
    const std::span<double> energies = sums.mutableValues<double>().subspan(1, filterCount);
    const std::span<const double> cosines = basis.values<double>();
    const std::span<const float> power = run.input(0).values<float>();
    float* output = run.output(0).mutableData<float>();
    for (size_t first = 0; first < power.size(); first += bins) {
      checkTimeoutAfter(cosines.size());
      std::ranges::fill(sums.mutableValues<double>(), 0);
      filters.apply(&power[first], sums.mutableData<double>());
      for (double& energy : energies) energy = std::log(std::max(energy, kSmallestEnergy));
      for (auto cosine = cosines.begin(); cosine != cosines.end();) {
        double coefficient = 0;
        for (const double energy : energies) coefficient += *cosine++ * energy;
        *output++ = static_cast<float>(coefficient);
      }
    }
  };
}

}  // namespace

OpTable audioFeatureOps() {
  static constexpr OpDefinition kTable[] = {
      {"AudioSpectrogram", audioSpectrogram},
      {"Mfcc", mfcc},
  };
  return kTable;
}

}  // namespace sigrun::ops
