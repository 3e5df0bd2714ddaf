#include <catch2/catch_test_macros.hpp>

#include "core/deadline.h"
#include "core/memory_account.h"
#include "ops/evaluate.h"
#include "support/errors.h"
#include "support/random.h"

namespace sigrun {
namespace {

constexpr const char* kDecompositions[] = {"Cholesky", "MatrixDeterminant", "MatrixInverse",
                                           "Qr",       "SelfAdjointEigV2",  "Svd"};

/// Whether the op fails within `maxMemory`. Either way it must give all its memory back.
bool fails(std::string_view op, const Tensor& matrix, uint64_t maxMemory) {
  const auto account = openMemoryAccount(maxMemory);
  const std::string error = testing::errorOf([&] {
    const MemoryScope scope(account.get());
    ModelState state;
    evaluate(op, {matrix}, {}, state);
  });
  REQUIRE(account->used == 0);
  return error != "no error";
}

TEST_CASE("a decomposition can run out of memory anywhere", "[linalg]") {
  testing::Random random(1);
  for (const std::string_view op : kDecompositions) {
    const Tensor matrix = random.floats({4, op == "Svd" || op == "Qr" ? 7 : 4});
    uint64_t maxMemory = 0;
    while (maxMemory < 20'000 && fails(op, matrix, maxMemory)) maxMemory += 16;
    CHECK(maxMemory > 0);
    CHECK(maxMemory < 20'000);
  }
}

TEST_CASE("a decomposition can be cancelled anywhere", "[linalg]") {
  static int checksLeft = 0;
  setCancellationCheck([] { return checksLeft-- == 0; });
  const TimeoutScope timeout(1e9);
  const Tensor matrix = testing::Random(1).floats({40, 40});
  for (const std::string_view op : kDecompositions) {
    for (int checks = 0; checks < 40; ++checks) {
      checksLeft = checks;
      const bool hasFailed = fails(op, matrix, UINT64_MAX);
      CHECK(hasFailed == (checksLeft < 0));
    }
  }
  setCancellationCheck(nullptr);
}

}  // namespace
}  // namespace sigrun
