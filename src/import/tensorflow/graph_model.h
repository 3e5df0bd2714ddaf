#pragma once

#include <string>
#include <vector>

#include "import/model_source.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

/// A model in any of the formats that hold a TensorFlow graph.
class GraphModel : public ModelSource {
 public:
  /// What each format's importer collects.
  struct Parts {
    const char* format = "";
    SourceGraph graph;
    std::vector<Signature> signatures;
    std::vector<std::vector<std::string>> tagSets;
    std::vector<Graph> initializers;
    std::vector<ModelFile> assets;
  };

  explicit GraphModel(Parts parts) : parts_(std::move(parts)) {}

  const char* format() const override { return parts_.format; }
  std::vector<std::vector<std::string>> tagSets() const override { return parts_.tagSets; }
  std::vector<Signature> signatures() const override { return parts_.signatures; }
  Signature describe(Signature signature) const override;
  Graph extract(const Signature& signature) const override;
  std::vector<Graph> takeInitializers() override { return std::move(parts_.initializers); }
  std::vector<ModelFile> takeAssets() override { return std::move(parts_.assets); }

 private:
  Parts parts_;
};

/// Fills in the dtypes and shapes that a file's own signature leaves out. A tensor that the graph lacks is passed over,
/// so that it fails that signature alone.
void completeSavedSignature(const SourceGraph& graph, Signature& signature);

/// The nodes of the top level that are no node's input.
std::vector<const SourceNode*> unconsumedNodes(const SourceGraph& graph);

/// For a file without signatures: from the placeholders to the nodes that nothing consumes, `ignored` aside.
Signature defaultSignature(const SourceGraph& graph, const std::vector<const SourceNode*>& ignored = {});

/// The graph that runs one node and what it depends on.
Graph extractInitializer(const SourceGraph& graph, const SourceNode& node);

}  // namespace sigrun::tensorflow
