// The last step of TFLite's SSD detectors: from offsets to anchors and scores per class, to a list of detections.
#include <algorithm>
#include <cmath>

#include "ops/image/box_selection.h"
#include "ops/image/tables.h"

namespace sigrun::ops {
namespace {

constexpr int kCorners = 4;

/// Each anchor is y, x, height and width of a box, and each encoding moves and scales its anchor.
Tensor decodeBoxes(const Tensor& encodings, const Tensor& anchors, const Attributes& attrs) {
  const float centreScales[] = {attrs.number("y_scale"), attrs.number("x_scale")};
  const float sizeScales[] = {attrs.number("h_scale"), attrs.number("w_scale")};
  Tensor boxes(DataType::kFloat, anchors.shape());
  for (int64_t index = 0; index < anchors.dim(0); ++index) {
    const float* encoding = encodings.data<float>() + index * encodings.dim(2);
    const float* anchor = anchors.data<float>() + index * kCorners;
    float* corners = boxes.mutableData<float>() + index * kCorners;
    for (int axis = 0; axis < 2; ++axis) {
      const double size = anchor[axis + 2];
      const auto centre = static_cast<float>(double{encoding[axis]} / centreScales[axis] * size + anchor[axis]);
      const auto half = static_cast<float>(0.5 * std::exp(double{encoding[axis + 2]} / sizeScales[axis]) * size);
      corners[axis] = centre - half;
      corners[axis + 2] = centre + half;
    }
  }
  return boxes;
}

/// Suppresses boxes by their best score, whatever its class, and gives the best classes of each that remains.
std::vector<Detection> selectAcrossClasses(const ScoredBoxes& boxes, int classCount, int64_t classesPerBox,
                                           const SuppressionRule& rule) {
  Tensor bestScores(DataType::kFloat, {boxes.count});
  for (int index = 0; index < boxes.count; ++index) {
    const float* scores = boxes.scores + index * boxes.scoreStride;
    bestScores.mutableData<float>()[index] = *std::max_element(scores, scores + classCount);
  }
  std::vector<Detection> detections;
  for (const SelectedBox& box : selectBoxes({boxes.count, boxes.corners, bestScores.data<float>()}, rule)) {
    const float* first = boxes.scores + box.index * boxes.scoreStride;
    std::vector<float> scores(first, first + classCount);
    for (int64_t taken = 0; taken < std::min<int64_t>(classesPerBox, classCount); ++taken) {
      checkTimeout();
      const auto best = std::ranges::max_element(scores);
      detections.push_back({box.index, static_cast<int>(best - scores.begin()), *best});
      *best = -INFINITY;
    }
    // Each box has the same number of places, filled or not.
    detections.resize(detections.size() + std::max<int64_t>(classesPerBox - classCount, 0), {.index = -1});
  }
  return detections;
}

void detectionPostProcess(RunContext& op) {
  const Tensor& encodings = op.input(0);
  const Tensor& scores = op.input(1);
  const Tensor& anchors = op.input(2);
  const Attributes& attrs = op.attrs();
  const int64_t classCount = attrs.integer("num_classes");
  require(anchors.rank() == 2 && anchors.dim(1) == kCorners, "the anchors must have shape [n, 4], got ",
          anchors.shape());
  const Shape perBox{1, anchors.dim(0)};
  require(encodings.rank() == 3 && encodings.shape().slice(0, 2) == perBox && encodings.dim(2) >= kCorners,
          "the box encodings must have shape [1, ", anchors.dim(0), ", 4 or more], got ", encodings.shape());
  require(scores.rank() == 3 && scores.shape().slice(0, 2) == perBox && classCount > 0 && scores.dim(2) >= classCount,
          "the scores must have shape [1, ", anchors.dim(0), ", ", classCount, " or more], got ", scores.shape());
  const int64_t mostBoxes = attrs.integer("max_detections");
  const int64_t classesPerBox = attrs.integer("max_classes_per_detection");
  require(classesPerBox > 0, "max_classes_per_detection must be positive");
  const Shape places{1, Shape{mostBoxes, classesPerBox}.elementCount()};
  Tensor keptBoxes = Tensor::zeros(DataType::kFloat, Shape(places).append(kCorners));
  Tensor keptClasses = Tensor::zeros(DataType::kFloat, places);
  Tensor keptScores = Tensor::zeros(DataType::kFloat, places);

  const Tensor corners = decodeBoxes(encodings, anchors, attrs);
  // A class for the background comes first, if there is one.
  const ScoredBoxes boxes{static_cast<int>(anchors.dim(0)), corners.data<float>(),
                          scores.data<float>() + (scores.dim(2) - classCount), kCorners,
                          static_cast<int>(scores.dim(2))};
  const bool isPerClass = attrs.flag("use_regular_nms");
  // A score that equals the threshold counts.
  const SuppressionRule rule{isPerClass ? attrs.integer("detections_per_class", 100) : mostBoxes,
                             attrs.number("nms_iou_threshold"),
                             std::nextafter(attrs.number("nms_score_threshold"), -INFINITY)};
  require(rule.maxSelected >= 0, "detections_per_class must not be negative");
  const std::vector<Detection> detections =
      isPerClass ? selectBoxesOfClasses(boxes, static_cast<int>(classCount), 0, rule, mostBoxes)
                 : selectAcrossClasses(boxes, static_cast<int>(classCount), classesPerBox, rule);

  for (size_t place = 0; place < detections.size(); ++place) {
    const Detection& detection = detections[place];
    if (detection.index < 0) continue;
    copyElements(corners, int64_t{detection.index} * kCorners, keptBoxes, place * kCorners, kCorners);
    keptClasses.mutableData<float>()[place] = static_cast<float>(detection.classIndex);
    keptScores.mutableData<float>()[place] = detection.score;
  }
  op.setOutput(0, keptBoxes);
  op.setOutput(1, keptClasses);
  op.setOutput(2, keptScores);
  const int64_t count = detections.size() / (isPerClass ? 1 : classesPerBox);
  op.setOutput(3, Tensor::vector<float>({static_cast<float>(count)}));
}

}  // namespace

OpTable detectionPostProcessOps() {
  static constexpr OpDefinition kTable[] = {{"_DetectionPostProcess", detectionPostProcess}};
  return kTable;
}

}  // namespace sigrun::ops
