// What an op is. It is one function, in one of two forms:
//
//   Computation planned(PrepareContext& op)  checks types and shapes, declares the outputs, and returns the
//                                            computation. It runs once per set of input shapes, so its outputs can live
//                                            in the arena and the steps after it can be planned too.
//   void immediate(RunContext& op)           does everything on every run. For outputs whose shapes depend on the
//                                            data, for state, and for ops that no hot path has.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/constant.h"
#include "core/deadline.h"
#include "core/dispatch.h"
#include "core/error.h"
#include "core/function_ref.h"
#include "core/tensor.h"
#include "graph/graph.h"
#include "ops/model_state.h"

namespace sigrun {

/// The body of a loop or a branch, ready to run.
class Subroutine {
 public:
  virtual ~Subroutine() = default;
  /// Moves from the arguments, so that the body can update a list in place. The two may be the same vector.
  virtual void run(std::vector<Tensor>& arguments, std::vector<Tensor>& results) = 0;
};

/// What the plans of one function share about one node.
struct NodeInstance {
  const Node* node = nullptr;
  ModelState* state = nullptr;
  /// Per output, up to the last that is used.
  std::vector<bool> isOutputUsed;
  /// Per input: whether no later step reads it.
  std::vector<bool> isLastUse;
  std::vector<std::unique_ptr<Subroutine>> bodies;
  std::shared_ptr<void> cache;
};

/// What both forms of op see.
class OpContext {
 public:
  const Node& node() const { return *instance_.node; }
  const Attributes& attrs() const { return node().attrs; }
  ModelState& state() const { return *instance_.state; }
  int inputCount() const { return static_cast<int>(inputs_.size()); }
  /// An op may skip an output that is not used.
  bool isOutputUsed(int index) const { return index < instance_.isOutputUsed.size() && instance_.isOutputUsed[index]; }

  /// Something that belongs to the node rather than to a shape or a run, such as a compiled regex. Made on first use.
  template <typename T, typename Make>
  T& cached(Make make) const {
    if (!instance_.cache) instance_.cache = std::shared_ptr<T>(new T(make()));
    return *static_cast<T*>(instance_.cache.get());
  }

 protected:
  OpContext(NodeInstance& instance, std::span<Tensor* const> inputs) : instance_(instance), inputs_(inputs) {}

  Tensor& inputSlot(int index) const {
    if (static_cast<size_t>(index) >= inputs_.size()) failMissingInput(index);
    return *inputs_[index];
  }

  NodeInstance& instance_;

 private:
  [[noreturn]] void failMissingInput(int index) const;

  std::span<Tensor* const> inputs_;
};

/// An op's tensors during one run.
class RunContext : public OpContext {
 public:
  RunContext(NodeInstance& instance, std::span<Tensor* const> inputs, std::vector<Tensor>& outputs)
      : OpContext(instance, inputs), outputs_(outputs) {}

  /// An immediate op may keep or share it. A computation may not, since it can be in the arena.
  const Tensor& input(int index) const { return inputSlot(index); }

  /// For a computation: an output that was declared. Its numbers are uninitialised.
  Tensor& output(int index) const { return outputs_[index]; }

  // For immediate ops.

  /// Allocates an output, with its numbers uninitialised. The result shares its elements, for the op to fill.
  Tensor allocateOutput(int index, DataType dtype, const Shape& shape);
  void setOutput(int index, Tensor tensor);
  /// Like input(), but takes over the plan's reference if no later step reads it, so that isUnique() can hold.
  /// The input cannot be read again.
  Tensor takeInput(int index);
  Subroutine& body(int index) const { return *instance_.bodies.at(index); }

 private:
  std::vector<Tensor>& outputs_;
};

/// Capture by value: it outlives the function that returns it. Empty if the outputs are all views or constants.
/// It is skipped if all declared outputs are empty.
using Computation = std::function<void(RunContext&)>;

/// What a planned op says about one of its outputs.
struct OutputDeclaration {
  /// Has elements if the output is known already.
  Tensor tensor;
  /// The input whose elements it shares, or -1.
  int viewedInput = -1;
  int64_t viewOffset = 0;
  /// Set by the plan: the output keeps its place from run to run.
  bool isInArena = false;

