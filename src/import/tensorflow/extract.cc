#include "import/tensorflow/extract.h"

#include <algorithm>
#include <unordered_set>

#include "import/tensorflow/graph_writer.h"

namespace sigrun::tensorflow {

Graph extractGraph(const SourceGraph& source, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches) {
  return Expansion::of(
      [&](Expansion& expansion) { return GraphWriter::writeScope({source, source.top, expansion}, feeds, fetches); });
}

std::vector<const SourceNode*> reachedNodes(const SourceGraph& source, const NodeSet& scope,
                                            std::span<const Endpoint> feeds, std::span<const Endpoint> fetches) {
  std::unordered_set<const SourceNode*> fedNodes;
  for (const Endpoint& feed : feeds) fedNodes.insert(feed.node);
  std::unordered_set<const SourceNode*> seen;
  std::vector<const SourceNode*> nodes;
  const auto reach = [&](Endpoint endpoint) {
    const bool isFed =
        fedNodes.contains(endpoint.node) && (endpoint.isControl() || std::ranges::find(feeds, endpoint) != feeds.end());
    if (!isFed && seen.insert(endpoint.node).second) nodes.push_back(endpoint.node);
  };
  std::ranges::for_each(fetches, reach);
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const std::string& input : nodes[next]->inputs) reach(source.resolve(scope, input));
  }
  return nodes;
}

}  // namespace sigrun::tensorflow
