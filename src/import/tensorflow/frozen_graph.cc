#include "import/tensorflow/frozen_graph.h"

#include "core/error.h"
#include "import/files.h"
#include "import/tensorflow/graph_def.h"
#include "import/tensorflow/graph_model.h"

namespace sigrun::tensorflow {
namespace {

class FrozenGraphImporter : public Importer {
 public:
  FrozenGraphImporter(const FileSet& files, std::string entry) : files_(files), entry_(std::move(entry)) {}

  std::vector<std::string> nextFiles() override { return {}; }

  std::unique_ptr<ModelSource> finish() override {
    GraphModel::Parts parts = {.format = "graph-def"};
    blaming(entry_, [&] {
      parts.graph = readGraphDef(files_, entry_);
      requireValidModel(parts.graph.top.nodes().size() != 0, "the graph has no nodes");
      parts.signatures.push_back(defaultSignature(parts.graph));
      // tf.tables_initializer() has this name, and is kept by those who freeze a graph with tables.
      if (const SourceNode* fillTables = parts.graph.top.find("init_all_tables")) {
        parts.initializers.push_back(extractInitializer(parts.graph, *fillTables));
      }
    });
    return std::make_unique<GraphModel>(std::move(parts));
  }

 private:
  const FileSet& files_;
  std::string entry_;
};

}  // namespace

std::unique_ptr<Importer> openFrozenGraph(const FileSet& files, const std::string& entry) {
  return std::make_unique<FrozenGraphImporter>(files, entry);
}

}  // namespace sigrun::tensorflow
