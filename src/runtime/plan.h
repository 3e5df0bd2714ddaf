#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/session.h"
#include "runtime/step.h"

namespace sigrun {

/// A node, with what all plans of its graph share.
struct Instruction {
  /// An output of the instruction at `position`.
  struct Source {
    int position;
    int output;
  };

  NodeInstance instance;
  /// nullptr for parameters and constants.
  const OpDefinition* definition = nullptr;
  std::vector<Source> inputs;
};

/// A graph, with positions in place of pointers.
struct Listing {
  std::vector<Instruction> instructions;
  std::vector<int> parameters;
  std::vector<Instruction::Source> results;
};

/// The steps of a graph for one set of argument types. What follows from the shapes is computed, the steps whose input
/// shapes are known are prepared, and the tensors that pass only between those have a place in the arena. All other
/// steps get their tensors from the heap as they run.
struct Plan {
  struct Placement {
    Tensor* tensor;
    int64_t offset;
  };

  /// Empty for the plan that suits any arguments.
  std::vector<TensorType> argumentTypes;
  /// One per instruction, for the tensors in it.
  std::vector<Step> steps;
  /// The steps that are left to run.
  std::vector<Step*> schedule;
  /// nullptr where the graph does not use the argument.
  std::vector<Tensor*> parameters;
  std::vector<const Tensor*> results;
  /// The heap tensors that are still there after the last step, and all of them, for a run that fails.
  std::vector<Tensor*> finalReleases;
  std::vector<Tensor*> heapTensors;

  std::vector<Placement> placements;
  int64_t arenaBytes = 0;
  std::byte* boundArena = nullptr;

  /// `arena` has at least arenaBytes. Moves from the arguments; the two vectors may be the same.
  void run(Session& session, std::byte* arena, std::vector<Tensor>& arguments, std::vector<Tensor>& into);
};

std::unique_ptr<Plan> makePlan(Listing& listing, std::vector<TensorType> argumentTypes);

}  // namespace sigrun
