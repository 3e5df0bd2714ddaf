#include "import/expansion.h"

#include "core/deadline.h"
#include "core/error.h"
#include "core/limits.h"

namespace sigrun {
namespace {

/// Few models have more, and those may be written twice.
constexpr int64_t kNodesBeforeMeasuring = 100'000;
constexpr int64_t kWorkPerNode = 500;

}  // namespace

Graph Expansion::of(FunctionRef<Graph(Expansion&)> write) {
  Expansion measuring;
  if (Graph graph = write(measuring); !measuring.hasSkipped_) return graph;
  Expansion whole;
  whole.isKnownToFit_ = true;
  return write(whole);
}

void Expansion::countNodes(int64_t added) {
  checkTimeoutAfter(kWorkPerNode);
  nodeCount_ += added;
  if (nodeCount_ > limits::kNodes) {
    fail(ErrorCode::kLimit, "the function has more than ", limits::kNodes, " nodes once its calls are expanded");
  }
}

Graph Expansion::body(const void* callee, FunctionRef<Graph()> write) {
  const auto size = calleeSizes_.find(callee);
  if (size != calleeSizes_.end() && nodeCount_ > kNodesBeforeMeasuring && !isKnownToFit_) {
    hasSkipped_ = true;
    countNodes(size->second);
    return {};
  }
  const int64_t before = nodeCount_;
  Graph graph = write();
  calleeSizes_[callee] = nodeCount_ - before;
  return graph;
}

}  // namespace sigrun
