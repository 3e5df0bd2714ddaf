#include <catch2/catch_test_macros.hpp>

#include "passes/passes.h"
#include "support/graphs.h"

namespace sigrun {
namespace {

TEST_CASE("n-grams are hashed as they are formed unless something else reads them", "[passes]") {
  for (const bool returnsNGrams : {false, true}) {
    Graph graph;
    const Value ngrams = graph.add("StringNGrams", "", {graph.addParameter("tokens"), graph.addParameter("splits")});
    graph.results = {graph.add("StringToHashBucketFast", "", {ngrams}, Attributes().setInteger("num_buckets", 9)),
                     ngrams.node->output(returnsNGrams ? 0 : 1)};
    passes::fuseHashedNGrams(graph);
    passes::prune(graph);
    REQUIRE(testing::opsOf(graph) == (returnsNGrams ? "StringNGrams StringToHashBucketFast" : "_HashedNGrams"));
  }
}

}  // namespace
}  // namespace sigrun
