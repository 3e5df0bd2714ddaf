// LSTM, RNN and SVDF, as loops over simpler ops. The products with the input are taken for all steps at once, before
// the loop. A plain integer LSTM has a cell op of its own. Other quantised layers multiply in integers and compute
// their gates in float, with their state quantised after each step.
#include <utility>

#include "import/tflite/layers.h"
#include "import/tflite/sequence_loop.h"

namespace sigrun::tflite {
namespace {

/// The number of an input that is never there, even with an offset added.
constexpr int kNone = INT32_MAX / 2;

/// How the steps lie in an op's input and output.
enum class Steps { kSingle, kTimeMajor, kBatchMajor };

/// The inputs of one direction of a layer, by their numbers.
struct Direction {
  int sequence = 0;
  /// The first of its run of weights and biases.
  int weights = 1;
  /// The output of the previous step. An LSTM's cell follows it.
  int state = 0;
  int auxiliary = kNone;
  int auxiliaryWeights = kNone;
  int normalization = kNone;
  bool isBackward = false;
};

/// Writes one direction of a layer. It takes and gives [time, batch, features].
class Layer {
 public:
  Layer(const OpSite& site, Steps steps, const Direction& inputs)
      : site_(site),
        steps_(steps),
        inputs_(inputs),
        sequence_(intoLoopOrder(inputs.sequence)),
        loop_(site, sequence_),
        step_(loop_.step()),
        output_(loop_.addState(site.storedInput(inputs.state))) {}

  Value rnn() {
    enum { kInputWeights, kRecurrentWeights, kBias };
    return finish(activate(weightedSum(0, kInputWeights, kRecurrentWeights, inputs_.weights + kBias)));
  }

  Value lstm() {
    const int cellInput = inputs_.state + 1;
    const TensorSpec& cellTensor = site_.inputTensor(cellInput);
    const SequenceLoop::State cellState = loop_.addState(site_.storedInput(cellInput));
    const auto [output, cell] =
        isPlainIntegerLstm() ? integerStep(cellState.previous) : floatStep(cellState.previous, cellTensor);
    loop_.update(cellState, cell);
    const Value sequence = finish(output);
    site_.updateState(cellInput, loop_.last(cellState));
    return sequence;
  }

 private:
  enum Gate { kInputGate, kForgetGate, kCellGate, kOutputGate };
  /// Where the groups of an LSTM's inputs start, from Direction::weights.
  enum { kGateRecurrentWeights = 4, kPeepholes = 8, kGateBiases = 11, kProjection = 15, kProjectionBias };

  struct LstmStep {
    Value realOutput;
    Value storedCell;
  };

  Value swapTimeAndBatch(const NodeWriter& nodes, Value x) const {
    return nodes.add("Transpose", {x, site_.indices({1, 0, 2})});
  }

  Value inDirection(const NodeWriter& nodes, Value x) const {
    return inputs_.isBackward ? nodes.add("ReverseV2", {x, site_.indices({0})}) : x;
  }

  Value intoLoopOrder(int input) const {
    const NodeWriter nodes = site_.as(site_.inputTensor(input).dtype());
    const Value x = site_.storedInput(input);
    if (steps_ == Steps::kSingle) return nodes.add("ExpandDims", {x, site_.index(0)});
    return inDirection(nodes, steps_ == Steps::kBatchMajor ? swapTimeAndBatch(nodes, x) : x);
  }

  Value finish(Value stepOutput) {
    loop_.update(output_, step_.quantize(stepOutput, site_.inputTensor(inputs_.state)));
    const Value sequence = inDirection(site_, loop_.finish(stepOutput));
    site_.updateState(inputs_.state, loop_.last(output_));
    if (steps_ == Steps::kSingle)
      return site_.add("Squeeze", {sequence}, Attributes().setIntegers("squeeze_dims", {0}));
    return steps_ == Steps::kBatchMajor ? swapTimeAndBatch(site_, sequence) : sequence;
  }

  Value parameter(int input) { return loop_.invariant(site_.input(input)); }
  Value activate(Value x) const { return step_.activate(x, activationOfCode(site_.options().integer("activation"))); }

