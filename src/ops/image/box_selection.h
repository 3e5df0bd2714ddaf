// Greedy non-maximum suppression, for TensorFlow's ops and TFLite's detection post-processing.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace sigrun::ops {

/// Box i is the four floats y1, x1, y2, x2 at `corners + i * cornerStride`: any two opposite corners. Its score is
/// `scores[i * scoreStride]`.
struct ScoredBoxes {
  int count;
  const float* corners;
  const float* scores;
  int cornerStride = 4;
  int scoreStride = 1;
};

struct SuppressionRule {
  int64_t maxSelected;
  /// A box is dropped if its intersection over union with a selected one is above this.
  float iouThreshold;
  /// Only scores above this count.
  float scoreThreshold = -std::numeric_limits<float>::infinity();
  /// If positive, overlaps lower a box's score (Soft-NMS) and `iouThreshold` is not used.
  float softSigma = 0;
};

struct SelectedBox {
  int index;
  float score;
};

/// The boxes that remain, best first. Of equal scores the lower index wins.
std::vector<SelectedBox> selectBoxes(const ScoredBoxes& boxes, const SuppressionRule& rule);

struct Detection {
  int index;
  int classIndex;
  float score;
};

/// selectBoxes() for each of `classCount` classes, then the best `maxTotal` of all, of equals the lower class first.
/// A class's scores are one float, and its corners `classCornerStride` floats, after those of the class before.
std::vector<Detection> selectBoxesOfClasses(ScoredBoxes firstClass, int classCount, int classCornerStride,
                                            const SuppressionRule& rule, int64_t maxTotal);

}  // namespace sigrun::ops
