#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/signature.h"
#include "graph/graph.h"

namespace sigrun {

struct ModelFile {
  std::string path;
  std::string contents;
};

/// An imported model, whatever its format. It holds no reference to the files that it came from.
class ModelSource {
 public:
  virtual ~ModelSource() = default;

  /// "saved-model", "graph-def", "tfjs" or "tflite".
  virtual const char* format() const = 0;
  /// Every tag set in the file. Only SavedModels have them.
  virtual std::vector<std::vector<std::string>> tagSets() const { return {}; }
  virtual std::vector<Signature> signatures() const = 0;

  /// Fills in the dtypes and shapes of a signature that a user built, as far as the file tells them.
  /// Fails with `not-found` for a tensor that the graph lacks.
  virtual Signature describe(Signature signature) const = 0;

  /// The graph that takes the signature's inputs and returns its outputs, both in order. It has only the nodes that
  /// those need, and shares its constants with every other graph of this model. An op that we lack is left in it.
  virtual Graph extract(const Signature& signature) const = 0;

  /// Graphs without parameters to run once, in order: they restore variables and fill tables. Called once.
  virtual std::vector<Graph> takeInitializers() { return {}; }
  /// The files that ops may read, by the paths that the graphs give them. Called once.
  virtual std::vector<ModelFile> takeAssets() { return {}; }
  /// Files that came with the model for its users, such as labels, as one ZIP archive. Empty if there are none.
  virtual std::string attachedArchive() const { return {}; }
};

}  // namespace sigrun
