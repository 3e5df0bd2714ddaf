#include "ops/image/box_selection.h"

#include <algorithm>
#include <cmath>

#include "core/deadline.h"
#include "core/error.h"
#include "core/tensor.h"

namespace sigrun::ops {
namespace {

struct Box {
  explicit Box(const float* corners)
      : top(std::min(corners[0], corners[2])),
        left(std::min(corners[1], corners[3])),
        bottom(std::max(corners[0], corners[2])),
        right(std::max(corners[1], corners[3])),
        area((bottom - top) * (right - left)) {}

  float intersectionOverUnion(const Box& other) const {
    const float height = std::min(bottom, other.bottom) - std::max(top, other.top);
    const float width = std::min(right, other.right) - std::max(left, other.left);
    if ((height <= 0) | (width <= 0)) return 0;
    const float intersection = height * width;
    return intersection / (area + other.area - intersection);
  }

  float top, left, bottom, right, area;
};

struct Candidate {
  int index;
  float score;
  /// How many of the selected boxes its score accounts for.
  int comparedWith;

  bool operator<(const Candidate& other) const {
    return score == other.score ? index > other.index : score < other.score;
  }
};

}  // namespace

std::vector<SelectedBox> selectBoxes(const ScoredBoxes& boxes, const SuppressionRule& rule) {
  // A heap, since usually few of the candidates are ever looked at.
  std::vector<Candidate> heap;
  for (int index = 0; index < boxes.count; ++index) {
    const float score = boxes.scores[index * boxes.scoreStride];
    if (score > rule.scoreThreshold) heap.push_back({index, score, 0});
  }
  std::make_heap(heap.begin(), heap.end());

  const bool isSoft = rule.softSigma > 0;
  const float decay = -0.5f / rule.softSigma;
  std::vector<SelectedBox> selected;
  std::vector<Box> selectedBoxes;
  while (selected.size() < rule.maxSelected && !heap.empty()) {
    checkTimeoutAfter(selected.size());
    std::pop_heap(heap.begin(), heap.end());
    const Candidate candidate = heap.back();
    heap.pop_back();

    const Box box(boxes.corners + candidate.index * boxes.cornerStride);
    const int selectedCount = static_cast<int>(selected.size());
    float score = candidate.score;
    // Backwards, since boxes that overlap tend to have similar scores.
    for (int other = selectedCount - 1; other >= candidate.comparedWith && score > rule.scoreThreshold; --other) {
      const float overlap = box.intersectionOverUnion(selectedBoxes[other]);
      if (isSoft) {
        if (overlap != 0) score *= std::exp(decay * overlap * overlap);
      } else if (overlap > rule.iouThreshold) {
        score = rule.scoreThreshold;
      }
    }

    if (score == candidate.score) {
      selected.push_back({candidate.index, score});
      selectedBoxes.push_back(box);
    } else if (score > rule.scoreThreshold) {
      heap.push_back({candidate.index, score, selectedCount});
      std::push_heap(heap.begin(), heap.end());
    }
  }
  return selected;
}

std::vector<Detection> selectBoxesOfClasses(ScoredBoxes firstClass, int classCount, int classCornerStride,
                                            const SuppressionRule& rule, int64_t maxTotal) {
  std::vector<Detection> best;
  std::vector<Detection> merged;
  SuppressionRule classRule = rule;
  classRule.maxSelected = std::min(rule.maxSelected, maxTotal);
  ScoredBoxes boxes = firstClass;
  for (int classIndex = 0; classIndex < classCount; ++classIndex, ++boxes.scores, boxes.corners += classCornerStride) {
    merged.clear();
    auto earlier = best.begin();
    for (const SelectedBox& box : selectBoxes(boxes, classRule)) {
      for (; earlier != best.end() && earlier->score >= box.score; ++earlier) merged.push_back(*earlier);
      merged.push_back({box.index, classIndex, box.score});
    }
    for (; earlier != best.end(); ++earlier) merged.push_back(*earlier);
    if (maxTotal > 0 && merged.size() >= maxTotal) {
      merged.erase(merged.begin() + static_cast<int>(maxTotal), merged.end());
      // Later classes need only look at boxes that could still enter the list.
      classRule.scoreThreshold = merged.back().score;
    }
    best.swap(merged);
  }
  return best;
}

}  // namespace sigrun::ops
