// The ParseExample family. Its ops differ in where they take their keys from, and share everything else.
#include <algorithm>

#include "ops/text/features.h"
#include "ops/text/strings.h"
#include "ops/text/tables.h"

namespace sigrun::ops {
namespace {

using Keys = std::vector<std::string_view>;

/// The features, or the feature lists, that a node asks for.
struct Request {
  Keys sparseKeys;
  Keys denseKeys;
  Keys raggedKeys;
};

/// The names of the attributes that describe a Request.
struct AttributeNames {
  const char* sparseTypes;
  const char* denseTypes;
  const char* denseShapes;
  const char* raggedTypes;
  const char* splitTypes;
};

constexpr AttributeNames kExampleNames{"sparse_types", "Tdense", "dense_shapes", "ragged_value_types",
                                       "ragged_split_types"};
constexpr AttributeNames kContextNames{"context_sparse_types", "Tcontext_dense", "context_dense_shapes",
                                       "context_ragged_value_types", "context_ragged_split_types"};
constexpr AttributeNames kListNames{"feature_list_sparse_types", "feature_list_dense_types",
                                    "feature_list_dense_shapes", "feature_list_ragged_value_types",
                                    "feature_list_ragged_split_types"};

Keys keysOf(std::span<const std::string> keys) { return {keys.begin(), keys.end()}; }
Keys keysOf(const Tensor& keys) { return keysOf(keys.values<std::string>()); }

/// Takes the keys of a list input, one for each dtype in the attribute.
Keys takeKeys(const RunContext& op, int& nextInput, const char* typesAttribute) {
  Keys keys(op.attrs().types(typesAttribute).size());
  for (std::string_view& key : keys) key = op.input(nextInput++).item<std::string>();
  return keys;
}

Tensor splitsTensor(DataType dtype, std::span<const int64_t> splits) {
  return Tensor::ofIndices(dtype, {static_cast<int64_t>(splits.size())}, splits);
}

/// The dimensions of a declared shape from `first` on, which must all be known.
Shape knownDims(const PartialShape& shape, size_t first) {
  requireValidModel(shape.dims.has_value(), "the rank of a dense feature is unknown");
  return Shape(std::span(*shape.dims).subspan(first));
}

/// Parses input 0 and sets the node's outputs in order. A scalar input gives outputs without the batch axis.
class ExampleParser {
 public:
  explicit ExampleParser(RunContext& op)
      : op_(op), examples_(op.input(0).values<std::string>()), batch_(op.input(0).shape()) {
    require(batch_.rank() <= 1, "the serialized examples must be a scalar or a vector, got ", op.input(0).type());
  }

  /// The defaults of the dense features are the inputs from `firstDefault` on.
  void parseFeatures(const Request& request, const AttributeNames& names, int firstDefault) {
    Columns columns = makeColumns(request, names);
    readFeatures(examples_, columns.all);
    emitSparse(columns.sparse, false);
    for (size_t index = 0; index < columns.dense.size(); ++index) {
      const PartialShape& shape = op_.attrs().shapes(names.denseShapes)[index];
      const Tensor& fallback = op_.input(firstDefault + index);
      const bool hasVariableLength =
          shape.dims && !shape.dims->empty() && shape.dims->front() == PartialShape::kUnknown;
      emit(hasVariableLength ? paddedFeature(columns.dense[index], knownDims(shape, 1), fallback)
                             : fixedFeature(columns.dense[index], knownDims(shape, 0), fallback));
    }
    for (const FeatureColumn& column : columns.ragged) emit(column.values());
    emitSplits(columns, &FeatureColumn::cellSplits);
  }

  void parseFeatureLists(const Request& request, const Keys& mayBeMissing) {
    Columns columns = makeColumns(request, kListNames);
    readFeatureLists(examples_, columns.all);
    emitSparse(columns.sparse, true);
    for (size_t index = 0; index < columns.dense.size(); ++index) {
      const FeatureColumn& column = columns.dense[index];
      const bool isRequired = std::ranges::find(mayBeMissing, column.key()) == mayBeMissing.end();
      emit(denseList(column, knownDims(op_.attrs().shapes(kListNames.denseShapes)[index], 0), isRequired));
    }
    for (const FeatureColumn& column : columns.dense) emit(listLengths(column));
    for (const FeatureColumn& column : columns.ragged) emit(column.values());
    emitSplits(columns, &FeatureColumn::exampleSplits);
    emitSplits(columns, &FeatureColumn::cellSplits);
  }

 private:
  struct Columns {
    std::vector<FeatureColumn> all;
    std::span<const FeatureColumn> sparse;
    std::span<const FeatureColumn> dense;
    std::span<const FeatureColumn> ragged;
    std::vector<DataType> splitTypes;
  };

