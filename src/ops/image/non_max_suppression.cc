#include <algorithm>

#include "ops/image/box_selection.h"
#include "ops/image/tables.h"

namespace sigrun::ops {
namespace {

template <typename T>
T scalarInput(const RunContext& op, int index, const char* name) {
  require(op.input(index).rank() == 0, name, " must be a scalar, got shape ", op.input(index).shape());
  return op.input(index).item<T>();
}

float checkedIouThreshold(float threshold) {
  require(threshold >= 0 && threshold <= 1, "iou_threshold must be in [0, 1], got ", threshold);
  return threshold;
}

/// Each version adds an input or an output to the one before.
void suppress(RunContext& op, int version) {
  const Tensor& boxes = op.input(0);
  const Tensor& scores = op.input(1);
  require(scores.rank() == 1 && boxes.shape() == Shape{scores.size(), 4},
          "boxes and scores must have shapes [n, 4] and [n], got ", boxes.shape(), " and ", scores.shape());
  SuppressionRule rule{scalarInput<int32_t>(op, 2, "max_output_size"),
                       checkedIouThreshold(version == 1 ? op.attrs().number("iou_threshold", 0.5f)
                                                        : scalarInput<float>(op, 3, "iou_threshold"))};
  if (version >= 3) rule.scoreThreshold = scalarInput<float>(op, 4, "score_threshold");
  if (version == 5) rule.softSigma = scalarInput<float>(op, 5, "soft_nms_sigma");
  require(rule.maxSelected >= 0, "max_output_size must not be negative, got ", rule.maxSelected);
  require(rule.softSigma >= 0, "soft_nms_sigma must not be negative, got ", rule.softSigma);

  const std::vector<SelectedBox> selected =
      selectBoxes({static_cast<int>(scores.size()), boxes.data<float>(), scores.data<float>()}, rule);
  const auto count = static_cast<int32_t>(selected.size());
  const Shape shape{op.attrs().flag("pad_to_max_output_size") ? rule.maxSelected : count};
  Tensor indices = Tensor::zeros(DataType::kInt32, shape);
  Tensor finalScores = Tensor::zeros(DataType::kFloat, shape);
  for (int i = 0; i < count; ++i) {
    indices.mutableData<int32_t>()[i] = selected[i].index;
    finalScores.mutableData<float>()[i] = selected[i].score;
  }
  op.setOutput(0, indices);
  if (version == 5) op.setOutput(1, finalScores);
  if (version >= 4) op.setOutput(version == 5 ? 2 : 1, Tensor::scalar(count));
}

template <int kVersion>
void nonMaxSuppression(RunContext& op) {
  suppress(op, kVersion);
}

void combinedNonMaxSuppression(RunContext& op) {
  const Tensor& boxes = op.input(0);
  const Tensor& scores = op.input(1);
  require(scores.rank() == 3 && boxes.rank() == 4 && boxes.shape().slice(0, 2) == scores.shape().slice(0, 2) &&
              (boxes.dim(2) == 1 || boxes.dim(2) == scores.dim(2)) && boxes.dim(3) == 4,
          "boxes and scores must have shapes [batch, n, 1 or classes, 4] and [batch, n, classes], got ", boxes.shape(),
          " and ", scores.shape());
  const SuppressionRule rule{scalarInput<int32_t>(op, 2, "max_output_size_per_class"),
                             checkedIouThreshold(scalarInput<float>(op, 4, "iou_threshold")),
                             scalarInput<float>(op, 5, "score_threshold")};
  int64_t capacity = scalarInput<int32_t>(op, 3, "max_total_size");
  require(rule.maxSelected > 0 && capacity > 0, "max_output_size_per_class and max_total_size must be positive");
  const int classCount = static_cast<int>(scores.dim(2));
  if (op.attrs().flag("pad_per_class")) capacity = std::min(capacity, rule.maxSelected * classCount);
  const bool clips = op.attrs().flag("clip_boxes", true);

  const int64_t batch = scores.dim(0);
  Tensor keptBoxes = Tensor::zeros(DataType::kFloat, {batch, capacity, 4});
  Tensor keptScores = Tensor::zeros(DataType::kFloat, {batch, capacity});
  Tensor keptClasses = Tensor::zeros(DataType::kFloat, {batch, capacity});
  Tensor counts = Tensor::zeros(DataType::kInt32, {batch});
  const int classCornerStride = boxes.dim(2) == 1 ? 0 : 4;
  for (int64_t image = 0; image < batch && scores.size() != 0; ++image) {
    const ScoredBoxes candidates{static_cast<int>(scores.dim(1)), boxes.row(image).data<float>(),
                                 scores.row(image).data<float>(), static_cast<int>(4 * boxes.dim(2)), classCount};
    int64_t slot = image * capacity;
    for (const Detection& detection : selectBoxesOfClasses(candidates, classCount, classCornerStride, rule, capacity)) {
      const float* corners =
          candidates.corners + detection.index * candidates.cornerStride + detection.classIndex * classCornerStride;
      for (int i = 0; i < 4; ++i) {
        keptBoxes.mutableData<float>()[4 * slot + i] = clips ? std::clamp(corners[i], 0.0f, 1.0f) : corners[i];
      }
      keptScores.mutableData<float>()[slot] = detection.score;
      keptClasses.mutableData<float>()[slot++] = static_cast<float>(detection.classIndex);
      ++counts.mutableData<int32_t>()[image];
    }
  }
  op.setOutput(0, keptBoxes);
  op.setOutput(1, keptScores);
  op.setOutput(2, keptClasses);
  op.setOutput(3, counts);
}

}  // namespace

OpTable nonMaxSuppressionOps() {
  static constexpr OpDefinition kTable[] = {
      {"CombinedNonMaxSuppression", combinedNonMaxSuppression},
      {"NonMaxSuppression", nonMaxSuppression<1>},
      {"NonMaxSuppressionV2", nonMaxSuppression<2>},
      {"NonMaxSuppressionV3", nonMaxSuppression<3>},
      {"NonMaxSuppressionV4", nonMaxSuppression<4>},
      {"NonMaxSuppressionV5", nonMaxSuppression<5>},
  };
  return kTable;
}

}  // namespace sigrun::ops
