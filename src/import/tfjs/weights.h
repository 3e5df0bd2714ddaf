// The weights of a TF.js model. Each group of the manifest lists tensors, which lie back to back in its shards joined.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/constant.h"
#include "import/importer.h"
#include "import/tfjs/json.h"

namespace sigrun::tfjs {

/// The paths of all shards. `entry` is that of the JSON file.
std::vector<std::string> shardPaths(Json manifest, const std::string& entry);

class Weights {
 public:
  Weights(Json manifest, const FileSet& files, const std::string& entry);

  /// The weight as the dtype that the graph gives it, since files store 64-bit numbers in 32 bits. nullptr if there is
  /// no such weight.
  ConstantPtr find(std::string_view name, DataType dtype) const;

 private:
  std::unordered_map<std::string, ConstantPtr> weights_;
};

}  // namespace sigrun::tfjs
