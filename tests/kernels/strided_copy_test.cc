#include "kernels/strided_copy.h"

#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <numeric>

#include "kernels/indexed_rows.h"
#include "kernels/parallel.h"
#include "support/errors.h"
#include "support/random.h"

namespace sigrun::testing {
namespace {

using kernels::CopyPattern;
using kernels::StridedCopy;

DataType anyType(Random& random) {
  return random.pick({DataType::kFloat, DataType::kFloat, DataType::kUint8, DataType::kInt16, DataType::kInt64,
                      DataType::kComplex128, DataType::kString});
}

Tensor noise(Random& random, DataType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  if (dtype == DataType::kString) {
    for (std::string& text : tensor.mutableValues<std::string>())
      text.assign(random.integer(0, 20), random.integer(1, 99));
  } else {
    std::generate_n(tensor.mutableBytes(), tensor.byteSize(), [&] { return std::byte(random.integer(0, 255)); });
  }
  return tensor;
}

bool areEqual(const Tensor& a, const Tensor& b) {
  if (a.dtype() == DataType::kString) return std::ranges::equal(a.values<std::string>(), b.values<std::string>());
  return std::memcmp(a.bytes(), b.bytes(), a.byteSize()) == 0;
}

void copyOneByOne(std::span<const kernels::CopyAxis> axes, const Tensor& from, int64_t source, Tensor& to,
                  int64_t target) {
  if (axes.empty()) return copyElements(from, source, to, target, 1);
  for (int64_t i = 0; i < axes[0].count; ++i) {
    copyOneByOne(axes.subspan(1), from, source + i * axes[0].fromStride, to, target + i * axes[0].toStride);
  }
}

/// Elements that the pattern does not reach must stay as they were.
bool matchesPlainLoop(Random& random, DataType dtype, const CopyPattern& pattern, const Shape& from, const Shape& to) {
  const Tensor source = noise(random, dtype, from);
  Tensor actual = noise(random, dtype, to);
  Tensor expected = actual.clone();
  StridedCopy(dtype, pattern).run(source, actual);
  copyOneByOne(pattern.axes, source, pattern.fromOffset, expected, pattern.toOffset);
  return areEqual(actual, expected);
}

Shape anyShape(Random& random) {
  Shape shape;
  for (int rank = random.integer(0, 5); rank > 0 && shape.elementCount() < 200; --rank) {
    shape.append(random.pick({1, 1, 2, 3, 4, 5, 7, 8, 13, 33, 70}));
  }
  return shape;
}

}  // namespace

TEST_CASE("transposes match a plain loop", "[copy]") {
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const Shape shape = anyShape(random);
    std::vector<int64_t> permutation(shape.rank());
    std::iota(permutation.begin(), permutation.end(), 0);
    for (int i = 1; i < shape.rank(); ++i) std::swap(permutation[i], permutation[random.integer(0, i)]);
    INFO(concat(shape, " by ", permutation));
    CHECK(matchesPlainLoop(random, anyType(random), CopyPattern::transposition(shape, permutation), shape, shape));
  }
}

TEST_CASE("slices, reversals and repeats match a plain loop", "[copy]") {
  Random random(2);
  for (int trial = 0; trial < 400; ++trial) {
    const Shape whole = anyShape(random);
    Shape part;
    std::vector<int64_t> steps;
    for (const int32_t size : whole) {
      steps.push_back(random.pick({1, 1, 1, 0, -1, 2}));
      const int most = steps.back() == 2 ? (size + 1) / 2 : size;
      part.append(random.flag() ? most : random.integer(1, most));
    }
    CopyPattern pattern = CopyPattern::box(part, whole, whole);
    for (int axis = 0; axis < whole.rank(); ++axis) {
      pattern.readFrom(axis, steps[axis] < 0 ? whole[axis] - 1 : 0, steps[axis]);
      pattern.writeFrom(axis, random.integer(0, whole[axis] - part[axis]));
    }
    if (std::ranges::count(steps, 0) == 0 && random.flag()) pattern.invert();
    INFO(concat(part, " of ", whole, " by ", steps));
    CHECK(matchesPlainLoop(random, anyType(random), pattern, whole, whole));
  }
}

TEST_CASE("large copies are the same when threads share them", "[copy]") {
  const kernels::ThreadScope threads(2);
  Random random(3);
  const Shape shape{3, 150, 170};
  for (const std::vector<int64_t>& permutation : {std::vector<int64_t>{0, 1, 2}, {1, 2, 0}, {0, 2, 1}, {1, 0, 2}}) {
    CHECK(matchesPlainLoop(random, DataType::kFloat, CopyPattern::transposition(shape, permutation), shape, shape));
  }
}

TEST_CASE("a copy that leaves its tensors is refused", "[copy]") {
  const Tensor from = Tensor::zeros(DataType::kFloat, {4});
  Tensor to(DataType::kFloat, {4});
  for (const CopyPattern& pattern : {CopyPattern{{{4, 2, 1}}}, {{{4, -1, 1}}, 2}, {{{4, 1, 1}}, 0, 1}}) {
    CHECK(errorOf([&] { StridedCopy(DataType::kFloat, pattern).run(from, to); }).ends_with("is out of bounds"));
  }
}

TEST_CASE("a transpose of axes of size 1 shares its elements", "[copy]") {
  const Tensor from = Tensor::zeros(DataType::kFloat, {1, 5, 1, 3});
  CHECK(kernels::transpose(from, {{2, 1, 3, 0}}).bytes() == from.bytes());
}

TEST_CASE("gathered rows of every width match a plain loop", "[copy]") {
  const kernels::ThreadScope threads(2);
  Random random(4);
  for (int trial = 0; trial < 200; ++trial) {
    const DataType dtype = anyType(random);
    const int width = trial == 0 ? 9000 : random.integer(1, random.pick({9, 140}));
    const int blocks = random.integer(1, 3);
    std::vector<int32_t> indices(trial == 0 ? 31 : random.integer(0, 9));
    for (int32_t& index : indices) index = random.integer(0, 4);
    const Tensor from = noise(random, dtype, {blocks, 5, width});
    Tensor actual(dtype, {blocks, static_cast<int64_t>(indices.size()), width});
    Tensor expected(actual.type());
    kernels::gatherRows(dtype, from.bytes(), blocks, 5, width, indices, actual.mutableBytes());
    for (int row = 0; row < blocks * indices.size(); ++row) {
      const int source = row / indices.size() * 5 + indices[row % indices.size()];
      copyElements(from, source * width, expected, row * width, width);
    }
    CHECK(areEqual(actual, expected));
  }
}

TEST_CASE("added rows match a plain loop", "[copy]") {
  Random random(5);
  const int32_t toRows[] = {2, -1, 0, 2};
  const int32_t fromRows[] = {1, 0, 1, 2};
  for (int width = 0; width < 14; ++width) {
    const Tensor terms = random.floats({3, width});
    Tensor actual = random.floats({3, width});
    Tensor expected = actual.clone();
    kernels::addRows({toRows, fromRows, width}, terms.data<float>(), actual.mutableData<float>());
    for (const int pair : {0, 2, 3}) {
      for (int i = 0; i < width; ++i) {
        expected.mutableData<float>()[toRows[pair] * width + i] += terms.data<float>()[fromRows[pair] * width + i];
      }
    }
    CHECK(areEqual(actual, expected));
  }
}

}  // namespace sigrun::testing
