// A checkpoint: an index of tensors, and shards with their bytes. A partitioned variable is stored in slices, each
// under a key of its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/tensor.h"
#include "import/importer.h"

namespace sigrun::tensorflow {

class Checkpoint {
 public:
  static std::string indexPath(const std::string& prefix) { return prefix + ".index"; }

  /// Reads the index. `prefix` is the path that all its files start with.
  Checkpoint(const FileSet& files, std::string prefix);

  /// The shards that read() needs for this tensor.
  std::vector<std::string> shardsOf(const std::string& key) const;

  /// `slice` is empty for the whole tensor, or as RestoreV2 takes it: "4 5 0,2:-" is the first 2 rows of a 4 x 5
  /// matrix.
  Tensor read(const std::string& key, std::string_view slice) const;

 private:
  struct Entry;

  Entry find(const std::string& key) const;
  std::string shardPath(const Entry& entry) const;
  Tensor readStored(const std::string& key, const Entry& entry) const;

  const FileSet& files_;
  std::string prefix_;
  /// BundleEntryProtos.
  std::unordered_map<std::string, std::string> entries_;
  int64_t shardCount_ = 0;
};

}  // namespace sigrun::tensorflow
