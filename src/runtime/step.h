#pragma once

#include <utility>
#include <vector>

#include "ops/op.h"

namespace sigrun {

/// One node in one plan. Its inputs point at the outputs of earlier steps.
struct Step {
  NodeInstance* instance = nullptr;
  const OpDefinition* definition = nullptr;
  std::vector<Tensor*> inputs;
  /// Never resized once a later step points into it.
  std::vector<Tensor> outputs;
  /// The tensors that no later step reads.
  std::vector<Tensor*> releases;
  /// Inputs that the plan keeps, each with the copy that an immediate op gets instead, since the op may take it.
  std::vector<std::pair<const Tensor*, Tensor>> loans;

  /// The plan prepared it for good. Otherwise a planned op is prepared when it runs, whenever its inputs differ.
  bool isStatic = false;
  /// All outputs are in the arena, and some have elements.
  bool onlyComputes = false;

  Computation computation;
  std::vector<OutputDeclaration> declarations;
  int64_t multiplyAdds = 0;

  /// Calls the op's planned form, and gives the constants that it reads their elements.
  void prepare();
  /// Gives all constant inputs their elements.
  void loadConstants();
  void run();

 private:
  void loadConstant(int index);
  bool isPreparedForInputs() const;
  void compute(std::vector<Tensor>& into);

  /// The inputs at the last prepare(): their types, and the elements of those that decided it.
  std::vector<Tensor> preparedFor_;
  bool isPrepared_ = false;
};

}  // namespace sigrun
