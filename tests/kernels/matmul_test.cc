#include "kernels/matmul.h"

#include <catch2/catch_test_macros.hpp>

#include "kernels/tile_width.h"
#include "support/epilogue.h"
#include "support/random.h"

namespace sigrun::testing {

TEST_CASE("a batched, strided matrix product matches the plain loops", "[kernels][matmul]") {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    CAPTURE(seed);
    const int batches = random.integer(1, 3);
    const int rows = seed % 10 == 0 ? random.integer(90, 200) : random.integer(1, 15);
    const int depth = seed % 50 == 1 ? 1500 : random.integer(1, 20);
    const int columns = random.integer(1, 75);
    const bool isTransposed = random.flag();
    // The batches interleave in the output, as the heads of attention do.
    kernels::MatrixProduct product{
        .batchAxes = {{batches, rows * depth, depth * columns, columns}},
        .rowAxes = {{rows, depth, 0, batches * columns}},
        .right = {batches, depth * columns, 1, 0, depth, isTransposed ? 1 : columns, columns, isTransposed ? depth : 1},
        .epilogue = randomEpilogue(random, columns)};
    const Tensor left = random.floats({batches, rows, depth});
    const Tensor right = random.floats({batches, depth, columns});
    const Tensor added = random.floats({rows, batches, columns});
    const float* residual = random.flag() ? added.data<float>() : nullptr;
    if (random.flag())
      product.packedRight = std::make_shared<kernels::PackedMatrices>(product.right, right.data<float>());

    Tensor expected = Tensor::zeros(DataType::kFloat, added.shape());
    for (int i = 0; i < expected.size(); ++i) {
      const int batch = i / columns % batches;
      const float* row = left.data<float>() + (batch * rows + i / columns / batches) * depth;
      const float* column = right.data<float>() + batch * depth * columns + i % columns * product.right.columnStride;
      for (int k = 0; k < depth; ++k) expected.mutableData<float>()[i] += row[k] * column[k * product.right.rowStride];
    }
    applyPlainly(product.epilogue, residual, columns, expected);

    Tensor output = random.floats(added.shape());
    kernels::multiplyMatrices(product, left.data<float>(), right.data<float>(), residual, output.mutableData<float>());
    REQUIRE(relativeError(output.values<float>(), expected.values<float>()) < 1e-5F);

    Tensor byWideTiles = random.floats(added.shape());
    kernels::setWideTiles(true);
    kernels::multiplyMatrices(product, left.data<float>(), right.data<float>(), residual,
                              byWideTiles.mutableData<float>());
    kernels::setWideTiles(false);
    REQUIRE(relativeError(byWideTiles.values<float>(), output.values<float>()) == 0);
  }
}

TEST_CASE("packing loses nothing", "[kernels][matmul]") {
  Random random(7);
  const Tensor filter = random.floats({3, 5, 2, 11});
  const kernels::PackedMatrices packed({2, 11, 3, 110, 5, 22, 11, 1}, filter.data<float>());
  Tensor unpacked = random.floats(filter.shape());
  packed.unpackInto(unpacked);
  CHECK(relativeError(unpacked.values<float>(), filter.values<float>()) == 0);
}

}  // namespace sigrun::testing
