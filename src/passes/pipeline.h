// The order in which passes run.
#pragma once

#include "graph/graph.h"
#include "ops/model_state.h"

namespace sigrun::passes {

/// Inlines, folds and prunes the graph and its bodies. It copes with ops that we lack.
void simplify(Graph& graph, ModelState& state);

/// Fuses the nodes of a simplified graph and its bodies into fewer, faster steps.
void fuse(Graph& graph);

}  // namespace sigrun::passes
