#include "kernels/convolution.h"

#include <catch2/catch_test_macros.hpp>

#include "support/epilogue.h"
#include "support/random.h"

namespace sigrun::testing {
namespace {

using kernels::Convolution;
using kernels::WindowAxis;

constexpr float kTolerance = 1e-5F;

WindowAxis axisOf(int input, int kernel, int stride, int dilation, int before, int after) {
  WindowAxis axis{input, 0, kernel, stride, dilation, before, after};
  axis.padAfter = std::max(after, axis.extent() - input - before);
  axis.output = (input + before + axis.padAfter - axis.extent()) / stride + 1;
  return axis;
}

WindowAxis randomAxis(Random& random, int input, int kernel, int stride, int dilation = 1) {
  return axisOf(input, kernel, stride, dilation, random.integer(0, kernel), random.integer(0, kernel));
}

/// A convolution with random weights, as [tap][input channel of the group][output channel].
struct Layer {
  Convolution convolution;
  Tensor filter;
  bool isTransposed;

  Layer(Random& random, const Convolution& shape, bool transposed = false)
      : convolution(shape), isTransposed(transposed) {
    const int depth = shape.inputChannels / shape.groups;
    const int outputs = shape.outputChannels;
    const int columns = outputs / shape.groups;
    filter = random.floats({shape.taps(), depth, outputs});
    const kernels::MatrixLayout layout =
        shape.isDepthwise() && !transposed
            ? kernels::MatrixLayout{.segmentLength = shape.taps(), .rowStride = outputs, .columns = outputs}
            : kernels::MatrixLayout{shape.groups, columns, shape.taps(), depth * outputs, depth, outputs, columns};
    convolution.weights = std::make_shared<kernels::PackedMatrices>(layout, filter.data<float>());
    convolution.epilogue = randomEpilogue(random, outputs);
  }

  Shape imageShape(bool isTapped, int channels) const {
    const Convolution& c = convolution;
    return {c.batch, isTapped ? c.y.input : c.y.output, isTapped ? c.x.input : c.x.output, channels};
  }
  Shape inputShape() const { return imageShape(!isTransposed, convolution.inputChannels); }
  Shape outputShape() const { return imageShape(isTransposed, convolution.outputChannels); }

  Tensor plainly(const Tensor& input, const float* residual) const {
    const Convolution& c = convolution;
    const int depth = c.inputChannels / c.groups;
    Tensor output = Tensor::zeros(DataType::kFloat, outputShape());
    for (int pixel = 0; pixel < c.batch * c.outputPixels(); ++pixel) {
      for (int tap = 0; tap < c.taps(); ++tap) {
        const int y = c.y.inputAt(pixel / c.x.output % c.y.output, tap / c.x.kernel);
        const int x = c.x.inputAt(pixel % c.x.output, tap % c.x.kernel);
        if (!c.y.isInside(y) || !c.x.isInside(x)) continue;
        const int tapped = (pixel / c.outputPixels() * c.y.input + y) * c.x.input + x;
        const float* from = input.data<float>() + (isTransposed ? pixel : tapped) * c.inputChannels;
        float* to = output.mutableData<float>() + (isTransposed ? tapped : pixel) * c.outputChannels;
        for (int out = 0; out < c.outputChannels; ++out) {
          const int group = out / (c.outputChannels / c.groups);
          for (int in = 0; in < depth; ++in) {
            to[out] += from[group * depth + in] * filter.data<float>()[(tap * depth + in) * c.outputChannels + out];
          }
        }
      }
    }
    applyPlainly(c.epilogue, residual, c.outputChannels, output);
    return output;
  }
};

template <typename Kernel>
float errorOf(Random& random, const Layer& layer, Kernel kernel) {
  const Tensor input = random.floats(layer.inputShape());
  const Tensor added = random.floats(layer.outputShape());
  const bool takesResidual = layer.isTransposed || !layer.convolution.isDepthwise();
  const float* residual = takesResidual && random.flag() ? added.data<float>() : nullptr;
  Tensor output = random.floats(layer.outputShape());
  kernel(layer.convolution, input.data<float>(), residual, output.mutableData<float>());
  return relativeError(output.values<float>(), layer.plainly(input, residual).values<float>());
}

Convolution anyConvolution(Random& random) {
  const auto axis = [&] {
    return randomAxis(random, random.integer(1, 14), random.integer(1, 4), random.integer(1, 3),
                      random.pick({1, 1, 2}));
  };
  const int groups = random.pick({1, 1, 1, 2, 3});
  return {random.integer(1, 2),
          axis(),
          axis(),
          groups * random.integer(1, 9),
          groups * random.pick({1, 2, random.integer(3, 21), random.integer(3, 21)}),
          groups};
}

}  // namespace

TEST_CASE("a convolution of any geometry matches the plain loops", "[kernels][convolution]") {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    CAPTURE(seed);
    REQUIRE(errorOf(random, Layer(random, anyConvolution(random)), kernels::convolve) < kTolerance);
  }
}

