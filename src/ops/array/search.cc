// Finding the largest elements, and places in sorted rows.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/array/indexing.h"
#include "ops/array/operands.h"
#include "ops/array/ordering.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

/// Fills `best` with the places of the largest keys, the largest first, and of equal ones the earliest.
void selectLargest(const int64_t* keys, int32_t count, std::span<int32_t> best) {
  const auto isBetter = [keys](int32_t a, int32_t b) { return keys[a] != keys[b] ? keys[a] > keys[b] : a < b; };
  std::iota(best.begin(), best.end(), 0);
  std::ranges::make_heap(best, isBetter);
  int64_t worst = keys[best.front()];
  for (auto place = static_cast<int32_t>(best.size()); place < count; ++place) {
    if (keys[place] <= worst) continue;
    std::ranges::pop_heap(best, isBetter);
    best.back() = place;
    std::ranges::push_heap(best, isBetter);
    worst = keys[best.front()];
  }
  std::ranges::sort_heap(best, isBetter);
}

/// The places of the `k` largest, or smallest, elements along the last axis. `k` is at least 1.
Tensor extremePlaces(const Tensor& input, int64_t k, bool takesLargest) {
  // Keys are made for a few rows at a time, so that they stay in cache.
  constexpr int64_t kKeysAtOnce = 4096;
  const int64_t columns = input.dim(-1);
  const int64_t batch = std::max<int64_t>(kKeysAtOnce / columns, 1) * columns;
  Tensor places(DataType::kInt32, Shape(input.shape()).set(-1, k));
  int32_t* best = places.mutableData<int32_t>();
  for (int64_t start = 0; start < input.size(); start += batch) {
    Tensor keys = sortKeys(input.view(start, {std::min(batch, input.size() - start)}));
    if (!takesLargest) {
      keys = std::move(keys).intoUnique();
      for (int64_t& key : keys.mutableValues<int64_t>()) key = ~key;
    }
    for (int64_t row = 0; row < keys.size(); row += columns, best += k) {
      selectLargest(keys.data<int64_t>() + row, columns, {best, static_cast<size_t>(k)});
    }
  }
  return places;
}

void gatherFromLastAxis(const Tensor& input, const Tensor& places, Tensor& output) {
  Gather(input.shape(), places.shape(), -1, input.rank() - 1).run(input, places, output);
}

Computation topK(PrepareContext& op) {
  const TensorType& input = op.input(0);
  requireRankAtLeast(input, 1, "the input");
  requireRank(op.input(1), 0, "k");
  const int64_t k = op.value(1).toInteger();
  require(k >= 0 && k <= input.dim(-1), "cannot take the top ", k, " of ", input);
  const Shape shape = Shape(input.shape()).set(-1, k);
  op.declareOutput(0, input.dtype(), shape);
  op.declareOutput(1, op.attrs().type("index_type", DataType::kInt32), shape);
  return [k](RunContext& run) {
    const Tensor places = extremePlaces(run.input(0), k, true);
    gatherFromLastAxis(run.input(0), places, run.output(0));
    convertInto(places, run.output(1));
  };
}

Computation nthElement(PrepareContext& op) {
  const TensorType& input = op.input(0);
  requireRankAtLeast(input, 1, "the input");
  requireRank(op.input(1), 0, "n");
  const int64_t n = op.value(1).toInteger();
  require(n >= 0 && n < input.dim(-1), input, " has no element ", n, " on its last axis");
  op.declareOutput(0, input.dtype(), input.shape().slice(0, input.rank() - 1));
  return [n, isReversed = op.attrs().flag("reverse")](RunContext& run) {
    const Tensor places = extremePlaces(run.input(0), n + 1, isReversed);
    gatherFromLastAxis(run.input(0), gather(places, Tensor::scalar(n), -1), run.output(0));
  };
}

