// Text ops at the limits of a tensor and of memory.
#include <catch2/catch_test_macros.hpp>
#include <optional>

#include "core/memory_account.h"
#include "ops/evaluate.h"

namespace sigrun {
namespace {

std::optional<ErrorCode> refusalOf(std::string_view op, std::vector<Tensor> inputs, const Attributes& attrs) {
  ModelState state;
  try {
    evaluate(op, std::move(inputs), attrs, state);
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

Tensor oneWord() { return Tensor::vector<std::string>({"a"}); }

TEST_CASE("n-grams with vast padding are refused", "[text]") {
  Attributes attrs;
  attrs.setText("separator", " ").setText("left_pad", "<").setText("right_pad", ">").setInteger("pad_width", -1);
  attrs.setInteger("num_buckets", 9);
  const std::vector<Tensor> inputs{oneWord(), Tensor::vector<int64_t>({0, 1})};
  REQUIRE(refusalOf("StringNGrams", inputs, attrs.setIntegers("ngram_widths", {INT32_MAX})) == ErrorCode::kLimit);
  REQUIRE(refusalOf("_HashedNGrams", inputs, attrs.setIntegers("ngram_widths", {1'000'000})) == ErrorCode::kLimit);
}

TEST_CASE("a vast width is refused", "[text]") {
  REQUIRE(refusalOf("AsString", {oneWord()}, Attributes().setInteger("width", INT64_MAX)) == ErrorCode::kLimit);
}

TEST_CASE("a regular expression that meets maxMemory leaks nothing", "[text]") {
  const std::vector<Tensor> inputs{Tensor::scalar<std::string>("abbaabab"), Tensor::scalar<std::string>("(a|b)*a.{3}")};
  REQUIRE(refusalOf("RegexFullMatch", inputs, {}) == std::nullopt);
  int refusals = 0;
  for (uint64_t limit = 1000; limit < 20'000; limit += 100) {
    const auto account = openMemoryAccount(limit);
    {
      const MemoryScope scope(account.get());
      refusals += refusalOf("RegexFullMatch", inputs, {}) == ErrorCode::kLimit;
    }
    REQUIRE(account->used == 0);
  }
  CHECK(refusals > 0);
}

TEST_CASE("more crosses than 64 bits can count are refused", "[text]") {
  std::vector<Tensor> inputs(8, Tensor(DataType::kString, {1, 1000}));
  const Attributes attrs = Attributes().setTypes("dense_types", std::vector(inputs.size(), DataType::kString));
  inputs.push_back(Tensor::scalar<std::string>("+"));
  REQUIRE(refusalOf("SparseCrossV2", inputs, attrs) == ErrorCode::kLimit);
}

}  // namespace
}  // namespace sigrun