  Value clip(Value x, const char* option) const {
    const float bound = site_.options().number(option);
    return bound > 0 ? step_.activate(x, {kernels::Activation::Kind::kClamp, -bound, bound}) : x;
  }

  Value multiplyInStep(Value x, const TensorSpec& xTensor, int weights) {
    return multiplyByWeights(step_, x, xTensor, loop_.invariant(site_.storedInput(weights)),
                             site_.inputTensor(weights));
  }

  /// The products of the step's inputs and of the previous output with their weights, plus the input `bias`.
  Value weightedSum(int gate, int inputWeights, int recurrentWeights, int bias) {
    const auto product = [&](Value x, int input, int weights) {
      return multiplyByWeights(site_, x, site_.inputTensor(input), site_.storedInput(weights),
                               site_.inputTensor(weights));
    };
    Value sums = withBias(site_, product(sequence_, inputs_.sequence, inputs_.weights + inputWeights + gate), bias);
    if (site_.has(inputs_.auxiliaryWeights + gate)) {
      const Value auxiliary = intoLoopOrder(inputs_.auxiliary);
      sums = site_.add("AddV2", {sums, product(auxiliary, inputs_.auxiliary, inputs_.auxiliaryWeights + gate)});
    }
    const Value recurrent =
        multiplyInStep(output_.previous, site_.inputTensor(inputs_.state), inputs_.weights + recurrentWeights + gate);
    return saturate(step_, step_.add("AddV2", {loop_.element(saturate(site_, sums)), recurrent}));
  }

  /// An integer LSTM without normalisation keeps its sums in 16 bits, of which 12 are the fraction.
  Value saturate(const NodeWriter& nodes, Value sums) const {
    constexpr float kBound = 8;
    const bool isInteger = site_.inputTensor(inputs_.state).isQuantized();
    if (!isInteger || site_.has(inputs_.normalization + kForgetGate)) return sums;
    return nodes.activate(sums, {kernels::Activation::Kind::kClamp, -kBound, kBound});
  }

  LstmStep floatStep(Value storedCell, const TensorSpec& cellTensor) {
    const Value previousCell = step_.dequantize(storedCell, cellTensor);
    const auto sigmoidGate = [&](Gate gate, Value cell) { return step_.add("Sigmoid", {gateInput(gate, cell)}); };

    const Value forget = sigmoidGate(kForgetGate, previousCell);
    // Without weights of its own, the input gate is coupled to the forget gate.
    const Value admit = site_.has(inputs_.weights + kInputGate) ? sigmoidGate(kInputGate, previousCell)
                                                                : step_.add("Sub", {step_.number(1), forget});
    const Value candidate = activate(gateInput(kCellGate, previousCell));
    const Value cell =
        clip(step_.add("AddV2", {step_.add("Mul", {forget, previousCell}), step_.add("Mul", {admit, candidate})}),
             "cell_clip");
    return {project(step_.add("Mul", {sigmoidGate(kOutputGate, cell), activate(cell)})),
            step_.quantize(cell, cellTensor)};
  }

  /// With 8-bit activations and weights, a 16-bit cell, and none of the optional parts.
  bool isPlainIntegerLstm() const {
    const auto isInteger = [&](int input, DataType dtype) {
      return site_.has(input) && site_.inputTensor(input).isQuantizedPerTensor() &&
             site_.inputTensor(input).dtype() == dtype;
    };
    for (int matrix = 0; matrix < kPeepholes; ++matrix) {
      if (!isInteger(inputs_.weights + matrix, DataType::kInt8)) return false;
    }
    return isInteger(inputs_.sequence, DataType::kInt8) && isInteger(inputs_.state, DataType::kInt8) &&
           isInteger(inputs_.state + 1, DataType::kInt16) && !site_.has(inputs_.weights + kPeepholes) &&
           !site_.has(inputs_.weights + kProjection) && !site_.has(inputs_.normalization) &&
           !site_.has(inputs_.auxiliaryWeights);
  }

