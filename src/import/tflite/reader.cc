#include "import/tflite/reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "import/files.h"
#include "import/tflite/flat_table.h"
#include "import/tflite/op_mapping.h"
#include "import/tflite/options.h"
#include "import/tflite/stored_tensor.h"

namespace sigrun::tflite {
namespace {

// The numbers of the fields in the tables of TFLite's schema.
// clang-format off
namespace model_field { enum { kVersion, kOperatorCodes, kSubgraphs, kBuffers = 4, kSignatures = 7 }; }
namespace code_field { enum { kByteCode, kCustomName, kCode = 3 }; }
namespace subgraph_field { enum { kTensors, kInputs, kOutputs, kOperators }; }
namespace tensor_field {
enum { kShape, kType, kBuffer, kName, kQuantization, kIsVariable, kSparsity, kShapeSignature, kHasRank,
       kExternalBuffer = 10 };
}
namespace quantization_field { enum { kScales = 2, kZeroPoints, kDetailsType, kAxis = 6 }; }
namespace operator_field {
enum { kCode, kInputs, kOutputs, kOptions = 4, kCustomOptions, kLargeCustomOptionsOffset = 9, kLaterOptions = 12 };
}
namespace buffer_field { enum { kData, kOffset }; }
namespace signature_field { enum { kInputs, kOutputs, kKey, kSubgraph = 4 }; }
namespace entry_field { enum { kKey, kTensor }; }
// clang-format on

TensorQuantization readQuantization(const FlatTable& table, const TensorSpec& tensor) {
  TensorQuantization result{table.list<float>(quantization_field::kScales),
                            table.list<int64_t>(quantization_field::kZeroPoints)};
  const size_t count = result.scales.size();
  if (!isInteger(tensor.savedType) || count == 0 || (count == 1 && result.scales[0] == 0)) return {};
  if (result.zeroPoints.size() <= 1)
    result.zeroPoints.resize(count, result.zeroPoints.empty() ? 0 : result.zeroPoints[0]);
  requireValidModel(result.zeroPoints.size() == count, "it has different numbers of scales and zero points");
  requireValidModel(std::ranges::all_of(result.scales, [](float scale) { return scale >= 0 && std::isfinite(scale); }),
                    "it has a scale that is negative or not finite");
  if (count == 1) return result;

  // Some converters gave a bias the axis of its filter.
  result.axis = tensor.shape.rank() == 1 ? 0 : table.scalar<int32_t>(quantization_field::kAxis);
  requireValidModel(result.axis >= 0 && result.axis < tensor.shape.rank() && tensor.shape[result.axis] == count, "its ",
                    count, " scales do not fit axis ", result.axis, " of its shape ", tensor.shape);
  return result;
}

int32_t checkedTensor(const SubgraphSpec& subgraph, int32_t index) {
  requireValidModel(index >= 0 && index < subgraph.tensors.size(), "there is no tensor ", index);
  return index;
}

std::vector<int32_t> readTensorIndices(const FlatTable& table, int field, const SubgraphSpec& subgraph) {
  std::vector<int32_t> indices = table.list<int32_t>(field);
  for (const int32_t index : indices) checkedTensor(subgraph, index);
  return indices;
}

SignatureSpec readSignature(const FlatTable& table, const std::vector<SubgraphSpec>& subgraphs) {
  SignatureSpec signature{std::string(table.text(signature_field::kKey)),
                          table.scalar<int32_t>(signature_field::kSubgraph)};
  requireValidModel(signature.subgraph >= 0 && signature.subgraph < subgraphs.size(), "signature \"", signature.key,
                    "\" has no subgraph");
  const auto readEntries = [&](int field) {
    std::vector<SignatureSpec::Entry> entries;
    for (const FlatTable& entry : table.tables(field)) {
      entries.push_back({std::string(entry.text(entry_field::kKey)),
                         checkedTensor(subgraphs[signature.subgraph], entry.scalar<int32_t>(entry_field::kTensor))});
    }
    return entries;
  };
  signature.inputs = readEntries(signature_field::kInputs);
  signature.outputs = readEntries(signature_field::kOutputs);
  return signature;
}

/// A constant whose elements are still in the file.
struct PendingConstant {
  size_t subgraph;
  size_t tensor;
  size_t buffer;
  StoredTensor stored;
};

/// Reads all but the elements of constants.
class StructureReader {
 public:
  StructureReader(std::string_view bytes, std::vector<PendingConstant>& constants)
      : file_(bytes), constants_(constants) {}

