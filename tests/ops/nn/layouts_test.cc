// Forms of pools and convolutions that TensorFlow runs only on a GPU, checked against equal forms that it runs on a
// CPU.
#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "ops/evaluate.h"
#include "support/random.h"

namespace sigrun {
namespace {

using testing::Random;
using testing::relativeError;

Tensor run(std::string_view op, std::vector<Tensor> inputs, const Attributes& attrs = {}) {
  ModelState state;
  return evaluate(op, std::move(inputs), attrs, state);
}

void requireClose(const Tensor& actual, const Tensor& expected) {
  REQUIRE((actual.shape() == expected.shape()));
  REQUIRE(relativeError(actual.values<float>(), expected.values<float>()) < 1e-5f);
}

Tensor channelsFirst(const Tensor& volumes) {
  return run("Transpose", {volumes, Tensor::vector<int32_t>({0, 4, 1, 2, 3})});
}

Attributes window(std::string_view format, std::vector<int64_t> strides) {
  return Attributes()
      .setText("padding", "SAME")
      .setText("data_format", format)
      .setIntegers("strides", std::move(strides));
}

TEST_CASE("channels-first pools equal channels-last ones", "[nn]") {
  const Tensor volumes = Random(1).floats({2, 4, 5, 6, 3});
  for (const char* op : {"MaxPool3D", "AvgPool3D"}) {
    const Tensor expected = run(op, {volumes}, window("NDHWC", {1, 1, 2, 3, 1}).setIntegers("ksize", {1, 2, 3, 4, 1}));
    requireClose(
        run(op, {channelsFirst(volumes)}, window("NCDHW", {1, 1, 1, 2, 3}).setIntegers("ksize", {1, 1, 2, 3, 4})),
        channelsFirst(expected));
  }
}

TEST_CASE("explicit padding of a max pool never wins", "[nn]") {
  const Tensor images = Random(2).floats({2, 5, 6, 3}, -9, -1);
  Attributes attrs = window("NHWC", {1, 2, 1, 1}).setIntegers("ksize", {1, 3, 2, 1});
  const Tensor padded =
      run("PadV2", {images, Tensor::of<int32_t>({4, 2}, {0, 0, 2, 1, 0, 1, 0, 0}), Tensor::scalar(-99.0f)});
  const Tensor expected = run("MaxPool", {padded}, attrs.setText("padding", "VALID"));
  attrs.setText("padding", "EXPLICIT").setIntegers("explicit_paddings", {0, 0, 2, 1, 0, 1, 0, 0});
  requireClose(run("MaxPool", {images}, attrs), expected);
}

TEST_CASE("channels-first 3-D convolutions equal channels-last ones", "[nn]") {
  Random random(3);
  const Tensor volumes = random.floats({2, 4, 5, 6, 3}), filter = random.floats({2, 3, 2, 3, 4});
  const Attributes last = window("NDHWC", {1, 1, 2, 3, 1}), first = window("NCDHW", {1, 1, 1, 2, 3});
  const Tensor result = run("Conv3D", {volumes, filter}, last);
  requireClose(run("Conv3D", {channelsFirst(volumes), filter}, first), channelsFirst(result));

  const Tensor expected =
      run("Conv3DBackpropInputV2", {Tensor::vector<int32_t>({2, 4, 5, 6, 3}), filter, result}, last);
  requireClose(
      run("Conv3DBackpropInputV2", {Tensor::vector<int32_t>({2, 3, 4, 5, 6}), filter, channelsFirst(result)}, first),
      channelsFirst(expected));
}

TEST_CASE("a grouped and dilated 3-D convolution equals a plain one with zeros in its filter", "[nn]") {
  Random random(4);
  const Tensor volumes = random.floats({1, 3, 2, 7, 4}), filter = random.floats({2, 1, 2, 2, 6});
  Tensor spread = Tensor::zeros(DataType::kFloat, {2, 1, 3, 4, 6});
  for (int i = 0; i < filter.size(); ++i) {
    const int output = i % 6, input = i / 6 % 2, column = i / 12 % 2, plane = i / 24;
    spread.mutableData<float>()[((plane * 3 + 2 * column) * 4 + output / 3 * 2 + input) * 6 + output] =
        filter.data<float>()[i];
  }
  Attributes attrs = window("NDHWC", {1, 1, 1, 1, 1});
  const Tensor expected = run("Conv3D", {volumes, spread}, attrs);
  requireClose(run("Conv3D", {volumes, filter}, attrs.setIntegers("dilations", {1, 1, 1, 2, 1})), expected);
}

}  // namespace
}  // namespace sigrun
