#include "passes/pipeline.h"

#include <initializer_list>

#include "passes/passes.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

/// Prunes after each pass, so that the next one counts only the reads that are left.
void runEverywhere(Graph& graph, std::initializer_list<void (*)(Graph&)> passes) {
  forEachGraph(graph, [&](Graph& part) {
    for (const auto pass : passes) {
      pass(part);
      prune(part);
    }
  });
}

}  // namespace

void simplify(Graph& graph, ModelState& state) {
  inlineCalls(graph);
  runEverywhere(graph, {canonicalize});
  foldConstants(graph, state);
  runEverywhere(graph, {dropUnusedArguments});
}

void fuse(Graph& graph) {
  runEverywhere(graph, {hoistProducts, countLoops, dropUnusedArguments});
  runEverywhere(graph, {
                           mergeDuplicates,
                           recogniseNormalizations,
                           recogniseActivations,
                           expandBatchNorms,
                           fusePadding,
                           sinkReshapes,
                           fuseTails,
                           fuseDepthwiseBlocks,
                           fuseHashedNGrams,
                           fuseElementwise,
                       });
}

}  // namespace sigrun::passes