  ModelSpec read() {
    constexpr uint32_t kSchemaVersion = 3;
    const FlatTable root = file_.root();
    const auto version = root.scalar<uint32_t>(model_field::kVersion);
    requireValidModel(version == kSchemaVersion, "its schema has version ", version, ", not ", kSchemaVersion);
    codes_ = root.tables(model_field::kOperatorCodes);
    for (const FlatTable& buffer : root.tables(model_field::kBuffers)) {
      buffers_.push_back(bytesOf(buffer, buffer_field::kData, buffer_field::kOffset));
    }

    ModelSpec model;
    for (const FlatTable& table : root.tables(model_field::kSubgraphs)) {
      model.subgraphs.push_back(readSubgraph(table, model.subgraphs.size()));
    }
    requireValidModel(!model.subgraphs.empty(), "it has no subgraph");
    for (const FlatTable& table : root.tables(model_field::kSignatures)) {
      model.signatures.push_back(readSignature(table, model.subgraphs));
    }
    return model;
  }

 private:
  /// A vector in the FlatBuffer, or else the range past it that `offsetField` and the next field give.
  std::string_view bytesOf(const FlatTable& table, int vectorField, int offsetField) const {
    const auto offset = table.scalar<uint64_t>(offsetField);
    if (offset <= 1) return table.text(vectorField);
    const auto size = table.scalar<uint64_t>(offsetField + 1);
    const std::string_view bytes = file_.bytes();
    requireValidModel(offset <= bytes.size() && size <= bytes.size() - offset,
                      "the file is truncated: a buffer lies past its end");
    return bytes.substr(offset, size);
  }

  SubgraphSpec readSubgraph(const FlatTable& table, size_t index) {
    SubgraphSpec subgraph;
    const std::vector<FlatTable> tensors = table.tables(subgraph_field::kTensors);
    // In older files an empty shape is always a scalar's.
    const bool statesRanks =
        std::ranges::any_of(tensors, [](const FlatTable& tensor) { return tensor.flag(tensor_field::kHasRank); });
    for (const FlatTable& tensorTable : tensors) {
      TensorSpec& tensor = subgraph.tensors.emplace_back(std::string(tensorTable.text(tensor_field::kName)));
      blaming(concat("tensor \"", tensor.name, "\""), [&] {
        readTensor(tensorTable, statesRanks, tensor);
        noteConstant(tensorTable, tensor, index, subgraph.tensors.size() - 1);
      });
    }
    subgraph.inputs = readTensorIndices(table, subgraph_field::kInputs, subgraph);
    subgraph.outputs = readTensorIndices(table, subgraph_field::kOutputs, subgraph);
    for (const FlatTable& operatorTable : table.tables(subgraph_field::kOperators)) {
      blaming(concat("operator ", subgraph.operators.size()),
              [&] { subgraph.operators.push_back(readOperator(operatorTable, subgraph)); });
    }
    return subgraph;
  }

