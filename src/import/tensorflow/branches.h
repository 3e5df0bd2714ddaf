// Rebuilds TF1's conditionals as If and Case nodes.
//
// In such a graph, Switch makes one of its outputs dead, deadness spreads to whatever uses a dead tensor, and Merge
// takes its one live input. So each node runs under a condition: the Switch outputs that it depends on. As nodes
// arrive in topological order, each goes into the branch for its condition, of an If that stays open until something
// outside needs a value from it. If more nodes for that branch come later, they get a second If on the same predicate,
// and the first hands values over through results that its other branch fills with a dummy.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "import/expansion.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

struct Fork;
struct Region;

/// A value and the graph that it is in. Without a value, it marks where a node was put, for what must come after it.
struct Placed {
  Region* region = nullptr;
  Value value;
};

/// That one branch was taken.
struct Guard {
  /// Switches that share this belong to one conditional.
  Endpoint predicate;
  Placed selector;
  /// Of a Case; 0 for an If.
  int caseCount = 0;
  /// The index of the body.
  int branch = 0;

  bool operator==(const Guard& other) const { return hasPredicateOf(other) && branch == other.branch; }
  bool hasPredicateOf(const Guard& other) const { return predicate == other.predicate && caseCount == other.caseCount; }
};

/// From the outermost conditional to the innermost.
using Condition = std::vector<Guard>;

/// Adds the guards of `other` that `condition` lacks.
void narrow(Condition& condition, const Condition& other);

/// The outermost graph, or one branch.
struct Region {
  Graph* graph = nullptr;
  /// nullptr for the outermost.
  Fork* fork = nullptr;
  Condition condition;
  std::vector<Fork*> openForks;
};

/// An If or Case node.
struct Fork {
  Region* parent = nullptr;
  Node* node = nullptr;
  /// Holds the node until it is closed and joins its parent's graph.
  std::unique_ptr<Node> open;
  std::vector<Region> branches;
  /// Which parameter each outer value comes in by, and which result each inner value leaves by.
  std::map<std::pair<const Node*, int>, int> crossings;
};

class Branches {
 public:
  /// An input of a Merge.
  struct Alternative {
    Placed value;
    /// Where the node that gave it was put.
    Placed anchor;
    Condition condition;
  };

  /// The nodes that this adds are counted in `expansion`.
  Branches(Graph& graph, Expansion& expansion) : expansion_(expansion) { root_.graph = &graph; }

  Region& root() { return root_; }

  /// The region for a node that runs under `condition` after all of `uses`, whose values are moved into that region.
  Region& place(Condition condition, std::span<Placed> uses);

  /// Joins alternatives of which one is live, after all of `controls`. Sets the condition under which the result is
  /// live, and returns it with the index of the live alternative.
  std::pair<Placed, Placed> merge(std::string_view name, std::span<Alternative> alternatives,
                                  std::span<Placed> controls, Condition& condition);

  /// `value` in the outermost graph, with a check that it is live when the graph runs.
  Value result(Placed value, const Condition& condition, std::string_view name);

  /// Call this after the last node.
  void finish();

 private:
  /// Something that is needed by a node under `condition`.
  struct Use {
    Placed* placed;
    std::span<const Guard> condition;
  };

  void settle(std::vector<Use> uses, Condition& condition);
  bool settle(const Use& use);
  Region& open(std::span<const Guard> condition);
  void close(Fork& fork);
  Placed moveOut(Placed inner);
  Value moveIn(Placed outer, Region& region);
  Placed addResult(Fork& fork, std::span<const Value> values);

  Region root_;
  std::deque<Fork> forks_;
  Expansion& expansion_;
};

}  // namespace sigrun::tensorflow
