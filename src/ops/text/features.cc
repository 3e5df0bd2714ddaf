#include "ops/text/features.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "graph/proto.h"
#include "ops/text/strings.h"

namespace sigrun::ops {
namespace {

using proto::bytesField;
using proto::Fields;

/// Example.features and SequenceExample.context
constexpr uint32_t kFeaturesField = bytesField(1);
constexpr uint32_t kFeatureListsField = bytesField(2);
/// The only field of the messages that wrap a map or a list.
constexpr uint32_t kItemField = bytesField(1);

/// The dtype of a field of Feature.
DataType kindOf(uint32_t label) {
  if (label == bytesField(1)) return DataType::kString;
  if (label == bytesField(2)) return DataType::kFloat;
  require(label == bytesField(3), "a feature is not a list of bytes, floats or int64s");
  return DataType::kInt64;
}

void readMaps(std::span<const std::string> examples, uint32_t mapField, std::span<FeatureColumn> columns,
              void (FeatureColumn::*add)(std::string_view)) {
  // The message under each key in the example at hand. Columns may share a key.
  std::unordered_map<std::string_view, std::string_view> messages;
  std::vector<const std::string_view*> messageOfColumn;
  for (const FeatureColumn& column : columns) messageOfColumn.push_back(&messages[column.key()]);

  for (const std::string& example : examples) {
    for (auto& entry : messages) entry.second = {};
    // Concatenated examples merge, and of two entries with one key the later counts.
    for (Fields field(example); field.next();) {
      if (field.label != mapField) continue;
      for (Fields item(field.bytes); item.next();) {
        if (item.label != kItemField) continue;
        const proto::MapEntry entry(item.bytes);
        const auto found = messages.find(entry.key);
        if (found != messages.end()) found->second = entry.value.empty() ? "" : entry.value;
      }
    }
    for (size_t index = 0; index < columns.size(); ++index) (columns[index].*add)(*messageOfColumn[index]);
  }
}

}  // namespace

FeatureColumn::FeatureColumn(std::string_view key, DataType dtype) : key_(key), dtype_(dtype) {
  requireValidModel(dtype == DataType::kString || dtype == DataType::kFloat || dtype == DataType::kInt64,
                    "a feature cannot be ", dtype);
}

bool FeatureColumn::addCell(std::string_view feature) {
  Fields list(feature);
  const bool hasKind = list.next();
  if (hasKind && kindOf(list.label) != dtype_) {
    fail(ErrorCode::kExecution, "feature ", quoted(key_), " must be ", dtype_, ", got ", kindOf(list.label));
  }
  for (Fields item(list.bytes); item.next();) {
    if (item.number() != 1) continue;
    if (dtype_ == DataType::kString) {
      require(item.label == kItemField, "a list of bytes is malformed");
      strings_.push_back(item.bytes);
    } else if (dtype_ == DataType::kInt64) {
      item.forEachVarint([&](int64_t value) {
        words_.push_back(static_cast<uint32_t>(value));
        words_.push_back(static_cast<uint32_t>(value >> 32));
      });
    } else {
      require(item.bytes.size() % sizeof(float) == 0, "a list of floats is malformed");
      for (size_t offset = 0; offset < item.bytes.size(); offset += sizeof(float)) {
        std::memcpy(&words_.emplace_back(), item.bytes.data() + offset, sizeof(float));
      }
    }
  }
  cellSplits_.push_back(strings_.size() + words_.size() / (dtype_ == DataType::kInt64 ? 2 : 1));
  return hasKind;
}

void FeatureColumn::addFeature(std::string_view message) { isPresent_.push_back(addCell(message)); }

void FeatureColumn::addFeatureList(std::string_view message) {
  for (Fields item(message); item.next();) {
    if (item.label == kItemField) addCell(item.bytes);
  }
  exampleSplits_.push_back(cellSplits_.size() - 1);
  isPresent_.push_back(message.data() != nullptr);
}

Tensor FeatureColumn::values() const {
  Tensor values(dtype_, {cellSplits_.back()});
  if (dtype_ == DataType::kString) {
    StringWriter writer(values);
    for (const std::string_view text : strings_) writer.write(text);
  } else {
    std::ranges::copy(std::as_bytes(std::span(words_)), values.mutableBytes());
  }
  return values;
}

void readFeatures(std::span<const std::string> examples, std::span<FeatureColumn> columns) {
  parseInputMessage("tf.Example", [&] { readMaps(examples, kFeaturesField, columns, &FeatureColumn::addFeature); });
}

void readFeatureLists(std::span<const std::string> examples, std::span<FeatureColumn> columns) {
  parseInputMessage("tf.SequenceExample",
                    [&] { readMaps(examples, kFeatureListsField, columns, &FeatureColumn::addFeatureList); });
}

}  // namespace sigrun::ops