  Columns makeColumns(const Request& request, const AttributeNames& names) const {
    Columns columns;
    columns.all.reserve(request.sparseKeys.size() + request.denseKeys.size() + request.raggedKeys.size());
    const auto add = [&](const Keys& keys, const char* typesAttribute) {
      const std::vector<DataType> types = op_.attrs().types(typesAttribute);
      require(types.size() == keys.size(), "there are ", keys.size(), " keys for the ", types.size(), " ",
              typesAttribute);
      for (size_t index = 0; index < keys.size(); ++index) columns.all.emplace_back(keys[index], types[index]);
      return std::span(columns.all).last(keys.size());
    };
    columns.sparse = add(request.sparseKeys, names.sparseTypes);
    columns.dense = add(request.denseKeys, names.denseTypes);
    columns.ragged = add(request.raggedKeys, names.raggedTypes);
    columns.splitTypes = op_.attrs().types(names.splitTypes);
    requireValidModel(op_.attrs().shapes(names.denseShapes).size() == columns.dense.size() &&
                          columns.splitTypes.size() == columns.ragged.size(),
                      "each dense feature needs a shape, and each ragged one a dtype for its splits");
    return columns;
  }

  void emit(Tensor tensor) { op_.setOutput(nextOutput_++, std::move(tensor)); }

  void emitSplits(const Columns& columns, std::span<const int64_t> (FeatureColumn::*splits)() const) {
    for (size_t index = 0; index < columns.ragged.size(); ++index) {
      emit(splitsTensor(columns.splitTypes[index], (columns.ragged[index].*splits)()));
    }
  }

  void emitSparse(std::span<const FeatureColumn> columns, bool areLists) {
    for (const FeatureColumn& column : columns) emit(sparseIndices(column, areLists));
    for (const FeatureColumn& column : columns) emit(column.values());
    for (const FeatureColumn& column : columns) {
      std::vector<int64_t> shape = batch_.toVector();
      if (areLists) shape.push_back(longestRow(column.exampleSplits()));
      shape.push_back(longestRow(column.cellSplits()));
      emit(Tensor::vector(std::move(shape)));
    }
  }

  /// [example, step, position in the cell], less the axes that do not apply.
  Tensor sparseIndices(const FeatureColumn& column, bool isList) const {
    const auto cells = column.cellSplits();
    Tensor indices(DataType::kInt64, {cells.back(), batch_.rank() + (isList ? 2 : 1)});
    int64_t* next = indices.mutableData<int64_t>();
    for (int64_t example = 0; example < examples_.size(); ++example) {
      const int64_t begin = isList ? column.exampleSplits()[example] : example;
      const int64_t end = isList ? column.exampleSplits()[example + 1] : example + 1;
      for (int64_t cell = begin; cell < end; ++cell) {
        for (int64_t position = 0; position < cells[cell + 1] - cells[cell]; ++position) {
          if (batch_.rank() == 1) *next++ = example;
          if (isList) *next++ = cell - begin;
          *next++ = position;
        }
      }
    }
    return indices;
  }

  static void requireCellShape(const FeatureColumn& column, int64_t cell, const Shape& shape, int64_t example) {
    const int64_t count = column.cellSplits()[cell + 1] - column.cellSplits()[cell];
    if (count == shape.elementCount()) return;
    fail(ErrorCode::kExecution, "feature ", quoted(column.key()), " of example ", example, " has ", count,
         " values, which do not make the shape ", shape);
  }

  [[noreturn]] static void failMissing(const FeatureColumn& column, int64_t example) {
    fail(ErrorCode::kExecution, "example ", example, " lacks the required feature ", quoted(column.key()));
  }

  Tensor fixedFeature(const FeatureColumn& column, const Shape& shape, const Tensor& fallback) const {
    require(fallback.size() == 0 || fallback.shape() == shape, "the default of a feature of shape ", shape, " is ",
            fallback.type());
    const Shape outputShape = Shape(batch_).append(shape);
    for (int64_t example = 0; example < examples_.size(); ++example) {
      if (column.isPresent(example)) {
        requireCellShape(column, example, shape, example);
      } else if (fallback.size() == 0) {
        failMissing(column, example);
      }
    }
    const Tensor values = column.values();
    if (values.size() == outputShape.elementCount()) return values.reshaped(outputShape);
    Tensor output(column.dtype(), outputShape);
    for (int64_t example = 0; example < examples_.size(); ++example) {
      const bool isPresent = column.isPresent(example);
      copyElements(isPresent ? values : fallback, isPresent ? column.cellSplits()[example] : 0, output,
                   example * fallback.size(), fallback.size());
    }
    return output;
  }

  /// As many rows of `rowShape` per example as the longest has.
  Tensor paddedFeature(const FeatureColumn& column, const Shape& rowShape, const Tensor& padding) const {
    require(padding.size() == 1, "the padding of a feature must be one value, got ", padding.type());
    const auto cells = column.cellSplits();
    const int64_t rowSize = std::max<int64_t>(rowShape.elementCount(), 1);
    const int64_t stride = longestRow(cells);
    const Tensor values = column.values();
    Tensor output(column.dtype(), Shape(batch_).append(stride / rowSize).append(rowShape));
    for (int64_t example = 0; example < examples_.size(); ++example) {
      const int64_t count = cells[example + 1] - cells[example];
      requireCellShape(column, example, Shape{count / rowSize}.append(rowShape), example);
    }
    for (int64_t example = 0; example < examples_.size(); ++example) {
      const int64_t count = cells[example + 1] - cells[example];
      copyElements(values, cells[example], output, example * stride, count);
      for (int64_t index = count; index < stride; ++index)
        copyElements(padding, 0, output, example * stride + index, 1);
    }
    return output;
  }