  LstmStep integerStep(Value storedCell) {
    std::vector<float> sumScales;
    // With scales of 1, a product is the sum of the integers.
    const auto sumsOf = [&](const NodeWriter& nodes, Value x, int input, Value matrix, int weights) {
      TensorSpec xTensor = site_.inputTensor(input);
      TensorSpec matrixTensor = site_.inputTensor(weights);
      sumScales.push_back(std::exchange(xTensor.quantization.scales[0], 1) *
                          std::exchange(matrixTensor.quantization.scales[0], 1));
      return multiplyByWeights(nodes, x, xTensor, matrix, matrixTensor);
    };
    std::vector<Value> operands;
    for (int weights = inputs_.weights; weights < inputs_.weights + kGateRecurrentWeights; ++weights) {
      const Value sums = sumsOf(site_, sequence_, inputs_.sequence, site_.storedInput(weights), weights);
      const Value bias = site_.ints().cast(site_.storedInput(weights + kGateBiases), DataType::kFloat);
      operands.push_back(loop_.element(site_.add("AddV2", {sums, bias})));
    }
    for (int weights = inputs_.weights + kGateRecurrentWeights; weights < inputs_.weights + kPeepholes; ++weights) {
      operands.push_back(
          sumsOf(step_, output_.previous, inputs_.state, loop_.invariant(site_.storedInput(weights)), weights));
    }
    operands.push_back(storedCell);

    const TensorSpec& outputTensor = site_.inputTensor(inputs_.state);
    Attributes attrs;
    describeQuantization(attrs, ops::QuantizedRole::kOutput, outputTensor);
    attrs.setNumbers("sum_scales", std::move(sumScales))
        .setNumber("cell_scale", site_.inputTensor(inputs_.state + 1).quantization.scales[0])
        .setNumber("cell_clip", site_.options().number("cell_clip"));
    Node* cell = step_.add("_QuantizedLstmCell", std::move(operands), std::move(attrs)).node;
    return {step_.dequantize(cell->output(0), outputTensor), cell->output(1)};
  }

  Value gateInput(Gate gate, Value cell) {
    const int bias = inputs_.weights + kGateBiases + gate;
    const bool isNormalized = site_.has(inputs_.normalization + gate);
    Value sum = weightedSum(gate, 0, kGateRecurrentWeights, isNormalized ? kNone : bias);
    // The cell gate has no peephole.
    const int peephole = inputs_.weights + kPeepholes + (gate == kOutputGate ? gate - 1 : gate);
    if (gate != kCellGate && site_.has(peephole)) {
      sum = step_.add("AddV2", {sum, step_.add("Mul", {cell, parameter(peephole)})});
    }
    if (!isNormalized) return sum;
    const Value scaled = step_.add("Mul", {normalize(sum), parameter(inputs_.normalization + gate)});
    return step_.add("AddV2", {scaled, parameter(bias)});
  }

  Value normalize(Value x) const {
    constexpr float kVarianceFloor = 1e-8F;
    const auto mean = [&](Value values) {
      return step_.add("Mean", {values, step_.index(-1)}, Attributes().setFlag("keep_dims", true));
    };
    const Value centred = step_.add("Sub", {x, mean(x)});
    const Value variance = step_.add("AddV2", {mean(step_.add("Square", {centred})), step_.number(kVarianceFloor)});
    return step_.add("Mul", {centred, step_.add("Rsqrt", {variance})});
  }

  Value project(Value hidden) {
    if (!site_.has(inputs_.weights + kProjection)) return hidden;
    Value output = multiplyInStep(hidden, {.savedType = DataType::kFloat}, inputs_.weights + kProjection);
    const int bias = inputs_.weights + kProjectionBias;
    if (site_.has(bias)) output = step_.add("AddV2", {output, parameter(bias)});
    return clip(output, "projection_clip");
  }

