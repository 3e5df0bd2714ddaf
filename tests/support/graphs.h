// Building small graphs, and running them as a model would.
#pragma once

#include <map>

#include "runtime/model.h"

namespace sigrun::testing {

inline Attributes floatAttrs() { return Attributes().setType("T", DataType::kFloat); }

/// The ops of a graph in order, without parameters and constants.
inline std::string opsOf(const Graph& graph) {
  std::string ops;
  for (const auto& node : graph.nodes) {
    if (node->op != structural::kParameter && node->op != structural::kConstant)
      ops += (ops.empty() ? "" : " ") + node->op;
  }
  return ops;
}

inline std::vector<float> floatsIn(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

/// A model whose signatures and initialisers are given as graphs.
class GraphModel final : public ModelSource, public Importer {
 public:
  std::map<std::string, Graph> graphs;
  std::vector<Graph> initializers;

  std::unique_ptr<Model> load(const ModelOptions& options = {}) { return std::make_unique<Model>(*this, options); }

  const char* format() const override { return "test"; }
  std::vector<Signature> signatures() const override {
    std::vector<Signature> all;
    all.reserve(graphs.size());
    for (const auto& [key, graph] : graphs) {
      all.push_back(
          {key, "", std::vector<TensorInfo>(graph.parameters.size()), std::vector<TensorInfo>(graph.results.size())});
    }
    return all;
  }
  Signature describe(Signature signature) const override { return signature; }
  Graph extract(const Signature& signature) const override { return graphs.at(signature.key).clone(); }
  std::vector<Graph> takeInitializers() override { return std::move(initializers); }

  std::vector<std::string> nextFiles() override { return {}; }
  std::unique_ptr<ModelSource> finish() override { return std::make_unique<GraphModel>(std::move(*this)); }
};

}  // namespace sigrun::testing