  /// As many steps per example as the longest has, padded with zeros.
  Tensor denseList(const FeatureColumn& column, const Shape& stepShape, bool isRequired) const {
    const auto steps = column.exampleSplits();
    const int64_t longest = longestRow(steps);
    const int64_t stepSize = stepShape.elementCount();
    const Tensor values = column.values();
    Tensor output = Tensor::zeros(column.dtype(), Shape(batch_).append(longest).append(stepShape));
    for (int64_t example = 0; example < examples_.size(); ++example) {
      if (isRequired && !column.isPresent(example)) failMissing(column, example);
      for (int64_t cell = steps[example]; cell < steps[example + 1]; ++cell) {
        requireCellShape(column, cell, stepShape, example);
      }
      copyElements(values, steps[example] * stepSize, output, example * longest * stepSize,
                   (steps[example + 1] - steps[example]) * stepSize);
    }
    return output;
  }

  Tensor listLengths(const FeatureColumn& column) const {
    Tensor lengths(DataType::kInt64, batch_);
    const auto steps = column.exampleSplits();
    for (int64_t example = 0; example < examples_.size(); ++example) {
      lengths.mutableData<int64_t>()[example] = steps[example + 1] - steps[example];
    }
    return lengths;
  }

  RunContext& op_;
  std::span<const std::string> examples_;
  Shape batch_;
  int nextOutput_ = 0;
};

void parseExample(RunContext& op) {
  int next = 2;
  const Request request{takeKeys(op, next, kExampleNames.sparseTypes), takeKeys(op, next, kExampleNames.denseTypes)};
  require(op.input(0).rank() == 1, "the serialized examples must be a vector, got ", op.input(0).type());
  ExampleParser(op).parseFeatures(request, kExampleNames, next);
}

void parseExampleV2(RunContext& op) {
  ExampleParser(op).parseFeatures({keysOf(op.input(2)), keysOf(op.input(3)), keysOf(op.input(4))}, kExampleNames, 5);
}

Request requestInAttributes(const Attributes& attrs, const std::string& prefix) {
  return {keysOf(attrs.texts(prefix + "sparse_keys")), keysOf(attrs.texts(prefix + "dense_keys"))};
}

void parseSingleExample(RunContext& op) {
  scalarString(op.input(0), "serialized");
  ExampleParser(op).parseFeatures(requestInAttributes(op.attrs(), ""), kExampleNames, 1);
}

void parseSequenceExample(RunContext& op) {
  ExampleParser parser(op);
  parser.parseFeatures(requestInAttributes(op.attrs(), "context_"), kContextNames, 2);
  parser.parseFeatureLists(requestInAttributes(op.attrs(), "feature_list_"),
                           keysOf(op.attrs().texts("feature_list_dense_missing_assumed_empty")));
}

void parseSequenceExampleV2(RunContext& op) {
  const Request lists{keysOf(op.input(5)), keysOf(op.input(6)), keysOf(op.input(7))};
  const auto isOptional = op.input(8).values<bool>();
  require(isOptional.size() == lists.denseKeys.size(), "each dense feature list must say whether it may be missing");
  Keys mayBeMissing;
  for (size_t index = 0; index < isOptional.size(); ++index) {
    if (isOptional[index]) mayBeMissing.push_back(lists.denseKeys[index]);
  }
  ExampleParser parser(op);
  parser.parseFeatures({keysOf(op.input(2)), keysOf(op.input(3)), keysOf(op.input(4))}, kContextNames, 9);
  parser.parseFeatureLists(lists, mayBeMissing);
}

void parseSingleSequenceExample(RunContext& op) {
  scalarString(op.input(0), "serialized");
  int next = 2;
  const Request context{takeKeys(op, next, kContextNames.sparseTypes), takeKeys(op, next, kContextNames.denseTypes)};
  const Request lists{takeKeys(op, next, kListNames.sparseTypes), takeKeys(op, next, kListNames.denseTypes)};
  ExampleParser parser(op);
  parser.parseFeatures(context, kContextNames, next);
  parser.parseFeatureLists(lists, keysOf(op.input(1)));
}

}  // namespace

OpTable exampleOps() {
  static constexpr OpDefinition kTable[] = {
      {"ParseExample", parseExample},
      {"ParseExampleV2", parseExampleV2},
      {"ParseSingleExample", parseSingleExample},
      {"ParseSequenceExample", parseSequenceExample},
      {"ParseSequenceExampleV2", parseSequenceExampleV2},
      {"ParseSingleSequenceExample", parseSingleSequenceExample},
  };
  return kTable;
}

}  // namespace sigrun::ops