TEST_CASE("a transposed convolution matches the plain loops", "[kernels][convolution]") {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    CAPTURE(seed);
    Convolution shape = anyConvolution(random);
    if (seed % 20 == 0) shape.x = randomAxis(random, 250, 3, 2);
    REQUIRE(errorOf(random, Layer(random, shape, true), kernels::convolveTransposed) < kTolerance);
  }
}

TEST_CASE("Winograd's convolution matches the plain loops", "[kernels][convolution]") {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    Random random(seed);
    CAPTURE(seed);
    const int largest = seed % 8 == 0 ? 40 : 12;
    const auto axis = [&] { return randomAxis(random, random.integer(1, largest), 3, 1); };
    const Layer layer(random,
                      {random.integer(1, 2), axis(), axis(), random.pick({1, 3, 8, 13, 64}), random.integer(1, 21)});
    // Saturating activations hide the size of the sums, to which the error is proportional.
    REQUIRE(errorOf(random, layer, [](auto&&... arguments) { REQUIRE(kernels::convolveByWinograd(arguments...)); }) <
            5 * kTolerance);
  }
}

TEST_CASE("an infinite input reaches only the outputs whose window holds it", "[kernels][convolution]") {
  Random random(1);
  const WindowAxis axis = axisOf(12, 3, 1, 1, 1, 1);
  Layer layer(random, {1, axis, axis, 32, 32});
  layer.convolution.epilogue = {};
  REQUIRE(kernels::isWinogradFaster(layer.convolution));
  Tensor input = random.floats(layer.inputShape());
  input.mutableData<float>()[(5 * 12 + 6) * 32] = INFINITY;
  Tensor output(DataType::kFloat, layer.outputShape());
  kernels::convolve(layer.convolution, input.data<float>(), nullptr, output.mutableData<float>());
  CHECK(relativeError(output.values<float>(), layer.plainly(input, nullptr).values<float>()) < kTolerance);
}

TEST_CASE("a depthwise block matches its stages run one by one", "[kernels][convolution]") {
  for (uint32_t seed = 0; seed < 250; ++seed) {
    Random random(seed);
    CAPTURE(seed);
    const int batch = random.integer(1, 2);
    const int largest = random.pick({9, 18, 45});
    const bool expands = random.flag();
    const int expansionSize = random.pick({1, 1, 3});
    const int channels = random.integer(2, 20);
    const auto firstAxis = [&] {
      return randomAxis(random, random.integer(1, largest), expansionSize, random.pick({1, 1, 2}));
    };
    const Layer expansion(random, {batch, firstAxis(), firstAxis(), random.integer(1, 6), channels});

    const int size = random.pick({2, 3, 3, 5, 7});
    const int stride = random.pick({1, 1, 2, 2, 3});
    const int dilation = random.pick({1, 1, 1, 2});
    const int inner = expands ? channels : channels * random.pick({1, 1, 3});
    const Layer depthwise(random, {batch, randomAxis(random, expansion.convolution.y.output, size, stride, dilation),
                                   randomAxis(random, expansion.convolution.x.output, size, stride, dilation), channels,
                                   inner, channels});
    const bool projects = random.flag();
    const Layer projection(random,
                           {batch, axisOf(depthwise.convolution.y.output, 1, 1, 1, 0, 0),
                            axisOf(depthwise.convolution.x.output, 1, 1, 1, 0, 0), inner, random.integer(1, 18)});

    const Tensor input = random.floats((expands ? expansion : depthwise).inputShape());
    const Tensor added = random.floats(projection.outputShape());
    const float* residual = projects && random.flag() ? added.data<float>() : nullptr;
    Tensor expected = depthwise.plainly(expands ? expansion.plainly(input, nullptr) : input, nullptr);
    if (projects) expected = projection.plainly(expected, residual);

    Tensor output = random.floats(expected.shape());
    kernels::convolveBlock({expands ? &expansion.convolution : nullptr, &depthwise.convolution,
                            projects ? &projection.convolution : nullptr},
                           input.data<float>(), residual, output.mutableData<float>());
    REQUIRE(relativeError(output.values<float>(), expected.values<float>()) < 5 * kTolerance);
  }
}

}  // namespace sigrun::testing
