#include "kernels/zero_skipper.h"

#include <catch2/catch_test_macros.hpp>

#include "support/epilogue.h"
#include "support/random.h"

namespace sigrun::testing {

TEST_CASE("skipping zeros gives the bits of the dense product", "[kernels][matmul]") {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    Random random(seed);
    CAPTURE(seed);
    const int rows = random.integer(16, 40);
    const int segments = random.integer(1, 2);
    const int length = random.pick({17, 64, 130, 259});
    const int columns = random.integer(32, 120);
    Tensor input = random.floats({segments, rows, length});
    for (float& value : input.mutableValues<float>()) value = random.integer(0, 9) == 0 ? value : 0;
    Tensor weights = random.floats({segments * length, columns});
    if (seed % 5 == 1) input.mutableData<float>()[random.integer(0, rows * length - 1)] = NAN;
    if (seed % 5 == 2) weights.mutableData<float>()[random.integer(0, length * columns - 1)] = INFINITY;
    const kernels::PackedMatrices packed({.segmentLength = segments * length, .rowStride = columns, .columns = columns},
                                         weights.data<float>());
    const kernels::Epilogue epilogue = randomEpilogue(random, columns);
    const Tensor added = random.floats({rows, columns});
    const float* residual = random.flag() ? added.data<float>() : nullptr;

    std::vector<const float*> inputs(segments * rows);
    for (int i = 0; i < segments * rows; ++i) inputs[i] = input.data<float>() + i * length;
    const auto productBy = [&](auto kernel) {
      Tensor output = random.floats({rows, columns});
      std::vector<float*> outputs(rows);
      for (int row = 0; row < rows; ++row) outputs[row] = output.mutableData<float>() + row * columns;
      kernel(kernels::Gemm{.rows = rows,
                           .segments = segments,
                           .segmentLength = length,
                           .inputs = inputs.data(),
                           .weights = packed.panel(0),
                           .panelSize = packed.panelSize(),
                           .columns = columns,
                           .outputs = outputs.data(),
                           .epilogue = epilogue.inRegisters(0),
                           .residualDistance = kernels::residualDistance(outputs[0], residual)});
      return output;
    };
    kernels::Scratch scratch;
    const kernels::ZeroSkipper skipper(rows, length, columns, input.values<float>(), scratch);
    REQUIRE(skipper.isFaster());
    scratch.allocate(1);
    const Tensor skipped = productBy([&](const kernels::Gemm& gemm) { skipper.multiply(gemm, 0); });
    REQUIRE(relativeError(skipped.values<float>(), productBy(kernels::multiply).values<float>()) == 0);
  }
}

}  // namespace sigrun::testing
