// Making a plan: preparing and folding the steps, then deciding where each tensor lives and when it goes.
#include <algorithm>

#include "runtime/arena_layout.h"
#include "runtime/plan.h"

namespace sigrun {
namespace {

/// Shape arithmetic, masks and position tables are worth keeping in each plan; anything larger is not.
constexpr int64_t kLargestFoldedBytes = 256 << 10;

constexpr int kNever = -1;

/// What the planner knows about one output of one step.
struct Slot {
  Tensor* tensor = nullptr;
  /// Its elements are the same on every run, and the plan keeps them.
  bool isFixed = false;
  bool hasKnownType = false;
  /// The slot whose elements it views, from byte `offset` on, or itself.
  Slot* owner = nullptr;
  int64_t offset = 0;
  /// The position of the last step that reads it, and of the last that reads it or a view of it.
  int lastUse = kNever;
  int lastSharedUse = kNever;
  /// An owner stays in the arena unless it or a view of it goes where it may be kept.
  bool isInArena = false;
  int64_t arenaOffset = 0;
};

class Planner {
 public:
  Planner(Listing& listing, Plan& plan) : listing_(listing), plan_(plan), slots_(listing.instructions.size()) {}

  void build() {
    plan_.steps.resize(count());
    for (int position = 0; position < count(); ++position) {
      plan_.steps[position].instance = &listing_.instructions[position].instance;
      plan_.steps[position].definition = listing_.instructions[position].definition;
    }
    for (size_t index = 0; index < listing_.parameters.size(); ++index) addParameter(index);
    for (int position = 0; position < count(); ++position) {
      const Instruction& instruction = listing_.instructions[position];
      if (instruction.definition != nullptr) {
        addStep(position);
      } else if (instruction.instance.node->op == structural::kConstant) {
        addConstant(position);
      }
    }
    addResults();
    layOutArena();
    schedule();
  }

 private:
  int count() const { return static_cast<int>(listing_.instructions.size()); }
  Slot& slotOf(Instruction::Source source) { return slots_[source.position][source.output]; }

  std::vector<Slot>& createSlots(int position) {
    std::vector<Tensor>& outputs = plan_.steps[position].outputs;
    std::vector<Slot>& slots = slots_[position];
    slots.resize(outputs.size());
    for (size_t index = 0; index < slots.size(); ++index)
      slots[index] = {.tensor = &outputs[index], .owner = &slots[index]};
    return slots;
  }

  void addParameter(size_t index) {
    const int position = listing_.parameters[index];
    Step& step = plan_.steps[position];
    const bool hasType = !plan_.argumentTypes.empty();
    step.outputs.push_back(hasType ? Tensor::borrowing(plan_.argumentTypes[index], nullptr) : Tensor());
    createSlots(position)[0].hasKnownType = hasType;
  }

  /// Its elements are loaded only for a step that reads them unpacked.
  void addConstant(int position) {
    Step& step = plan_.steps[position];
    step.outputs.push_back(Tensor::borrowing(step.instance->node->attrs.constant("value")->type(), nullptr));
    Slot& slot = createSlots(position)[0];
    slot.isFixed = slot.hasKnownType = true;
  }

  void addStep(int position) {
    Step& step = plan_.steps[position];
    const std::vector<Instruction::Source>& sources = listing_.instructions[position].inputs;
    bool areTypesKnown = true;
    bool areAllFixed = true;
    for (const Instruction::Source source : sources) {
      const Slot& slot = slotOf(source);
      step.inputs.push_back(slot.tensor);
      areTypesKnown &= slot.hasKnownType;
      areAllFixed &= slot.isFixed;
    }
    step.outputs.resize(step.instance->isOutputUsed.size());
    if (step.definition->run != nullptr) {
      step.loadConstants();
      lendFixedInputs(step, sources);
    } else if (areTypesKnown) {
      tryToPrepare(step);
    }

    const bool isFolded = areAllFixed && step.definition->effect == Effect::kPure && tryToFold(step);
    std::vector<Slot>& slots = createSlots(position);
    if (isFolded) {
      for (Slot& slot : slots) slot.isFixed = slot.hasKnownType = true;
      return;
    }
    if (step.isStatic) describeStaticOutputs(position);
    if (step.isStatic && std::ranges::all_of(slots, &Slot::isFixed)) return;

    running_.push_back(position);
    for (const Instruction::Source source : sources) recordUse(slotOf(source), position, /*mayKeep=*/!step.isStatic);
  }

  void lendFixedInputs(Step& step, const std::vector<Instruction::Source>& sources) {
    step.loans.reserve(sources.size());
    for (size_t index = 0; index < sources.size(); ++index) {
      if (!step.instance->isLastUse[index] || !slotOf(sources[index]).isFixed) continue;
      step.inputs[index] = &step.loans.emplace_back(step.inputs[index], Tensor()).second;
    }
  }

  static void tryToPrepare(Step& step) {
    try {
      step.prepare();
      step.isStatic = true;
      step.outputs.resize(std::max(step.outputs.size(), step.declarations.size()));
    } catch (const ValueNotKnownYet&) {
      step.isStatic = false;
    } catch (const Error&) {
      step.isStatic = false;  // It fails again in its turn, after the assertions that may explain why.
    }
  }

