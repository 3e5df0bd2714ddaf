#include "ops/math/program.h"

#include <algorithm>
#include <memory>

#include "kernels/block_loop.h"
#include "kernels/conversion.h"
#include "kernels/row_kernels.h"

namespace sigrun::ops {

using kernels::BlockLoop;

struct ProgramBuilder::Program {
  std::vector<Array> arrays;
  std::vector<Tensor> constants;
  int64_t intermediateBytes = 0;
  std::vector<BlockLoop> loops;

  void run(RunContext& op) const {
    // Most intermediates are scalars or one number per channel, and not worth an allocation.
    constexpr int kSmallBytes = 4096;
    alignas(Buffer::kAlignment) std::byte small[kSmallBytes + Buffer::kReadablePadding];
    const Buffer large = intermediateBytes > kSmallBytes ? Buffer(DataType::kUint8, intermediateBytes) : Buffer();
    std::byte* const intermediates = intermediateBytes > kSmallBytes ? large.data() : small;

    std::byte* addresses[BlockLoop::kMaxSlots];
    std::byte** address = addresses;
    for (const auto [kind, index] : arrays) {
      switch (kind) {
        case Array::Kind::kInput: *address++ = const_cast<std::byte*>(op.input(index).bytes()); break;
        case Array::Kind::kOutput: *address++ = op.output(index).mutableBytes(); break;
        case Array::Kind::kConstant: *address++ = const_cast<std::byte*>(constants[index].bytes()); break;
        case Array::Kind::kIntermediate: *address++ = intermediates + index; break;
      }
    }
    for (const BlockLoop& loop : loops) {
      if (const char* fault = loop.run(addresses)) fail(ErrorCode::kExecution, fault);
    }
  }
};

namespace {

/// Whether they differ at most in leading dimensions of 1.
bool isSameLayout(const TensorType& a, const TensorType& b) {
  const int shared = std::min(a.rank(), b.rank());
  return a.size() == b.size() && std::equal(a.shape().end() - shared, a.shape().end(), b.shape().end() - shared);
}

}  // namespace

ProgramBuilder::ProgramBuilder(PrepareContext& op) : op_(op) {
  values_.reserve(op.inputCount() + 1);
  arrays_.reserve(op.inputCount() + 1);
}

Operand ProgramBuilder::addValue(const Definition& definition) {
  values_.push_back(definition);
  return {static_cast<int>(values_.size()) - 1};
}

int ProgramBuilder::addArray(Array::Kind kind, int index) {
  requireValidModel(arrays_.size() < BlockLoop::kMaxSlots, "the element-wise op has too many operands");
  arrays_.push_back({kind, index});
  return static_cast<int>(arrays_.size()) - 1;
}

Operand ProgramBuilder::input(int index) { return input(index, op_.input(index).shape()); }

Operand ProgramBuilder::input(int index, const Shape& shape) {
  const TensorType& given = op_.input(index);
  if (!isPlainData(given.dtype())) failUnsupportedType(given.dtype());
  require(shape.elementCount() == given.size(), "shape ", shape, " does not fit ", given);
  return addValue({TensorType(given.dtype(), shape), addArray(Array::Kind::kInput, index)});
}

Operand ProgramBuilder::constant(DataType dtype, double value) {
  constants_.push_back(kernels::converted(Tensor::scalar(value), dtype));
  return addValue(
      {constants_.back().type(), addArray(Array::Kind::kConstant, static_cast<int>(constants_.size()) - 1)});
}

Operand ProgramBuilder::apply(kernels::RowKernel kernel, DataType result, std::span<const Operand> arguments,
                              const kernels::Activation& activation) {
  Definition definition{.kernel = kernel, .activation = activation};
  Shape shape = type(arguments[0]).shape();
  for (const Operand argument : arguments) {
    if (shape != type(argument).shape()) shape = broadcastShapes(shape, type(argument).shape());
    definition.arguments[definition.argumentCount++] = argument.index;
    ++values_[argument.index].reads;
  }
  definition.type = TensorType(result, shape);
  return addValue(definition);
}

Operand ProgramBuilder::convert(Operand operand, DataType to) {
  while (dtype(operand) != to) {
    const kernels::ConversionStep step = kernels::firstConversionStep(dtype(operand), to);
    operand = apply(step.kernel, step.result, {&operand, 1});
  }
  return operand;
}

void ProgramBuilder::declareOutputs(std::span<const Operand> outputs) {
  for (int index = 0; index < outputs.size(); ++index) {
    Operand output = outputs[index];
    const TensorType declared = type(output);
    const int array = values_[output.index].array;
    if (array != kNone && arrays_[array].kind == Array::Kind::kInput) {
      op_.declareView(index, arrays_[array].index, declared.shape());
      continue;
    }
    if (array != kNone)
      output = apply(kernels::copyKernel(elementSize(declared.dtype())), declared.dtype(), {&output, 1});
    values_[output.index].array = addArray(Array::Kind::kOutput, index);
    op_.declareOutput(index, declared.dtype(), declared.shape());
  }
}

/// Makes one step of a product, a sum and a clamp, such as a batch normalisation and the Relu after it.
void ProgramBuilder::mergeMultiplyAdds() {
  using Kind = kernels::Activation::Kind;
  for (Definition& value : values_) {
    const auto isAbsorbable = [&](const Definition& source, kernels::RowKernel kernel) {
      return source.kernel == kernel && source.reads == 1 && source.array == kNone &&
             isSameLayout(source.type, value.type);
    };
    const auto absorb = [&](Definition& source, int addend) {
      value.kernel = kernels::multiplyAddClampFloats;
      value.argumentCount = 3;
      value.arguments = {source.arguments[0], source.arguments[1], addend};
      source.kernel = nullptr;
    };
    for (const int side : {0, 1}) {
      Definition& product = values_[value.arguments[side]];
      if (value.kernel == kernels::addFloats && isAbsorbable(product, kernels::multiplyFloats)) {
        absorb(product, value.arguments[1 - side]);
      }
    }
    Definition& sum = values_[value.arguments[0]];
    if (value.activation.kind == Kind::kClamp && sum.activation.kind == Kind::kNone &&
        isAbsorbable(sum, kernels::multiplyAddClampFloats)) {
      absorb(sum, sum.arguments[2]);
    }
  }
}

/// Gives each value that has elements to compute a loop, named by the index of its first value. Returns the loops from
/// small to large, which is an order to run them in, since broadcasting only ever adds elements.
std::vector<int> ProgramBuilder::assignLoops() {
  std::vector<int> loops;
  for (int index = 0; index < values_.size(); ++index) {
    Definition& value = values_[index];
    if (value.kernel == nullptr || value.type.size() == 0) continue;
    const auto same =
        std::ranges::find_if(loops, [&](int loop) { return isSameLayout(values_[loop].type, value.type); });
    value.loop = same != loops.end() ? *same : index;
    if (same != loops.end()) continue;
    loops.insert(std::ranges::find_if(loops, [&](int loop) { return values_[loop].type.size() > value.type.size(); }),
                 index);
  }
  return loops;
}

/// Finds room for the values that one loop computes and another reads, and returns its size in bytes.
int64_t ProgramBuilder::placeIntermediates() {
  int64_t bytes = 0;
  for (const Definition& reader : values_) {
    for (int i = 0; i < reader.argumentCount && reader.loop != kNone; ++i) {
      Definition& value = values_[reader.arguments[i]];
      if (value.array != kNone || value.loop == reader.loop) continue;
      value.array = addArray(Array::Kind::kIntermediate, static_cast<int>(bytes));
      bytes += (value.type.byteSize() + Buffer::kAlignment - 1) / Buffer::kAlignment * Buffer::kAlignment;
      if (bytes > limits::kTensorBytes) {
        fail(ErrorCode::kLimit, "intermediate results are past the limit of ", limits::kTensorBytes, " bytes");
      }
    }
  }
  return bytes;
}

void ProgramBuilder::addLoop(Program& program, int loop) const {
  std::vector<BlockLoop::Slot> slots;
  slots.reserve(values_.size());
  std::vector<BlockLoop::Step> steps;
  std::vector<int> slotOf(values_.size(), kNone);
  std::vector<int> readsSoFar(values_.size());
  std::vector<int> freeScratch;
  const auto slotFor = [&](int index) {
    if (slotOf[index] != kNone) return slotOf[index];
    const Definition& value = values_[index];
    const int size = static_cast<int>(elementSize(value.type.dtype()));
    const auto reusable = std::ranges::find_if(freeScratch, [&](int slot) { return slots[slot].elementSize == size; });
    if (value.array == kNone && reusable != freeScratch.end()) {
      slotOf[index] = *reusable;
      freeScratch.erase(reusable);
    } else {
      slotOf[index] = static_cast<int>(slots.size());
      slots.push_back({value.array == kNone ? BlockLoop::Slot::kScratch : value.array, size, value.type.shape()});
    }
    return slotOf[index];
  };

  for (int index = loop; index < values_.size(); ++index) {
    const Definition& value = values_[index];
    if (value.loop != loop) continue;
    BlockLoop::Step& step = steps.emplace_back(value.kernel);
    for (int i = 0; i < value.argumentCount; ++i) step.inputs[i] = slotFor(value.arguments[i]);
    step.output = slotFor(index);
    step.activation = value.activation;
    for (const int argument : std::span(value.arguments).first(value.argumentCount)) {
      const Definition& read = values_[argument];
      if (++readsSoFar[argument] == read.reads && read.array == kNone) freeScratch.push_back(slotOf[argument]);
    }
  }
  program.loops.emplace_back(values_[loop].type.shape(), slots, std::move(steps));
}

Computation ProgramBuilder::finish(std::span<const Operand> outputs) {
  declareOutputs(outputs);
  mergeMultiplyAdds();
  const std::vector<int> loops = assignLoops();
  if (loops.empty()) return {};
  const auto program = std::make_shared<Program>();
  program->intermediateBytes = placeIntermediates();
  for (const int loop : loops) addLoop(*program, loop);
  program->arrays = std::move(arrays_);
  program->constants = std::move(constants_);
  return [program](RunContext& op) { program->run(op); };
}

}  // namespace sigrun::ops
