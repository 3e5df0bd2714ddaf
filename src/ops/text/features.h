// The features of a batch of tf.Example or tf.SequenceExample messages, gathered by key.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace sigrun::ops {

/// What a batch holds under one key. A cell is the values of one Feature message: an example has one cell of each
/// plain feature, and one per step of each feature list.
class FeatureColumn {
 public:
  FeatureColumn(std::string_view key, DataType dtype);

  std::string_view key() const { return key_; }
  DataType dtype() const { return dtype_; }
  /// Where the values of each cell begin.
  std::span<const int64_t> cellSplits() const { return cellSplits_; }
  /// Of a feature list: where the cells of each example begin.
  std::span<const int64_t> exampleSplits() const { return exampleSplits_; }
  /// Whether the example has the key. A plain feature that has no kind of value does not count.
  bool isPresent(int64_t example) const { return isPresent_[example]; }
  /// Of all cells.
  Tensor values() const;

  /// Each of these adds an example. The message's data() is null if the example lacks the key.
  void addFeature(std::string_view message);
  void addFeatureList(std::string_view message);

 private:
  /// Returns whether the feature has a kind of value.
  bool addCell(std::string_view feature);

  std::string_view key_;
  DataType dtype_;
  std::vector<std::string_view> strings_;
  /// The bytes of floats or int64s.
  std::vector<uint32_t> words_;
  std::vector<int64_t> cellSplits_{0};
  std::vector<int64_t> exampleSplits_{0};
  std::vector<bool> isPresent_;
};

/// Fills the columns, which then refer to the bytes of `examples`.
void readFeatures(std::span<const std::string> examples, std::span<FeatureColumn> columns);
void readFeatureLists(std::span<const std::string> examples, std::span<FeatureColumn> columns);

}  // namespace sigrun::ops
