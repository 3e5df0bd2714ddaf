#include <catch2/catch_test_macros.hpp>
#include <map>

#include "core/error.h"
#include "ops/lookup/entry_map.h"
#include "ops/lookup/vocabulary_file.h"
#include "support/random.h"

namespace sigrun::ops {
namespace {

Attributes columns(int64_t key, int64_t value) {
  return Attributes().setInteger("key_index", key).setInteger("value_index", value);
}

template <typename T>
std::vector<T> elementsOf(const Tensor& tensor) {
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

Vocabulary readWords(std::string_view contents, const Attributes& attrs = columns(-2, -1)) {
  return readVocabulary(contents, attrs, DataType::kString, DataType::kInt64);
}

TEST_CASE("a vocabulary reads the same with any line ends", "[lookup]") {
  for (const char* contents : {"a\nb c\n", "a\nb c", "a\r\nb c\r\n", "a\r\nb c", "a\nb c\r", "a\nb c\n\r"}) {
    const Vocabulary vocabulary = readWords(contents);
    REQUIRE(elementsOf<std::string>(vocabulary.keys) == std::vector<std::string>{"a", "b c"});
    REQUIRE(elementsOf<int64_t>(vocabulary.values) == std::vector<int64_t>{0, 1});
  }
}

TEST_CASE("a vocabulary can have columns, an offset and a size", "[lookup]") {
  const Vocabulary listed = readWords("7,a,x\n -9 ,b\n", columns(1, 0).setText("delimiter", ","));
  REQUIRE(elementsOf<std::string>(listed.keys) == std::vector<std::string>{"a", "b"});
  REQUIRE(elementsOf<int64_t>(listed.values) == std::vector<int64_t>{7, -9});
  const Vocabulary cut = readWords("a\nb\n\n", columns(-2, -1).setInteger("offset", 2).setInteger("vocab_size", 2));
  REQUIRE(elementsOf<int64_t>(cut.values) == std::vector<int64_t>{2, 3});
}

TEST_CASE("a vocabulary that TensorFlow refuses is refused", "[lookup]") {
  REQUIRE_THROWS_AS(readWords(""), Error);
  REQUIRE_THROWS_AS(readWords("a\n\r\nb\n"), Error);
  REQUIRE_THROWS_AS(readWords("a\n", columns(-2, -1).setInteger("vocab_size", 2)), Error);
  REQUIRE_THROWS_AS(readWords("a\t1\nb\n", columns(0, 1)), Error);
  REQUIRE_THROWS_AS(readWords("a\tone\n", columns(0, 1)), Error);
}

TEST_CASE("the entry map agrees with std::map under random inserts and erasures", "[lookup]") {
  testing::Random random(1);
  const TensorType number(DataType::kInt64, {});
  const auto row = [](int64_t value) { return Rows(Tensor::scalar(value), 1); };
  EntryMap entries(number, number);
  std::map<int64_t, int64_t> expected;
  for (int step = 0; step < 5000; ++step) {
    const int64_t key = random.integer(0, 120);
    const int32_t entry = entries.find(row(key), 0);
    REQUIRE((entry != EntryMap::kAbsent) == expected.contains(key));
    if (expected.contains(key)) REQUIRE(row(expected[key]).equals(0, entries.values(), entry));
    if (random.integer(0, 1) == 0) {
      entries.erase(row(key), 0);
      expected.erase(key);
    } else {
      entries.insertOrAssign(row(key), row(step), 0);
      expected[key] = step;
    }
    REQUIRE(entries.size() == expected.size());
  }
}

}  // namespace
}  // namespace sigrun::ops