  static bool tryToFold(Step& step) {
    const auto isLarge = [](const TensorType& type) {
      return type.dtype() != DataType::kInvalid && type.byteSize() > kLargestFoldedBytes;
    };
    const bool isImmediate = step.definition->run != nullptr;
    if (!isImmediate && !step.isStatic) return false;
    if (std::ranges::any_of(step.declarations,
                            [&](const auto& output) { return output.isComputed() && isLarge(output.tensor); }))
      return false;
    try {
      step.run();
    } catch (const Error&) {
      for (Tensor& output : step.outputs) output.releaseElements();
      return false;
    }
    if (!isImmediate || std::ranges::none_of(step.outputs, isLarge)) return true;
    for (Tensor& output : step.outputs) output.releaseElements();
    return false;
  }

  void describeStaticOutputs(int position) {
    Step& step = plan_.steps[position];
    for (size_t index = 0; index < step.declarations.size(); ++index) {
      const OutputDeclaration& declared = step.declarations[index];
      Slot& slot = slots_[position][index];
      *slot.tensor = declared.tensor;
      slot.hasKnownType = true;
      if (declared.viewedInput >= 0) {
        const Slot& viewed = slotOf(listing_.instructions[position].inputs[declared.viewedInput]);
        slot.owner = viewed.owner;
        slot.offset = viewed.offset + declared.viewOffset * static_cast<int64_t>(elementSize(declared.tensor.dtype()));
      } else {
        slot.isFixed = !declared.isComputed();
        slot.isInArena = declared.isComputed() && isPlainData(declared.tensor.dtype());
        slot.lastSharedUse = position;
      }
    }
  }

  static void recordUse(Slot& slot, int position, bool mayKeep) {
    slot.lastUse = slot.owner->lastSharedUse = position;
    if (mayKeep) slot.owner->isInArena = false;
  }

  void addResults() {
    for (const Instruction::Source source : listing_.results) {
      Slot& slot = slotOf(source);
      const Node& producer = *listing_.instructions[source.position].instance.node;
      if (producer.op == structural::kConstant) *slot.tensor = producer.attrs.constant("value")->tensor();
      recordUse(slot, count(), /*mayKeep=*/true);
      plan_.results.push_back(slot.tensor);
    }
    for (const int position : listing_.parameters) {
      const Slot& slot = slots_[position][0];
      plan_.parameters.push_back(slot.lastUse == kNever ? nullptr : slot.tensor);
    }
  }

  void layOutArena() {
    ArenaLayout layout;
    std::vector<std::vector<const Slot*>> endingAt(count());
    for (const int position : running_) {
      for (Slot& slot : slots_[position]) {
        if (slot.isInArena) {
          slot.arenaOffset = layout.reserve(slot.tensor->byteSize());
          endingAt[slot.lastSharedUse].push_back(&slot);
        }
        if (slot.owner->isInArena) plan_.placements.push_back({slot.tensor, slot.owner->arenaOffset + slot.offset});
      }
      for (const Slot* slot : endingAt[position]) layout.release(slot->arenaOffset, slot->tensor->byteSize());
    }
    plan_.arenaBytes = layout.totalBytes();
  }

  void schedule() {
    for (const int position : listing_.parameters) scheduleRelease(slots_[position][0], count());
    for (const int position : running_) {
      Step& step = plan_.steps[position];
      bool areAllPlaced = step.isStatic;
      bool hasWork = false;
      for (size_t index = 0; index < slots_[position].size(); ++index) {
        const Slot& slot = slots_[position][index];
        if (slot.isInArena) step.declarations[index].isInArena = true;
        hasWork |= slot.isInArena && slot.tensor->size() != 0;
        areAllPlaced &= slot.owner->isInArena || slot.isFixed;
        scheduleRelease(slot, position);
      }
      step.onlyComputes = areAllPlaced && hasWork && step.computation;
      const bool hasNothingToDo = areAllPlaced && !step.onlyComputes;
      if (!hasNothingToDo) plan_.schedule.push_back(&step);
      if (hasNothingToDo) releaseAtEnd(step);
    }
  }

  /// Steps are scheduled in order, so a slot's last reader is not scheduled yet.
  void scheduleRelease(const Slot& slot, int producer) {
    if (slot.isFixed || slot.owner->isInArena) return;
    const int position = slot.lastUse == kNever ? producer : slot.lastUse;
    (position == count() ? plan_.finalReleases : plan_.steps[position].releases).push_back(slot.tensor);
    plan_.heapTensors.push_back(slot.tensor);
  }

  void releaseAtEnd(const Step& dropped) {
    plan_.finalReleases.insert(plan_.finalReleases.end(), dropped.releases.begin(), dropped.releases.end());
  }

  Listing& listing_;
  Plan& plan_;
  std::vector<std::vector<Slot>> slots_;
  /// The positions of the steps that were not folded.
  std::vector<int> running_;
};

}  // namespace

std::unique_ptr<Plan> makePlan(Listing& listing, std::vector<TensorType> argumentTypes) {
  auto plan = std::make_unique<Plan>();
  plan->argumentTypes = std::move(argumentTypes);
  Planner(listing, *plan).build();
  return plan;
}

}  // namespace sigrun
