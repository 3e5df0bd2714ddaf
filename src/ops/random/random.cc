// Random ops. Each distribution comes in up to three ops, which differ in where their generator comes from.
#include <unistd.h>

#include <numeric>
#include <utility>

#include "ops/random/distributions.h"
#include "ops/random/tables.h"
#include "ops/variable/variable.h"

namespace sigrun::ops {
namespace {

using enum DataType;

/// TensorFlow's numbers for the algorithms.
constexpr int32_t kPhiloxAlgorithm = 1;
constexpr int32_t kAutomaticAlgorithm = 3;

/// The node's own generator, which its attributes seed. If they are both 0, the system's entropy does.
Philox reserveFromNode(RunContext& op, uint64_t counts) {
  Philox& state = op.cached<Philox>([&] {
    int64_t seeds[] = {op.attrs().integer("seed", 0), op.attrs().integer("seed2", 0)};
    if (seeds[0] == 0 && seeds[1] == 0) require(getentropy(seeds, sizeof seeds) == 0, "there is no source of entropy");
    return Philox(seeds[0], 0, seeds[1]);
  });
  const Philox reserved = state;
  state.skip(counts);
  return reserved;
}

/// Scrambles two integers, so that seeds that are alike give streams that are not.
Philox fromSeed(const Tensor& seed) {
  require(seed.shape() == Shape{2}, "the seed must have shape [2], not ", seed.shape());
  const std::vector<int64_t> numbers = seed.toIntegers();
  Philox scrambler(0x02461E293EC8F720, numbers[0], numbers[1]);
  const uint64_t key = scrambler.next64();
  return {key, 0, scrambler.next64()};
}

/// Where an op's generator comes from.
struct Source {
  /// How many of the op's inputs it takes up.
  int inputCount;
  Philox (*open)(RunContext& op, int firstInput, uint64_t counts);
};

constexpr Source kStateful{
    0, [](RunContext& op, int /*firstInput*/, uint64_t counts) { return reserveFromNode(op, counts); }};

constexpr Source kSeed{
    1, [](RunContext& op, int firstInput, uint64_t /*counts*/) { return fromSeed(op.input(firstInput)); }};

void requirePhilox(int64_t algorithm) {
  requireSupported(algorithm == kPhiloxAlgorithm || algorithm == kAutomaticAlgorithm, "random algorithm ", algorithm,
                   " is not supported, only Philox");
}

Philox fromKeyAndCounter(RunContext& op, int firstInput, uint64_t /*counts*/) {
  const Tensor& counter = op.input(firstInput + 1);
  requirePhilox(op.input(firstInput + 2).toInteger());
  require(counter.rank() == 1 && counter.size() >= 2, "the counter must hold at least 2 numbers, but is ",
          counter.type());
  return {op.input(firstInput).item<uint64_t>(), counter.data<uint64_t>()[0], counter.data<uint64_t>()[1]};
}

constexpr Source kKeyAndCounter{3, fromKeyAndCounter};

Shape requestedShape(PrepareContext& op) {
  require(op.input(0).rank() == 1, "the shape must be a vector, not ", op.input(0));
  return Shape(op.value(0).toIntegers());
}

using FillReals = void (*)(Philox, DataType, Tensor&);

Computation prepareReals(PrepareContext& op, FillReals fill, const Source& source) {
  const DataType saved = op.attrs().savedType("dtype", kFloat);
  if (!isFloating(computedType(saved))) failUnsupportedType(saved);
  op.declareOutput(0, computedType(saved), requestedShape(op));
  return [=](RunContext& op) { fill(source.open(op, 1, op.output(0).size() * kCountsPerSample), saved, op.output(0)); };
}

Computation prepareIntegers(PrepareContext& op, const Source& source) {
  const int lowInput = 1 + source.inputCount;
  const TensorType& low = op.input(lowInput);
  require(low.rank() == 0 && low == op.input(lowInput + 1), "minval and maxval must be scalars of one dtype");
  op.declareOutput(0, low.dtype(), requestedShape(op));
  return [=](RunContext& op) {
    fillUniformIntegers(source.open(op, 1, op.output(0).size() * kCountsPerSample), op.input(lowInput).toInteger(),
                        op.input(lowInput + 1).toInteger(), op.output(0));
  };
}

Computation prepareMultinomial(PrepareContext& op, const Source& source) {
  const TensorType& logits = op.input(0);
  require(logits.rank() == 2, "the logits must be a matrix, not ", logits);
  const Shape shape{logits.dim(0), op.value(1).toInteger()};
  require(logits.dim(1) > 0 || shape.elementCount() == 0, "there must be at least one class");
  const DataType dtype = op.attrs().type("output_dtype", kInt64);
  if (!isFloating(logits.dtype())) failUnsupportedType(logits.dtype());
  if (!isInteger(dtype)) failUnsupportedType(dtype);
  op.declareOutput(0, dtype, shape);
  // Each sample takes two words.
  const uint64_t reserved = shape[0] * ((shape[1] + 3) / 4 * 4) * 2 * kCountsPerSample;
  return [=](RunContext& op) { fillMultinomial(source.open(op, 2, reserved), op.input(0), op.output(0)); };
}

template <FillReals kFill, const Source& kSource>
Computation reals(PrepareContext& op) {
  return prepareReals(op, kFill, kSource);
}

template <const Source& kSource>
Computation integers(PrepareContext& op) {
  return prepareIntegers(op, kSource);
}

template <const Source& kSource>
Computation multinomial(PrepareContext& op) {
  return prepareMultinomial(op, kSource);
}

/// Along the first axis, by Fisher and Yates's method.
void shuffle(RunContext& op) {
  const Tensor& input = op.input(0);
  if (input.size() <= 1 || input.dim(0) <= 1) return op.setOutput(0, input);
  const auto rows = static_cast<uint32_t>(input.dim(0));
  Philox generator = reserveFromNode(op, (rows + 2) / 4);
  Tensor permutation(kInt32, {rows});
  int32_t* order = permutation.mutableData<int32_t>();
  std::iota(order, order + rows, 0);
  for (uint32_t row = 0; row + 1 < rows; ++row) std::swap(order[row], order[row + generator.next32() % (rows - row)]);

  Tensor output = op.allocateOutput(0, input.dtype(), input.shape());
  const int64_t rowSize = input.size() / rows;
  for (uint32_t row = 0; row < rows; ++row) copyElements(input, order[row] * rowSize, output, row * rowSize, rowSize);
}

Computation getKeyAndCounter(PrepareContext& op) {
  op.declareOutput(0, kUint64, {1});
  op.declareOutput(1, kUint64, {2});
  if (op.node().op == "StatelessRandomGetKeyCounterAlg") op.declareConstant(2, Tensor::scalar(kPhiloxAlgorithm));
  return [](RunContext& op) {
    const Philox generator = fromSeed(op.input(0));
    *op.output(0).mutableData<uint64_t>() = generator.key();
    op.output(1).mutableData<uint64_t>()[0] = generator.counterLow();
    op.output(1).mutableData<uint64_t>()[1] = generator.counterHigh();
  };
}

/// Gives the state of a tf.random.Generator, a variable with a counter and a key, and moves it past some samples.
void readAndSkip(RunContext& op) {
  requirePhilox(op.input(1).toInteger());
  Variable& variable = variableIn(op.input(0));
  const Tensor before = variable.read();
  require(before.rank() == 1 && before.size() >= 3, "the state must hold at least 3 numbers, but is ", before.type());
  const auto* state = before.data<int64_t>();
  Philox generator(state[2], state[0], state[1]);
  generator.skip(op.input(2).item<uint64_t>() * kCountsPerSample);
  op.setOutput(0, before.view(0, {3}));
  auto* after = variable.edit().mutableData<int64_t>();
  after[0] = static_cast<int64_t>(generator.counterLow());
  after[1] = static_cast<int64_t>(generator.counterHigh());
}

Computation getAlgorithm(PrepareContext& op) {
  op.declareConstant(0, Tensor::scalar(kPhiloxAlgorithm));
  return {};
}

}  // namespace

OpTable randomOps() {
  static constexpr OpDefinition kTable[] = {
      {"RandomUniform", reals<fillUniform, kStateful>, Effect::kReads},
      {"RandomStandardNormal", reals<fillNormal, kStateful>, Effect::kReads},
      {"TruncatedNormal", reals<fillTruncatedNormal, kStateful>, Effect::kReads},
      {"RandomUniformInt", integers<kStateful>, Effect::kReads},
      {"Multinomial", multinomial<kStateful>, Effect::kReads},
      {"RandomShuffle", shuffle, Effect::kReads},

      {"StatelessRandomUniform", reals<fillUniform, kSeed>},
      {"StatelessRandomNormal", reals<fillNormal, kSeed>},
      {"StatelessTruncatedNormal", reals<fillTruncatedNormal, kSeed>},
      {"StatelessRandomUniformInt", integers<kSeed>},
      {"StatelessMultinomial", multinomial<kSeed>},

      {"StatelessRandomUniformV2", reals<fillUniform, kKeyAndCounter>},
      {"StatelessRandomNormalV2", reals<fillNormal, kKeyAndCounter>},
      {"StatelessTruncatedNormalV2", reals<fillTruncatedNormal, kKeyAndCounter>},
      {"StatelessRandomUniformIntV2", integers<kKeyAndCounter>},
      {"StatelessRandomGetKeyCounter", getKeyAndCounter},
      {"StatelessRandomGetKeyCounterAlg", getKeyAndCounter},
      {"StatelessRandomGetAlg", getAlgorithm},
      {"RngReadAndSkip", readAndSkip, Effect::kWrites},
  };
  return kTable;
}

}  // namespace sigrun::ops
