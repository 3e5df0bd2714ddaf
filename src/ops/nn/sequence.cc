// TensorFlow's fused recurrent cells, and CTC decoding.
#include <algorithm>
#include <array>
#include <utility>

#include "kernels/activation.h"
#include "ops/nn/layer_weights.h"
#include "ops/nn/tables.h"

namespace sigrun::ops {
namespace {

using kernels::Activation;

void sigmoid(const float* input, float* output, int count) {
  kernels::activate({Activation::Kind::kSigmoid}, input, output, count);
}
void tanh(const float* input, float* output, int count) {
  kernels::activate({Activation::Kind::kTanh}, input, output, count);
}

void requireFloats(const PrepareContext& op, int index, const char* name, const Shape& shape) {
  require(op.input(index) == TensorType(DataType::kFloat, shape), name, " must be float32", shape, ", got ",
          op.input(index));
}

struct CellSizes {
  /// Of the last two axes of `x`, and of a state.
  CellSizes(const TensorType& x, const TensorType& state)
      : batch(static_cast<int>(x.dim(-2))),
        inputs(static_cast<int>(x.dim(-1))),
        units(static_cast<int>(state.dim(-1))) {
    require(units != 0, "a cell needs at least one unit");
  }

  int batch;
  int inputs;
  int units;
};

/// gates = [x, state] * weights + bias, for some number of gates.
class GateLayer {
 public:
  GateLayer(PrepareContext& op, const CellSizes& sizes, int gateCount, int weightsIndex, int biasIndex)
      : sizes_(sizes),
        biasIndex_(biasIndex),
        weights_(op, weightsIndex, checkedLayout(op, sizes, gateCount, weightsIndex, biasIndex)) {}

  /// What one run needs.
  struct Workspace {
    kernels::MatrixProduct product;
    Tensor joined;
    Tensor gates;
  };

  Workspace workspace(const RunContext& run) const {
    const kernels::MatrixProduct product = weights_.productFor(run, sizes_.batch);
    return {product, Tensor(DataType::kFloat, {sizes_.batch, product.right.rows()}),
            Tensor(DataType::kFloat, {sizes_.batch, product.right.columns})};
  }

  /// Returns a row of gates per example.
  float* apply(const RunContext& run, Workspace& space, const float* x, const float* state) const {
    float* joined = space.joined.mutableData<float>();
    for (int row = 0; row < sizes_.batch; ++row) {
      joined = std::copy_n(x + row * sizes_.inputs, sizes_.inputs, joined);
      joined = std::copy_n(state + row * sizes_.units, sizes_.units, joined);
    }
    weights_.multiply(run, space.product, space.joined, space.gates);
    const std::span<const float> biases = run.input(biasIndex_).values<float>();
    float* gate = space.gates.mutableData<float>();
    for (int row = 0; row < sizes_.batch; ++row) {
      for (const float bias : biases) *gate++ += bias;
    }
    return space.gates.mutableData<float>();
  }

 private:
  static kernels::MatrixLayout checkedLayout(const PrepareContext& op, const CellSizes& sizes, int64_t gateCount,
                                             int weightsIndex, int biasIndex) {
    const Shape shape{int64_t{sizes.inputs} + sizes.units, gateCount * sizes.units};
    requireFloats(op, weightsIndex, "the weights", shape);
    requireFloats(op, biasIndex, "the bias", {shape[1]});
    const int columns = static_cast<int>(shape[1]);
    return {.segmentLength = static_cast<int>(shape[0]), .rowStride = columns, .columns = columns};
  }

  CellSizes sizes_;
  int biasIndex_;
  LayerWeights weights_;
};

/// From `x` on. BlockLSTM has the number of steps before them.
enum LstmInput { kX, kFirstCell, kFirstHidden, kWeights, kInputPeephole, kForgetPeephole, kOutputPeephole, kBias };
enum LstmOutput { kInputGate, kCell, kForgetGate, kOutputGate, kCandidate, kSquashedCell, kHidden, kLstmOutputCount };

struct Lstm {
  /// The outputs of one example at one step.
  using Outputs = std::array<float*, kLstmOutputCount>;

