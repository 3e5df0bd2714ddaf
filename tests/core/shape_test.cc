#include "core/shape.h"

#include <catch2/catch_test_macros.hpp>

#include "support/errors.h"

namespace sigrun::testing {

TEST_CASE("a shape resolves negative axes and refuses those it lacks", "[core]") {
  const Shape shape{2, 3, 4};
  CHECK(shape[-1] == 4);
  CHECK(shape.strides() == std::vector<int64_t>{12, 4, 1});
  CHECK(Shape(shape).erase(-2).insert(0, 7) == Shape{7, 2, 4});
  CHECK(errorOf([&] { shape[3]; }) == "execution: shape [2, 3, 4] has no axis 3");
}

TEST_CASE("a shape's size never overflows", "[core]") {
  CHECK(Shape{1 << 30, 1 << 30, 1 << 30, 0}.elementCount() == 0);
  CHECK(errorOf([] { Shape{1 << 16, 1 << 16}.elementCount(); }).starts_with("limit"));
  CHECK(errorOf([] { Shape{int64_t{1} << 32}; }).starts_with("limit"));
  CHECK(errorOf([] { Shape{-1}; }).starts_with("execution"));
}

TEST_CASE("shapes broadcast by NumPy's rules", "[core]") {
  CHECK(broadcastShapes({5, 1, 0}, {3, 1}) == Shape{5, 3, 0});
  CHECK(errorOf([] { broadcastShapes({2}, {3}); }) == "execution: incompatible shapes [2] and [3]");
}

TEST_CASE("a partial shape admits what fits its known parts", "[core]") {
  const PartialShape batchOfPairs{{{-1, 2}}};
  CHECK(batchOfPairs.admits({9, 2}));
  CHECK_FALSE(batchOfPairs.admits({9, 3}));
  CHECK_FALSE(batchOfPairs.admits({2}));
  CHECK(PartialShape().admits({1, 2, 3}));
}

}  // namespace sigrun::testing
