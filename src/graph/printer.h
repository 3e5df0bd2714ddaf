#pragma once

#include <string>

#include "graph/graph.h"

namespace sigrun {

/// The graph as text, one node a line, for tests and debugging: `%2 = Relu(%1)`.
std::string print(const Graph& graph);

}  // namespace sigrun