void inTopK(RunContext& op) {
  const Tensor& predictions = op.input(0);
  requireRank(predictions, 2, "predictions");
  requireShape(op.input(1), {predictions.dim(0)}, "targets");
  const int64_t k = op.inputCount() > 2 ? op.input(2).toInteger() : op.attrs().integer("k");
  const auto classes = static_cast<size_t>(predictions.dim(1));
  const Tensor targets = checkedIndices(op.input(1), classes, "target", OutOfRange::kSkip);
  Tensor output = op.allocateOutput(0, DataType::kBool, targets.shape());
  for (int64_t i = 0; i < targets.size(); ++i) {
    const std::span<const float> row = predictions.values<float>().subspan(i * classes, classes);
    const int32_t target = targets.data<int32_t>()[i];
    output.mutableData<bool>()[i] = target >= 0 &&
                                    std::ranges::all_of(row, [](float score) { return std::isfinite(score); }) &&
                                    std::ranges::count_if(row, [&](float score) { return score > row[target]; }) < k;
  }
}

/// Searches each of `rows` equal parts of `sorted` for the same part of `values`. Both are double or both int64.
Tensor searchRows(const Tensor& sorted, const Tensor& values, int64_t rows, bool isUpper) {
  Tensor places(DataType::kInt32, values.shape());
  if (values.size() == 0) return places;
  const int64_t length = sorted.size() / rows;
  const int64_t count = values.size() / rows;
  int32_t* place = places.mutableData<int32_t>();
  dispatch(Types<double, int64_t>{}, values.dtype(), [&]<typename T>() {
    for (int64_t row = 0; row < rows; ++row) {
      const std::span<const T> bounds = sorted.values<T>().subspan(row * length, length);
      for (const T value : values.values<T>().subspan(row * count, count)) {
        const auto isBefore = [&](T bound) { return isUpper ? !(value < bound) : bound < value; };
        *place++ = std::ranges::partition_point(bounds, isBefore) - bounds.begin();
      }
    }
  });
  return places;
}

Computation searchSorted(PrepareContext& op) {
  requireRank(op.input(0), 2, "sorted_inputs");
  requireRank(op.input(1), 2, "values");
  requirePrefix(op.input(1), {op.input(0).dim(0)}, "values");
  op.declareOutput(0, op.attrs().type("out_type", DataType::kInt32), op.input(1).shape());
  return [isUpper = op.node().op == "UpperBound"](RunContext& run) {
    const Tensor& sorted = run.input(0);
    const Tensor& values = run.input(1);
    const Tensor both = joined({{sorted, values}}, {sorted.size() + values.size()});
    const Tensor keys = isFloating(both.dtype()) ? convertedTo(DataType::kDouble, both) : sortKeys(both);
    convertInto(
        searchRows(keys.view(0, sorted.shape()), keys.view(sorted.size(), values.shape()), values.dim(0), isUpper),
        run.output(0));
  };
}

Computation bucketize(PrepareContext& op) {
  const std::vector<float>& boundaries = op.attrs().numbers("boundaries");
  require(std::ranges::is_sorted(boundaries), "the boundaries must be sorted");
  op.declareOutput(0, DataType::kInt32, op.input(0).shape());
  return [bounds = convertedTo(DataType::kDouble, Tensor::vector(boundaries))](RunContext& run) {
    // Integers are compared as float32, like the boundaries.
    const Tensor values = isFloating(run.input(0).dtype()) ? run.input(0) : convertedTo(DataType::kFloat, run.input(0));
    convertInto(searchRows(bounds, convertedTo(DataType::kDouble, values), 1, true), run.output(0));
  };
}

}  // namespace

OpTable searchOps() {
  static constexpr OpDefinition kTable[] = {
      {"TopKV2", topK},         {"NthElement", nthElement},   {"InTopK", inTopK},
      {"InTopKV2", inTopK},     {"LowerBound", searchSorted}, {"UpperBound", searchSorted},
      {"Bucketize", bucketize},
  };
  return kTable;
}

}  // namespace sigrun::ops
