#include "passes/passes.h"
#include "passes/rewriter.h"

namespace sigrun::passes {

void fuseHashedNGrams(Graph& graph) {
  Rewriter::sweep(graph, [](Rewriter& rewriter, Node& node) {
    if (node.op != "StringToHashBucketFast") return;
    const Value ngrams = node.input(0);
    if (ngrams.node->op != "StringNGrams" || ngrams.index != 0 || rewriter.useCount(ngrams) != 1) return;
    // The n-gram node stays where it is, since earlier nodes may read its row splits.
    ngrams.node->op = "_HashedNGrams";
    ngrams.node->attrs.setInteger("num_buckets", node.attrs.integer("num_buckets"));
    rewriter.replace(node.output(), ngrams);
  });
}

}  // namespace sigrun::passes