  void advance(const RunContext& run, float* gates, const float* previousCell, const Outputs& outputs) const {
    const auto [input, cell, forget, output, candidate, squashed, hidden] = outputs;
    const int units = sizes.units;
    const auto openGate = [&](int position, int peephole, const float* seen, float* gate) {
      float* sums = gates + position * units;
      if (hasPeepholes) {
        const float* weights = run.input(firstInput + peephole).data<float>();
        for (int i = 0; i < units; ++i) sums[i] += seen[i] * weights[i];
      }
      sigmoid(sums, gate, units);
    };
    for (int i = 0; i < units; ++i) gates[forgetPosition * units + i] += forgetBias;
    openGate(0, kInputPeephole, previousCell, input);
    openGate(forgetPosition, kForgetPeephole, previousCell, forget);
    tanh(gates + (3 - forgetPosition) * units, candidate, units);
    for (int i = 0; i < units; ++i) cell[i] = input[i] * candidate[i] + forget[i] * previousCell[i];
    if (clip > 0) kernels::activate({Activation::Kind::kClamp, -clip, clip}, cell, cell, units);
    tanh(cell, squashed, units);
    openGate(3, kOutputPeephole, cell, output);
    for (int i = 0; i < units; ++i) hidden[i] = output[i] * squashed[i];
  }

  void operator()(RunContext& run) const {
    const Tensor& x = run.input(firstInput + kX);
    const int64_t steps = firstInput == 0 ? 1 : run.input(0).toInteger();
    require(firstInput == 0 || (steps >= 0 && steps <= x.dim(0)), "seq_len_max must be in [0, ", x.dim(0), "], got ",
            steps);
    Outputs outputs;
    for (int index = 0; index < kLstmOutputCount; ++index) outputs[index] = run.output(index).mutableData<float>();

    GateLayer::Workspace space = layer.workspace(run);
    const float* cell = run.input(firstInput + kFirstCell).data<float>();
    const float* hidden = run.input(firstInput + kFirstHidden).data<float>();
    for (int step = 0; step < steps; ++step) {
      float* gates = layer.apply(run, space, x.data<float>() + step * sizes.batch * sizes.inputs, hidden);
      const float* previousCell = std::exchange(cell, outputs[kCell]);
      hidden = outputs[kHidden];
      for (int row = 0; row < sizes.batch; ++row) {
        advance(run, gates + row * 4 * sizes.units, previousCell + row * sizes.units, outputs);
        for (float*& output : outputs) output += sizes.units;
      }
    }
    for (float* rest : outputs) std::fill_n(rest, run.output(0).size() - steps * sizes.batch * sizes.units, 0.0f);
  }

