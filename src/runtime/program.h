#pragma once

#include <memory>
#include <vector>

#include "runtime/plan.h"

namespace sigrun {

/// A graph that can be run: it makes plans as new shapes come, keeps the recent ones, and owns their arena.
class Program final : public Subroutine {
 public:
  /// We have every op of `graph`, which has no calls and outlives the program.
  Program(const Graph& graph, Session& session);

  void run(std::vector<Tensor>& arguments, std::vector<Tensor>& results) override;
  size_t arenaBytes() const { return arena_.byteSize(); }

 private:
  Plan& planFor(const std::vector<Tensor>& arguments);

  Session& session_;
  Listing listing_;
  /// The most recently used first.
  std::vector<std::unique_ptr<Plan>> plans_;
  std::unique_ptr<Plan> anyShapePlan_;
  int missesInARow_ = 0;
  std::vector<TensorType> lastMiss_;
  Buffer arena_;
};

}  // namespace sigrun
