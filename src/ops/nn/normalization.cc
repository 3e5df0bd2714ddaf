// Batch normalisation and local response normalisation.
#include <algorithm>
#include <cmath>

#include "kernels/channel_normalization.h"
#include "ops/nn/tables.h"
#include "ops/nn/window.h"

namespace sigrun::ops {
namespace {

enum BatchNormInput { kImage, kScale, kOffset, kMean, kVariance };
enum BatchNormOutput { kNormalized, kRunningMean, kRunningVariance, kBatchMean, kBatchVariance, kReserved };

struct BatchNorm {
  kernels::ChannelLayout layout;
  float epsilon;

  void normalize(RunContext& run, const Tensor& mean, const Tensor& variance) const {
    Tensor factors(DataType::kFloat, {layout.channels});
    const float* scale = run.input(kScale).data<float>();
    const float* variances = variance.data<float>();
    for (float& factor : factors.mutableValues<float>()) factor = *scale++ / std::sqrt(*variances++ + epsilon);
    kernels::normalizeChannels(layout, run.input(kImage).data<float>(), mean.data<float>(), factors.data<float>(),
                               run.input(kOffset).data<float>(), run.output(kNormalized).mutableData<float>());
  }
};

/// running = (1 - weight) * previous + weight * correction * batch. With a weight of 1, `previous` may be empty.
void updateRunning(const Tensor& previous, const Tensor& batch, float weight, float correction, Tensor& running) {
  const float* before = previous.data<float>();
  const float* latest = batch.data<float>();
  for (float& value : running.mutableValues<float>()) {
    value = weight * correction * *latest++;
    if (weight != 1) value += (1 - weight) * *before++;
  }
}

Computation fusedBatchNorm(PrepareContext& op) {
  const Shape& shape = op.input(kImage).shape();
  require(shape.rank() == 4 || shape.rank() == 5, "the input must have rank 4 or 5, got shape ", shape);
  const int axis = ImageLayout(op.attrs(), shape.rank() - 2).channelAxis();
  const Shape perChannel{shape[axis]};
  const bool isTraining = op.attrs().flag("is_training", true);
  const float weight = op.attrs().number("exponential_avg_factor", 1);
  for (int index = kScale; index <= (isTraining && weight == 1 ? kOffset : kVariance); ++index) {
    require(op.input(index).shape() == perChannel, "scale, offset, mean and variance must have shape ", perChannel,
            ", got ", op.input(index).shape());
  }
  const BatchNorm norm{{static_cast<int>(shape.product(0, axis)), static_cast<int>(shape[axis]),
                        static_cast<int>(shape.product(axis + 1, shape.rank()))},
                       op.attrs().number("epsilon", 1e-4f)};

  op.declareOutput(kNormalized, DataType::kFloat, shape);
  if (op.isOutputUsed(kReserved)) op.declareConstant(kReserved, Tensor::scalar(0.0f));
  if (!isTraining) {
    for (const int index : {kRunningMean, kBatchMean}) op.declareView(index, kMean, perChannel);
    for (const int index : {kRunningVariance, kBatchVariance}) op.declareView(index, kVariance, perChannel);
    return [norm](RunContext& run) { norm.normalize(run, run.input(kMean), run.input(kVariance)); };
  }

  for (int index = kRunningMean; index <= kBatchVariance; ++index)
    op.declareOutput(index, DataType::kFloat, perChannel);
  return [norm, weight](RunContext& run) {
    Tensor& mean = run.output(kBatchMean);
    Tensor& variance = run.output(kBatchVariance);
    kernels::channelMoments(norm.layout, run.input(kImage).data<float>(), mean.mutableData<float>(),
                            variance.mutableData<float>());
    norm.normalize(run, mean, variance);
    const float samples = static_cast<float>(norm.layout.outer) * static_cast<float>(norm.layout.inner);
    const float besselCorrection = samples / std::max(samples - 1, 1.0f);
    updateRunning(run.input(kMean), mean, weight, 1, run.output(kRunningMean));
    updateRunning(run.input(kVariance), variance, weight, besselCorrection, run.output(kRunningVariance));
  };
}

Computation localResponseNormalization(PrepareContext& op) {
  const Shape& shape = op.input(0).shape();
  require(shape.rank() == 4, "the input must have rank 4, got shape ", shape);
  const int64_t radius = op.attrs().integer("depth_radius", 5);
  require(radius >= 0, "depth_radius must not be negative, got ", radius);
  const kernels::LocalResponse response{static_cast<int>(std::min(radius, shape[3])), op.attrs().number("bias", 1),
                                        op.attrs().number("alpha", 1), op.attrs().number("beta", 0.5f)};
  op.declareOutput(0, DataType::kFloat, shape);
  return [response](RunContext& run) {
    const Tensor& input = run.input(0);
    const int channels = static_cast<int>(input.dim(3));
    kernels::normalizeLocalResponse(response, input.data<float>(), static_cast<int>(input.size()) / channels, channels,
                                    run.output(0).mutableData<float>());
  };
}

}  // namespace

OpTable channelNormalizationOps() {
  static constexpr OpDefinition kTable[] = {
      {"FusedBatchNorm", fusedBatchNorm},
      {"FusedBatchNormV2", fusedBatchNorm},
      {"FusedBatchNormV3", fusedBatchNorm},
      {"LRN", localResponseNormalization},
  };
  return kTable;
}

}  // namespace sigrun::ops
