#include "kernels/integer_convolution.h"

#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <vector>

#include "kernels/parallel.h"
#include "ops/quantized/quantization_attributes.h"
#include "support/bytes.h"

namespace sigrun::kernels {
namespace {

using namespace testing;
using ops::bytesOf;
using ops::mutableBytesOf;

WindowAxis randomAxis(Random& random, int kernel) {
  WindowAxis axis{.kernel = kernel, .stride = random.pick({1, 1, 2, 3}), .dilation = random.pick({1, 1, 2})};
  axis.padBefore = random.pick({0, kernel / 2, 2});
  axis.padAfter = random.pick({0, kernel / 2});
  axis.input = std::max(random.integer(1, 12), axis.extent() - axis.padBefore - axis.padAfter);
  axis.output = (axis.input + axis.padBefore + axis.padAfter - axis.extent()) / axis.stride + 1;
  return axis;
}

/// Random operands of a convolution, and its results by plain loops.
struct Problem {
  Problem(Random& random, int groups, int inputChannels, int outputChannels, bool isDepthFirst)
      : isDepthFirst(isDepthFirst), format(randomFormat(random)), filterFormat(randomFormat(random)) {
    const bool isPointwise = random.integer(0, 2) == 0;
    const auto kernel = [&] { return isPointwise ? 1 : random.integer(1, 5); };
    shape = {random.integer(1, 3), randomAxis(random, kernel()), randomAxis(random, kernel()), groups, inputChannels,
             outputChannels};
    if (isPointwise && random.flag())
      shape.rows = shape.columns = {.input = shape.rows.input, .output = shape.rows.input};
    if (random.flag()) filterFormat.zeroPoint = filterFormat.lowest() + 128;
    input = randomBytes(random, format, shape.batch * shape.rows.input * shape.columns.input * groups * inputChannels);
    filter = randomBytes(random, filterFormat, channels() * shape.depth());
    scales.resize(random.flag() ? 1 : channels());
    for (float& scale : scales) scale = random.real(0.002F, 0.01F) / std::sqrt(static_cast<float>(shape.depth()));
    biases.resize(random.flag() ? 0 : channels());
    for (int32_t& bias : biases) bias = random.integer(-5000, 5000);
  }

  int channels() const { return shape.groups * shape.outputChannels; }
  int outputSize() const { return shape.pixels() * channels(); }
  FilterQuantization quantization() const { return {scales, filterFormat.zeroPoint}; }
  auto packed() const { return std::make_shared<const PackedIntegerFilter>(filter, shape, isDepthFirst); }

  /// Without the bias.
  double realOutput(int index, const ByteFormat& imageFormat) const {
    const int channel = index % channels();
    const int pixel = index / channels();
    const int image = pixel / shape.columns.output / shape.rows.output;
    int sum = 0;
    for (int k = 0; k < shape.depth(); ++k) {
      const int tap = k / shape.inputChannels;
      const int y = shape.rows.inputAt(pixel / shape.columns.output % shape.rows.output, tap / shape.columns.kernel);
      const int x = shape.columns.inputAt(pixel % shape.columns.output, tap % shape.columns.kernel);
      if (!shape.rows.isInside(y) || !shape.columns.isInside(x)) continue;
      const int group =
          ((image * shape.rows.input + y) * shape.columns.input + x) * shape.groups + channel / shape.outputChannels;
      const int value = byteAt(input, group * shape.inputChannels + k % shape.inputChannels);
      const int weight = byteAt(filter, isDepthFirst ? k * channels() + channel : channel * shape.depth() + k);
      sum += (value - imageFormat.zeroPoint) * (weight - filterFormat.zeroPoint);
    }
    return double{imageFormat.scale} * quantization().scaleOf(channel) * sum;
  }

  template <typename Kernel>
  void check(Random& random, const Kernel& kernel, const ByteResult& result) const {
    Tensor output = randomBytes(random, result.format, outputSize() + 1);
    const int guard = byteAt(output, outputSize());
    kernel.run(bytesOf(input), mutableBytesOf(output));
    int wrong = 0;
    for (int index = 0; index < outputSize(); ++index) {
      const int channel = index % channels();
      const double bias = biases.empty() ? 0 : double{format.scale} * quantization().scaleOf(channel) * biases[channel];
      wrong += isNearestStep(byteAt(output, index), realOutput(index, format) + bias, result) ? 0 : 1;
    }
    REQUIRE(wrong == 0);
    REQUIRE(byteAt(output, outputSize()) == guard);
  }

  bool isDepthFirst;
  ByteFormat format;
  ByteFormat filterFormat;
  IntegerConvolutionShape shape;
  Tensor input;
  Tensor filter;
  std::vector<float> scales;
  std::vector<int32_t> biases;
};

Problem randomProblem(Random& random) {
  return {random, random.pick({1, 1, 1, 3}), random.pick({1, 3, 8, 17, 40}), random.integer(1, 26), random.flag()};
}

TEST_CASE("a convolution of bytes gives the nearest step", "[integer]") {
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    CAPTURE(trial);
    const ThreadScope threads(trial % 2 + 1);
    const Problem problem = randomProblem(random);
    const ByteResult result = randomResult(random);
    problem.check(random,
                  ByteConvolution(problem.shape, problem.packed(), problem.quantization(), problem.biases,
                                  problem.format, result),
                  result);
  }
}

TEST_CASE("a depthwise convolution of bytes gives the nearest step", "[integer]") {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const ThreadScope threads(trial % 2 + 1);
    const Problem problem(random, trial % 10 == 1 ? 300 : random.integer(1, 40), 1, 1, true);
    const ByteResult result = randomResult(random);
    problem.check(random,
                  ByteDepthwiseConvolution(problem.shape, problem.filter, problem.quantization(), problem.biases,
                                           problem.format, result),
                  result);
  }
}

TEST_CASE("a hybrid convolution takes each image in its own format", "[integer]") {
  Random random(3);
  for (int trial = 0; trial < 80; ++trial) {
    CAPTURE(trial);
    const Problem problem = randomProblem(random);
    std::vector<ByteFormat> formats(problem.shape.batch, problem.format);
    for (ByteFormat& format : formats) format = {format.isSigned, random.real(0.01F, 0.1F), random.integer(0, 127)};
    const Tensor biases = random.floats({problem.channels()});
    Tensor output(DataType::kFloat, {problem.outputSize()});
    HybridConvolution(problem.shape, problem.packed(), problem.quantization(), biases.values<float>(), -3, 6)
        .run(bytesOf(problem.input), formats, output.mutableData<float>());
    std::vector<float> expected(problem.outputSize());
    for (int index = 0; index < problem.outputSize(); ++index) {
      const double real = problem.realOutput(index, formats[index / (problem.outputSize() / problem.shape.batch)]);
      expected[index] =
          static_cast<float>(std::clamp<double>(real + biases.data<float>()[index % problem.channels()], -3, 6));
    }
    REQUIRE(relativeError(output.values<float>(), expected) < 1e-6F);
  }
}

TEST_CASE("a packed integer filter unpacks to what it was", "[integer]") {
  Random random(4);
  for (int trial = 0; trial < 50; ++trial) {
    const Problem problem = randomProblem(random);
    Tensor plain(problem.filter.type());
    problem.packed()->unpackInto(plain);
    REQUIRE(std::memcmp(plain.bytes(), problem.filter.bytes(), plain.size()) == 0);
  }
}

}  // namespace
}  // namespace sigrun::kernels
