// Decoding saved_model.pb.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/signature.h"
#include "import/importer.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

/// One graph of a SavedModel, and how to set it up.
struct MetaGraph {
  struct Asset {
    /// Stands for the file's path in the graph.
    std::string tensor;
    /// Within the folder "assets".
    std::string filename;
  };

  SourceGraph graph;
  /// Sorted by key, as are their inputs and outputs.
  std::vector<Signature> signatures;
  std::vector<Asset> assets;
  /// The node that restores all variables. Empty if there is none.
  std::string restoreOp;
  /// The tensors that take and give a checkpoint's path.
  std::vector<std::string> saverTensors;
  /// The nodes to run after restoring.
  std::vector<std::string> initOps;
  /// Whether TF2 saved it.
  bool hasObjectGraph = false;
  /// Of all MetaGraphs in the file.
  std::vector<std::vector<std::string>> tagSets;
};

/// The MetaGraph that `options` choose. Fails with `not-found` if none has their tags.
MetaGraph parseSavedModel(std::string_view file, const ImportOptions& options);

}  // namespace sigrun::tensorflow