  const OpSite& site_;
  Steps steps_;
  Direction inputs_;
  Value sequence_;
  SequenceLoop loop_;
  const NodeWriter& step_;
  SequenceLoop::State output_;
};

Steps stepsOf(const OpSite& site) {
  if (!site.options().has("time_major"))
    return site.inputTensor(0).shape.rank() == 3 ? Steps::kTimeMajor : Steps::kSingle;
  return site.options().flag("time_major") ? Steps::kTimeMajor : Steps::kBatchMajor;
}

void rnn(OpSite& site) { site.setOutput(Layer(site, stepsOf(site), {.state = 4}).rnn()); }

void lstm(OpSite& site) {
  requireSupported(site.options().integer("kernel_type", 0) == 0, "the basic kernel");
  requireSupported(!site.options().flag("is_diagonal"), "diagonal recurrent weights");
  site.setOutput(Layer(site, stepsOf(site), {.state = 18, .normalization = 20}).lstm());
}

void bidirectional(const OpSite& site, Value (Layer::*cell)(), Direction forward, Direction backward) {
  backward.isBackward = true;
  // An auxiliary input without weights is the output of the backward direction of the layer below.
  const int lastAuxiliaryWeights = site.inputCount() - 1;
  if (site.has(backward.auxiliary) && !site.has(lastAuxiliaryWeights)) backward.sequence = backward.auxiliary;
  const Value forwardOutput = (Layer(site, stepsOf(site), forward).*cell)();
  const Value backwardOutput = (Layer(site, stepsOf(site), backward).*cell)();
  if (site.options().flag("merge_outputs")) return site.setOutput(site.concatenate({forwardOutput, backwardOutput}, 2));
  site.setOutput(forwardOutput);
  site.setOutput(backwardOutput, 1);
}

void bidirectionalRnn(OpSite& site) {
  bidirectional(site, &Layer::rnn, {.weights = 1, .state = 4, .auxiliary = 9, .auxiliaryWeights = 10},
                {.weights = 5, .state = 8, .auxiliary = 9, .auxiliaryWeights = 11});
}

void bidirectionalLstm(OpSite& site) {
  bidirectional(site, &Layer::lstm, {.weights = 1, .state = 35, .auxiliary = 39, .auxiliaryWeights = 40},
                {.weights = 18, .state = 37, .auxiliary = 39, .auxiliaryWeights = 44});
}

/// Each filter keeps its last outputs and weighs them, and `rank` filters add up to one unit.
void svdf(OpSite& site) {
  enum { kInput, kFeatureWeights, kTimeWeights, kBias, kState };
  const Shape& time = site.inputTensor(kTimeWeights).shape;
  const int64_t rank = site.options().integer("rank");
  requireValidModel(time.rank() == 2 && rank > 0 && time[0] % rank == 0, "its weights ", time, " do not fit its rank ",
                    rank);
  const Value features = multiplyByWeights(site, site.storedInput(kInput), site.inputTensor(kInput),
                                           site.storedInput(kFeatureWeights), site.inputTensor(kFeatureWeights));
  const Value previous = site.reshape(site.input(kState), {-1, time[0], time[1]});
  const Value kept = site.add("Slice", {previous, site.indices({0, 0, 1}), site.indices({-1, -1, -1})});
  const Value history = site.concatenate({kept, site.reshape(features, {-1, time[0], 1})}, 2);
  site.updateState(kState, site.quantize(site.reshape(history, {-1, time.elementCount()}), site.inputTensor(kState)));
  const Value weighted = site.add("Mul", {history, site.input(kTimeWeights)});
  const Value units = site.add("Sum", {site.reshape(weighted, {-1, time[0] / rank, rank * time[1]}), site.index(2)});
  site.setOutput(withBias(site, units, kBias));
}

}  // namespace

MappingTable recurrentMappings() {
  using enum Operands;
  static constexpr OpMapping kTable[] = {
      {24, "RNN", "", kReal, "activation:b", rnn},
      {35, "UNIDIRECTIONAL_SEQUENCE_RNN", "", kReal, "time_major:f activation:b", rnn},
      {46, "BIDIRECTIONAL_SEQUENCE_RNN", "", kReal, "time_major:f activation:b merge_outputs:f", bidirectionalRnn},
      {16, "LSTM", "", kReal, "activation:b cell_clip:r projection_clip:r kernel_type:b", lstm},
      {44, "UNIDIRECTIONAL_SEQUENCE_LSTM", "", kReal,
       "activation:b cell_clip:r projection_clip:r time_major:f - is_diagonal:f", lstm},
      {52, "BIDIRECTIONAL_SEQUENCE_LSTM", "", kReal,
       "activation:b cell_clip:r projection_clip:r merge_outputs:f time_major:f=1", bidirectionalLstm},
      {27, "SVDF", "", kReal, "rank:i fused_activation:b", svdf},
  };
  return kTable;
}

}  // namespace sigrun::tflite
