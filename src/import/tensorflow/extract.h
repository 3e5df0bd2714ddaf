// From the part of a source graph that some tensors need to an IR graph.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

/// The graph whose parameters are `feeds` and whose results are `fetches`. A control endpoint among those gives no
/// result, and has its node run.
Graph extractGraph(const SourceGraph& source, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches);

/// The nodes of `scope` that `fetches` depend on, without going past `feeds`.
std::vector<const SourceNode*> reachedNodes(const SourceGraph& source, const NodeSet& scope,
                                            std::span<const Endpoint> feeds, std::span<const Endpoint> fetches);

}  // namespace sigrun::tensorflow
