// Feature crosses: for each row, every way to take one value from each column, joined or hashed.
#include <algorithm>

#include "core/limits.h"
#include "ops/text/hashing.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"

namespace sigrun::ops {
namespace {

constexpr std::string_view kDefaultSeparator = "_X_";

/// Rows of strings or int64s, whatever kind of tensor they came as.
struct Column {
  Tensor values;
  Tensor splits;
  bool isSparse = false;

  int64_t rowStart(int64_t row) const { return splits.data<int64_t>()[row]; }
};

Column denseColumn(const Tensor& values) {
  require(values.rank() == 2, "a dense input must be a matrix, got ", values.type());
  Column column{values, Tensor(DataType::kInt64, {values.dim(0) + 1})};
  int64_t* splits = column.splits.mutableData<int64_t>();
  for (int64_t row = 0; row <= values.dim(0); ++row) splits[row] = row * values.dim(1);
  return column;
}

Column sparseColumn(const Tensor& indices, const Tensor& values, const Tensor& shape) {
  require(values.rank() == 1 && indices.shape() == Shape{values.size(), 2} && shape.shape() == Shape{2},
          "a sparse input must be a matrix, got indices ", indices.shape(), ", values ", values.shape(), " and shape ",
          shape.shape());
  const int64_t rows = Shape{shape.data<int64_t>()[0]}.elementCount();
  Column column{values, Tensor(DataType::kInt64, {rows + 1}), true};
  int64_t* splits = column.splits.mutableData<int64_t>();
  const int64_t* coordinates = indices.data<int64_t>();
  int64_t next = 0;
  for (int64_t row = 0; row <= rows; ++row) {
    splits[row] = next;
    while (next < values.size() && coordinates[2 * next] == row) ++next;
  }
  return column;
}

/// The number of tensors in a list input.
int listLength(const RunContext& op, const char* typesAttribute) {
  return static_cast<int>(op.attrs().types(typesAttribute).size());
}

/// The inputs that the three SparseCross ops start with.
std::vector<Column> sparseAndDenseColumns(const RunContext& op) {
  const int sparse = listLength(op, "sparse_types");
  const int dense = listLength(op, "dense_types");
  std::vector<Column> columns;
  columns.reserve(sparse + dense);
  for (int index = 0; index < sparse; ++index) {
    columns.push_back(sparseColumn(op.input(index), op.input(sparse + index), op.input(2 * sparse + index)));
  }
  for (int index = 0; index < dense; ++index) columns.push_back(denseColumn(op.input(3 * sparse + index)));
  return columns;
}

struct Crosses {
  Tensor values;
  Tensor splits;
};

Tensor crossSplits(const std::vector<Column>& columns) {
  const int64_t splitCount = columns.empty() ? 1 : columns[0].splits.size();
  for (const Column& column : columns) {
    require(column.splits.size() == splitCount, "the inputs must have the same number of rows, got ", splitCount - 1,
            " and ", column.splits.size() - 1);
  }
  Tensor result = Tensor::zeros(DataType::kInt64, {splitCount});
  int64_t* splits = result.mutableData<int64_t>();
  for (int64_t row = 0; row + 1 < splitCount; ++row) {
    int64_t count = 1;
    for (const Column& column : columns) {
      // Capped, since a later column may still be empty.
      count = std::min(count * (column.rowStart(row + 1) - column.rowStart(row)), limits::kTensorElements + 1);
    }
    splits[row + 1] = splits[row] + count;
    if (splits[row + 1] > limits::kTensorElements) fail(ErrorCode::kLimit, "there are too many crosses for one tensor");
  }
  return result;
}

/// Calls `visit` with the index of a value in each column. The last column varies fastest.
void forEachCross(const std::vector<Column>& columns, std::span<const int64_t> splits,
                  FunctionRef<void(const std::vector<int64_t>& choice)> visit) {
  std::vector<int64_t> choice(columns.size());
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    for (size_t index = 0; index < columns.size(); ++index) choice[index] = columns[index].rowStart(row);
    for (int64_t cross = splits[row]; cross < splits[row + 1]; ++cross) {
      visit(choice);
      for (size_t index = columns.size(); index-- > 0;) {
        if (++choice[index] < columns[index].rowStart(row + 1)) break;
        choice[index] = columns[index].rowStart(row);
      }
    }
  }
}

Crosses joinCrosses(const std::vector<Column>& columns, std::string_view separator) {
  const Tensor splits = crossSplits(columns);
  Tensor values(DataType::kString, {splits.values<int64_t>().back()});
  StringWriter writer(values);
  StringBuilder joined;
  forEachCross(columns, splits.values<int64_t>(), [&](const std::vector<int64_t>& choice) {
    joined.clear();
    for (size_t index = 0; index < columns.size(); ++index) {
      if (index > 0) joined.append(separator);
      const Tensor& from = columns[index].values;
      if (from.dtype() == DataType::kString) {
        joined.append(from.data<std::string>()[choice[index]]);
      } else {
        joined.append(std::to_string(from.data<int64_t>()[choice[index]]));
      }
    }
    writer.write(joined.view());
  });
  return {values, splits};
}

using BytesHash = FunctionRef<uint64_t(std::string_view)>;

/// Replaces each string with its hash. Integers stand for themselves unless `hashesIntegers`.
void hashValues(Column& column, BytesHash hash, bool hashesIntegers) {
  const Tensor& values = column.values;
  const bool isText = values.dtype() == DataType::kString;
  if (!isText && !hashesIntegers) return;
  Tensor hashes(DataType::kInt64, values.shape());
  for (int64_t index = 0; index < values.size(); ++index) {
    // TensorFlow hashes only the low four bytes of an integer.
    hashes.mutableData<int64_t>()[index] =
        isText ? hash(values.data<std::string>()[index])
               : hash({reinterpret_cast<const char*>(values.data<int64_t>() + index), 4});
  }
  column.values = std::move(hashes);
}

/// Combines columns of hashes. Without a seed, the first column's hash is the start.
Crosses combineHashes(const std::vector<Column>& columns, std::optional<uint64_t> seed, int64_t buckets) {
  const Tensor splits = crossSplits(columns);
  Tensor values(DataType::kInt64, {splits.values<int64_t>().back()});
  int64_t* next = values.mutableData<int64_t>();
  const uint64_t modulus = buckets > 0 ? buckets : INT64_MAX;
  forEachCross(columns, splits.values<int64_t>(), [&](const std::vector<int64_t>& choice) {
    std::optional<uint64_t> combined = seed;
    for (size_t index = 0; index < columns.size(); ++index) {
      const uint64_t hash = columns[index].values.data<int64_t>()[choice[index]];
      combined = combined ? combineFingerprints(*combined, hash) : hash;
    }
    *next++ = *combined % modulus;
  });
  return {values, splits};
}

Crosses crossByAttributes(const Attributes& attrs, std::vector<Column> columns) {
  if (!attrs.flag("hashed_output")) return joinCrosses(columns, kDefaultSeparator);
  for (Column& column : columns) hashValues(column, [](std::string_view bytes) { return fingerprint(bytes); }, false);
  return combineHashes(columns, attrs.integer("hash_key"), attrs.integer("num_buckets"));
}

void setSparseOutputs(RunContext& op, const Crosses& crosses) {
  setSparseLayout(op, 0, 2, crosses.splits.values<int64_t>());
  op.setOutput(1, crosses.values);
}

void sparseCross(RunContext& op) { setSparseOutputs(op, crossByAttributes(op.attrs(), sparseAndDenseColumns(op))); }

void sparseCrossV2(RunContext& op) {
  setSparseOutputs(op, joinCrosses(sparseAndDenseColumns(op), scalarString(op.input(op.inputCount() - 1), "sep")));
}

void sparseCrossHashed(RunContext& op) {
  const int last = op.inputCount() - 1;
  const bool isStrong = op.input(last - 1).item<bool>();
  const KeyedHash strongHash(op.input(last).values<int64_t>());
  const auto hash = [&](std::string_view bytes) { return isStrong ? strongHash(bytes) : fingerprint(bytes); };
  std::vector<Column> columns = sparseAndDenseColumns(op);
  for (Column& column : columns) hashValues(column, hash, isStrong || column.isSparse);
  setSparseOutputs(op, combineHashes(columns, std::nullopt, op.input(last - 2).toInteger()));
}

void raggedCross(RunContext& op) {
  const int ragged = listLength(op, "ragged_values_types");
  const int sparse = listLength(op, "sparse_values_types");
  const std::string_view order = op.attrs().text("input_order");
  requireValidModel(std::ranges::count(order, 'R') == ragged && std::ranges::count(order, 'S') == sparse &&
                        order.size() == ragged + sparse + listLength(op, "dense_types"),
                    "input_order ", quoted(order), " does not match the inputs");
  int nextRagged = 0;
  int nextSparse = 2 * ragged;
  int nextDense = 2 * ragged + 3 * sparse;
  std::vector<Column> columns;
  for (const char kind : order) {
    if (kind == 'R') {
      const Tensor& values = op.input(nextRagged);
      require(values.rank() == 1, "ragged values must be a vector, got ", values.type());
      columns.push_back({values, checkedRowSplits(op.input(ragged + nextRagged++), values.size())});
    } else if (kind == 'S') {
      const int first = nextSparse++;
      columns.push_back(sparseColumn(op.input(first), op.input(first + sparse), op.input(first + 2 * sparse)));
    } else {
      columns.push_back(denseColumn(op.input(nextDense++)));
    }
  }
  const Crosses crosses = crossByAttributes(op.attrs(), std::move(columns));
  op.setOutput(0, crosses.values);
  op.setOutput(1, asIndexType(op.attrs().type("out_row_splits_type"), crosses.splits));
}

}  // namespace

OpTable crossOps() {
  static constexpr OpDefinition kTable[] = {
      {"SparseCross", sparseCross},
      {"SparseCrossV2", sparseCrossV2},
      {"SparseCrossHashed", sparseCrossHashed},
      {"RaggedCross", raggedCross},
  };
  return kTable;
}

}  // namespace sigrun::ops
