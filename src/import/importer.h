// Files come asynchronously and the core is synchronous, so an import goes in rounds: the importer names the files
// that it needs next, and the host gets them all at once and asks again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "import/model_source.h"

namespace sigrun {

/// The host's view of a model's folder. Paths are relative to it, with "/" between their parts.
class FileSet {
 public:
  virtual ~FileSet() = default;
  /// Of the entry file, or of a file that an earlier round named. Absent if the file does not exist.
  virtual std::optional<uint64_t> size(const std::string& path) const = 0;
  /// The range lies within the file. Weights are read straight into their tensors with this.
  virtual void read(const std::string& path, uint64_t offset, std::span<std::byte> destination) const = 0;
};

struct ImportOptions {
  /// Which MetaGraph of a SavedModel. If absent, the only one, else {"serve"}.
  std::optional<std::vector<std::string>> tags;
};

class Importer {
 public:
  virtual ~Importer() = default;
  /// The files to get before the next call, some of which may not exist. Empty once finish() can be called.
  virtual std::vector<std::string> nextFiles() = 0;
  virtual std::unique_ptr<ModelSource> finish() = 0;
};

/// Tells the format from the content of `entry`: a saved_model.pb, a GraphDef, a TF.js graph's JSON or a .tflite.
/// `files` must outlive the importer.
std::unique_ptr<Importer> openModel(const FileSet& files, const std::string& entry, const ImportOptions& options);

}  // namespace sigrun