  int firstInput;
  CellSizes sizes;
  GateLayer layer;
  /// The gates are input, forget and candidate in either order, and output.
  int forgetPosition;
  float forgetBias;
  float clip;
  bool hasPeepholes;
};

Computation prepareLstm(PrepareContext& op, bool isSequence, int version) {
  const int first = isSequence ? 1 : 0;
  const TensorType& x = op.input(first + kX);
  require(x.rank() == 2 + first, "x must have rank ", 2 + first, ", got shape ", x.shape());
  const CellSizes sizes(x, op.input(first + kFirstCell));
  for (const int index : {kFirstCell, kFirstHidden})
    requireFloats(op, first + index, "a state", {sizes.batch, sizes.units});
  const bool hasPeepholes = op.attrs().flag("use_peephole");
  for (int index = kInputPeephole; hasPeepholes && index <= kOutputPeephole; ++index) {
    requireFloats(op, first + index, "a peephole", {sizes.units});
  }
  const Shape shape = Shape(x.shape()).set(-1, sizes.units);
  for (int index = 0; index < kLstmOutputCount; ++index) op.declareOutput(index, DataType::kFloat, shape);
  op.declareMultiplyAdds(x.shape().product(0, x.rank() - 1) * op.input(first + kWeights).size());
  return Lstm{.firstInput = first,
              .sizes = sizes,
              .layer = GateLayer(op, sizes, 4, first + kWeights, first + kBias),
              .forgetPosition = version == 1 ? 2 : 1,
              .forgetBias = version == 1 ? op.attrs().number("forget_bias", 1) : 0,
              .clip = op.attrs().number("cell_clip", version == 1 ? 3 : 0),
              .hasPeepholes = hasPeepholes};
}

Computation lstmBlockCell(PrepareContext& op) { return prepareLstm(op, false, 1); }
Computation blockLstm(PrepareContext& op) { return prepareLstm(op, true, 1); }
Computation blockLstmV2(PrepareContext& op) { return prepareLstm(op, true, 2); }

/// The inputs are x, the state, the weights of the gates and of the candidate, and their biases.
Computation gruBlockCell(PrepareContext& op) {
  require(op.input(0).rank() == 2, "x must have rank 2, got shape ", op.input(0).shape());
  const CellSizes sizes(op.input(0), op.input(1));
  requireFloats(op, 1, "the state", {sizes.batch, sizes.units});
  for (int index = 0; index < 4; ++index) op.declareOutput(index, DataType::kFloat, op.input(1).shape());
  return [sizes, gateLayer = GateLayer(op, sizes, 2, 2, 4),
          candidateLayer = GateLayer(op, sizes, 1, 3, 5)](RunContext& run) {
    const float *x = run.input(0).data<float>(), *previous = run.input(1).data<float>();
    const auto output = [&](int index) { return run.output(index).mutableData<float>(); };
    float *reset = output(0), *update = output(1), *candidate = output(2), *state = output(3);
    const int units = sizes.units, count = sizes.batch * units;

    GateLayer::Workspace space = gateLayer.workspace(run);
    const float* gates = gateLayer.apply(run, space, x, previous);
    for (int first = 0; first < count; first += units) {
      sigmoid(gates + 2 * first, reset + first, units);
      sigmoid(gates + 2 * first + units, update + first, units);
    }
    for (int i = 0; i < count; ++i) state[i] = previous[i] * reset[i];
    space = candidateLayer.workspace(run);
    tanh(candidateLayer.apply(run, space, x, state), candidate, count);
    for (int i = 0; i < count; ++i) state[i] = update[i] * (previous[i] - candidate[i]) + candidate[i];
  };
}

void ctcGreedyDecoder(RunContext& op) {
  const Tensor& logits = op.input(0);
  require(logits.rank() == 3 && logits.dim(0) != 0 && op.input(1).shape() == Shape{logits.dim(1)},
          "expected inputs of shape [time > 0, batch, classes] and a length per example, got shapes ", logits.shape(),
          " and ", op.input(1).shape());
  const int64_t batch = logits.dim(1), classes = logits.dim(2);
  const int64_t blankIndex = op.attrs().integer("blank_index", -1);
  require(blankIndex >= -classes && blankIndex < classes, "blank_index ", blankIndex, " is not one of the ", classes,
          " classes");
  const int64_t blank = blankIndex < 0 ? blankIndex + classes : blankIndex;
  const bool mergesRepeats = op.attrs().flag("merge_repeated");

  Tensor costs = Tensor::zeros(logits.dtype(), {batch, 1});
  // Adds the best score to the example's cost.
  const auto takeBest = [&](int64_t step, int64_t example) {
    return dispatch(kFloatTypes, logits.dtype(), [&]<typename T>() -> int64_t {
      const T* scores = logits.data<T>() + (step * batch + example) * classes;
      const T* best = std::max_element(scores, scores + classes);
      costs.mutableData<T>()[example] -= *best;
      return best - scores;
    });
  };

  Tensor indices(DataType::kInt64, {logits.dim(0) * batch, 2});
  Tensor labels(DataType::kInt64, {logits.dim(0) * batch});
  int64_t count = 0, longest = 0;
  for (int64_t example = 0; example < batch; ++example) {
    const int32_t steps = op.input(1).data<int32_t>()[example];
    require(steps <= logits.dim(0), "a sequence length of ", steps, " is above the ", logits.dim(0), " steps");
    int64_t length = 0, previous = -1;
    for (int step = 0; step < steps; ++step) {
      const int64_t label = takeBest(step, example);
      if (label != blank && !(mergesRepeats && label == previous)) {
        indices.mutableData<int64_t>()[2 * count] = example;
        indices.mutableData<int64_t>()[2 * count + 1] = length++;
        labels.mutableData<int64_t>()[count++] = label;
      }
      previous = label;
    }
    longest = std::max(longest, length);
  }
  op.setOutput(0, indices.view(0, {count, 2}));
  op.setOutput(1, labels.view(0, {count}));
  op.setOutput(2, Tensor::vector<int64_t>({batch, longest}));
  op.setOutput(3, costs);
}

}  // namespace

OpTable sequenceOps() {
  static constexpr OpDefinition kTable[] = {
      {"BlockLSTM", blockLstm},       {"BlockLSTMV2", blockLstmV2},     {"CTCGreedyDecoder", ctcGreedyDecoder},
      {"GRUBlockCell", gruBlockCell}, {"LSTMBlockCell", lstmBlockCell},
  };
  return kTable;
}

}  // namespace sigrun::ops
