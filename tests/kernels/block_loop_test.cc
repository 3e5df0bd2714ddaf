#include "kernels/block_loop.h"

#include <catch2/catch_test_macros.hpp>

#include "core/text.h"
#include "kernels/parallel.h"
#include "kernels/row_kernels.h"
#include "support/random.h"

namespace sigrun::kernels {
namespace {

Shape randomShape(testing::Random& random) {
  Shape shape;
  for (int rank = random.integer(0, limits::kRank); rank > 0; --rank) {
    const int size = random.pick({1, 2, 2, 3, 3, 4, 5, 17, 64, 300, 1100});
    shape.append(shape.elementCount() * size <= 30'000 ? size : 1);
  }
  return shape;
}

/// A shape that broadcasts to `shape`.
Shape randomPartOf(const Shape& shape, testing::Random& random) {
  Shape part = shape.slice(random.flag() ? 0 : random.integer(0, shape.rank()));
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (random.integer(0, 2) == 0) part.set(axis, 1);
  }
  return part;
}

template <typename T>
T broadcastElement(const Tensor& tensor, const Shape& shape, int index) {
  int offset = 0;
  for (int axis = -1, stride = 1; axis >= -tensor.rank(); --axis) {
    offset += index % static_cast<int>(tensor.dim(axis)) * stride;
    stride *= static_cast<int>(tensor.dim(axis));
    index /= static_cast<int>(shape[axis]);
  }
  return tensor.data<T>()[offset];
}

TEST_CASE("a block loop broadcasts like a plain loop", "[block_loop]") {
  testing::Random random(3);
  for (int round = 0; round < 300; ++round) {
    const Shape shape = randomShape(random);
    Tensor a = random.floats(randomPartOf(shape, random));
    Tensor b = random.floats(randomPartOf(shape, random));
    Tensor flags(DataType::kBool, randomPartOf(shape, random));
    for (bool& flag : flags.mutableValues<bool>()) flag = random.flag();
    Tensor chosen(DataType::kFloat, shape);
    Tensor isLess(DataType::kBool, shape);

    // chosen = flags ? a - b : b, and isLess = chosen < a
    const BlockLoop::Slot slots[] = {{0, 4, a.shape()}, {1, 4, b.shape()}, {2, 1, flags.shape()},
                                     {3, 4, shape},     {4, 1, shape},     {BlockLoop::Slot::kScratch, 4}};
    const BlockLoop loop(shape, slots,
                         {{subtractFloats, {0, 1}, 5}, {selectKernel(4), {2, 5, 1}, 3}, {lessFloats, {3, 0}, 4}});
    std::byte* const arrays[] = {a.mutableBytes(), b.mutableBytes(), flags.mutableBytes(), chosen.mutableBytes(),
                                 isLess.mutableBytes()};
    const ThreadScope threads(random.integer(1, 2));
    REQUIRE(loop.run(arrays) == nullptr);

    int mismatches = 0;
    for (int i = 0; i < chosen.size(); ++i) {
      const auto x = broadcastElement<float>(a, shape, i);
      const auto y = broadcastElement<float>(b, shape, i);
      const float expected = broadcastElement<bool>(flags, shape, i) ? x - y : y;
      mismatches += chosen.data<float>()[i] != expected || isLess.data<bool>()[i] != (expected < x);
    }
    INFO(concat(shape, " from ", a.shape(), b.shape(), flags.shape()));
    REQUIRE(mismatches == 0);
  }
}

TEST_CASE("a block loop reports a fault in any block", "[block_loop]") {
  Tensor values = Tensor::zeros(DataType::kFloat, {50'000});
  Tensor output(values.type());
  const RowKernel refuseOnes = [](Row& row) {
    if (std::count(row.input<float>(0), row.input<float>(0) + row.count, 1.0F) != 0) row.fault = "a one";
  };
  const BlockLoop::Slot slots[] = {{0, 4, values.shape()}, {1, 4, values.shape()}};
  const BlockLoop loop(values.shape(), slots, {{refuseOnes, {0}, 1}});
  std::byte* const arrays[] = {values.mutableBytes(), output.mutableBytes()};
  CHECK(loop.run(arrays) == nullptr);
  values.mutableData<float>()[20'000] = 1;
  CHECK(std::string(loop.run(arrays)) == "a one");
}

}  // namespace
}  // namespace sigrun::kernels