  static void readTensor(const FlatTable& table, bool statesRanks, TensorSpec& tensor) {
    std::vector<int64_t> dims = table.list<int32_t, int64_t>(tensor_field::kShape);
    const std::vector<int64_t> signature = table.list<int32_t, int64_t>(tensor_field::kShapeSignature);
    if (!dims.empty() || !statesRanks || table.flag(tensor_field::kHasRank)) {
      tensor.declaredShape.dims = signature.empty() ? dims : signature;
      requireValidModel(std::ranges::all_of(*tensor.declaredShape.dims, [](int64_t dim) { return dim >= -1; }),
                        "it has the shape ", tensor.declaredShape);
    }
    for (int64_t& dim : dims) dim = dim < 0 ? 1 : dim;
    tensor.shape = Shape(dims);
    tensor.savedType = elementFormat(table.scalar<uint8_t>(tensor_field::kType)).savedType;
    tensor.isVariable = table.flag(tensor_field::kIsVariable);

    const FlatTable quantization = table.table(tensor_field::kQuantization);
    tensor.quantization = readQuantization(quantization, tensor);
    if (quantization.scalar<uint8_t>(quantization_field::kDetailsType) != 0) {
      tensor.unsupportedFeature = "blockwise or custom quantisation";
    }
    if (table.scalar<uint32_t>(tensor_field::kExternalBuffer) != 0)
      tensor.unsupportedFeature = "weights in another file";
    if (tensor.savedType == DataType::kInvalid) tensor.unsupportedFeature = "an 8-bit float or unknown dtype";
  }

  void noteConstant(const FlatTable& table, const TensorSpec& tensor, size_t subgraph, size_t index) {
    const auto buffer = table.scalar<uint32_t>(tensor_field::kBuffer);
    // Buffer 0 is the empty one, by convention.
    requireValidModel(buffer == 0 || buffer < buffers_.size(), "there is no buffer ", buffer);
    const std::string_view bytes = buffer < buffers_.size() ? buffers_[buffer] : std::string_view();
    if (tensor.isVariable || tensor.unsupportedFeature != nullptr || isHandle(tensor.savedType)) return;
    std::vector<SparseLevel> sparsity = readSparsity(table.table(tensor_field::kSparsity), tensor.shape);
    if (bytes.empty() && sparsity.empty() && tensor.shape.elementCount() != 0) return;
    const uint64_t offset = bytes.empty() ? 0 : bytes.data() - file_.bytes().data();
    const ElementFormat format = elementFormat(table.scalar<uint8_t>(tensor_field::kType));
    constants_.push_back({subgraph, index, buffer, {format, tensor.shape, offset, bytes.size(), std::move(sparsity)}});
  }

  OperatorSpec readOperator(const FlatTable& table, const SubgraphSpec& subgraph) const {
    OperatorSpec op{.inputs = table.list<int32_t>(operator_field::kInputs),
                    .outputs = readTensorIndices(table, operator_field::kOutputs, subgraph)};
    for (const int32_t input : op.inputs) {
      if (input != OperatorSpec::kOmitted) checkedTensor(subgraph, input);
    }
    const auto codeIndex = table.scalar<uint32_t>(operator_field::kCode);
    requireValidModel(codeIndex < codes_.size(), "there is no operator code ", codeIndex);
    const FlatTable& codeTable = codes_[codeIndex];
    // Older files have only the byte, and newer ones 127 in it for any larger code.
    const int code =
        std::max<int>(codeTable.scalar<int8_t>(code_field::kByteCode), codeTable.scalar<int32_t>(code_field::kCode));
    const std::string_view customName = code == OpMapping::kCustom ? codeTable.text(code_field::kCustomName) : "";
    op.mapping = findMapping(code, customName);
    op.name = op.mapping != nullptr ? op.mapping->name : missingOpName(code, customName);
    if (op.mapping == nullptr) return op;

    const std::string_view layout = op.mapping->options;
    if (code != OpMapping::kCustom) {
      const FlatTable options = table.table(operator_field::kOptions);
      op.options =
          readBuiltinOptions(options.isPresent() ? options : table.table(operator_field::kLaterOptions), layout);
      return op;
    }
    const std::string_view bytes =
        bytesOf(table, operator_field::kCustomOptions, operator_field::kLargeCustomOptionsOffset);
    op.options = op.mapping == &flexMapping() ? readFlexOptions(bytes)
                 : layout.empty()             ? readMapOptions(bytes)
                                              : readStructOptions(bytes, layout);
    return op;
  }