  /// Whether the computation writes it. An output that the op skipped has no dtype.
  bool isComputed() const { return viewedInput < 0 && !tensor.hasElements() && tensor.dtype() != DataType::kInvalid; }
};

/// How a planned op uses one of its inputs.
struct InputUse {
  bool decidesPreparation = false;
  bool isPacked = false;
};

/// Thrown by PrepareContext::value() while planning. The op is then prepared when it runs.
struct ValueNotKnownYet {};

/// An op's view of its node while the shapes are known and most values are not.
class PrepareContext : public OpContext {
 public:
  /// Packing pays only for a computation that runs again.
  enum class Packing { kConstants, kNever };

  PrepareContext(NodeInstance& instance, std::span<Tensor* const> inputs, Packing packing)
      : OpContext(instance, inputs), packing_(packing), uses_(inputs.size()) {}

  const TensorType& input(int index) const { return inputSlot(index); }

  /// An input that the output's shape or the computation's set-up depends on, such as an axis. Keep it small: if it
  /// varies, it is compared on every run, and the op is prepared again when it has changed.
  const Tensor& value(int index);

  /// The input's elements if it is a constant of the graph, else nullptr.
  ConstantPtr constant(int index) const;

  /// A constant input in the form that `pack` gives it, made once per model and `layout`; nullptr if the input is not
  /// constant. Once this has returned a form, the computation cannot read the input's elements.
  template <typename Packed>
  std::shared_ptr<const Packed> packedInput(int index, const std::string& layout,
                                            FunctionRef<std::shared_ptr<const PackedTensor>(const Tensor&)> pack) {
    return std::static_pointer_cast<const Packed>(packConstant(index, layout, pack));
  }

  void declareOutput(int index, DataType dtype, const Shape& shape);
  /// The output shares the elements of an input, from element `offset` on.
  void declareView(int index, int inputIndex, const Shape& shape, int64_t offset = 0);
  /// The output follows from the input shapes and from what value() returned.
  void declareConstant(int index, Tensor tensor);
  /// For the profile's share of the arithmetic peak.
  void declareMultiplyAdds(int64_t count) { multiplyAdds_ = count; }

  // For the runtime.
  std::vector<OutputDeclaration>& outputs() { return outputs_; }
  std::vector<InputUse>& inputUses() { return uses_; }
  int64_t multiplyAdds() const { return multiplyAdds_; }

 private:
  std::shared_ptr<const PackedTensor> packConstant(
      int index, const std::string& layout, FunctionRef<std::shared_ptr<const PackedTensor>(const Tensor&)> pack);
  OutputDeclaration& declaration(int index);

  Packing packing_;
  std::vector<OutputDeclaration> outputs_;
  std::vector<InputUse> uses_;
  int64_t multiplyAdds_ = 0;
};

enum class Effect {
  /// The outputs depend on the inputs and attributes alone, so the op may be folded, merged with its twin or dropped.
  /// Naming a resource is pure.
  kPure,
  /// The outputs differ from run to run: the op reads a resource, or is random. It is dropped if they are unused.
  kReads,
  /// It changes a resource or exists to fail, so it always runs.
  kWrites,
};

/// One line of an op table.
struct OpDefinition {
  using Prepare = Computation (*)(PrepareContext&);
  using Run = void (*)(RunContext&);

  constexpr OpDefinition(const char* name, Prepare prepare, Effect effect = Effect::kPure)
      : name(name), prepare(prepare), effect(effect) {}
  constexpr OpDefinition(const char* name, Run run, Effect effect = Effect::kPure)
      : name(name), run(run), effect(effect) {}

  const char* name;
  Prepare prepare = nullptr;
  Run run = nullptr;
  Effect effect;
};

/// Each file of ops ends in a function that returns its table, and its folder's tables.h lists that function.
using OpTable = std::span<const OpDefinition>;

}  // namespace sigrun