  FlatFile file_;
  std::vector<PendingConstant>& constants_;
  std::vector<FlatTable> codes_;
  std::vector<std::string_view> buffers_;
};

/// Tensors that read one buffer in the same way, as the weights that signatures share do, get the same constant.
void loadConstants(const std::vector<PendingConstant>& constants, const FileSet& files, const std::string& path,
                   ModelSpec& model) {
  const auto tensorOf = [&](const PendingConstant& constant) -> TensorSpec& {
    return model.subgraphs[constant.subgraph].tensors[constant.tensor];
  };
  std::vector<const PendingConstant*> lastOfBuffer;
  for (const PendingConstant& constant : constants) {
    lastOfBuffer.resize(std::max(lastOfBuffer.size(), constant.buffer + 1));
    const PendingConstant* twin = std::exchange(lastOfBuffer[constant.buffer], &constant);
    const StoredTensor& stored = constant.stored;
    TensorSpec& tensor = tensorOf(constant);
    if (twin != nullptr && twin->stored.format == stored.format && twin->stored.shape == stored.shape &&
        twin->stored.sparsity.empty() && stored.sparsity.empty()) {
      tensor.constant = tensorOf(*twin).constant;
    } else {
      blaming(concat("tensor \"", tensor.name, "\""),
              [&] { tensor.constant = makeConstant(loadTensor(stored, files, path)); });
    }
  }
}

template <typename T>
T fieldAt(std::string_view bytes, size_t position) {
  T value = 0;
  std::memcpy(&value, bytes.data() + position, sizeof value);
  return value;
}

}  // namespace

ModelSpec readModel(const FileSet& files, const std::string& path) {
  std::vector<PendingConstant> constants;
  ModelSpec model = StructureReader(FileBytes(files, path).view(), constants).read();
  loadConstants(constants, files, path, model);
  return model;
}

std::string readAttachedArchive(const FileSet& files, const std::string& path) {
  // A ZIP ends in a record that locates its directory, whose entries locate the members. Those offsets count from the
  // start of the model, so they have to be moved when the model is cut off.
  constexpr size_t kEndSize = 22, kEndDirectorySize = 12, kEndDirectoryOffset = 16;
  constexpr size_t kEntrySize = 46, kEntryTextSizes = 28, kEntryMemberOffset = 42;
  const uint64_t fileSize = requiredFileSize(files, path);
  if (fileSize < kEndSize) return {};
  const FileBytes end(files, path, fileSize - kEndSize, kEndSize);
  const uint64_t directorySize = fieldAt<uint32_t>(end.view(), kEndDirectorySize);
  if (!end.view().starts_with("PK\5\6") || directorySize > fileSize - kEndSize) return {};

  const uint64_t directoryStart = fileSize - kEndSize - directorySize;
  std::string tail(FileBytes(files, path, directoryStart, directorySize + kEndSize).view());
  std::vector<size_t> offsetFields = {static_cast<size_t>(directorySize + kEndDirectoryOffset)};
  for (uint64_t entry = 0; entry + kEntrySize <= directorySize;) {
    offsetFields.push_back(entry + kEntryMemberOffset);
    uint64_t textSize = 0;
    for (int text = 0; text < 3; ++text) textSize += fieldAt<uint16_t>(tail, entry + kEntryTextSizes + 2 * text);
    entry += kEntrySize + textSize;
  }
  uint32_t firstOffset = UINT32_MAX;
  for (const size_t field : offsetFields) firstOffset = std::min(firstOffset, fieldAt<uint32_t>(tail, field));
  for (const size_t field : offsetFields) {
    const uint32_t moved = fieldAt<uint32_t>(tail, field) - firstOffset;
    std::memcpy(tail.data() + field, &moved, sizeof moved);
  }
  const auto membersSize = fieldAt<uint32_t>(tail, offsetFields[0]);
  if (membersSize > directoryStart) return {};
  return std::string(FileBytes(files, path, directoryStart - membersSize, membersSize).view()) + tail;
}

}  // namespace sigrun::tflite
