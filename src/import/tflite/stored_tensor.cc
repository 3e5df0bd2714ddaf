#include "import/tflite/stored_tensor.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "graph/proto.h"
#include "import/files.h"

namespace sigrun::tflite {
namespace {

namespace sparsity_field {
enum { kTraversalOrder, kBlockMap, kLevels };
}
namespace level_field {
enum { kFormat, kDenseSize, kSegmentsType, kSegments, kIndicesType, kIndices };
}

void requireValidSparsity(bool condition) { requireValidModel(condition, "its sparse indices are inconsistent"); }

/// The union of index vectors whose type is in `typeField`, and whose table is in the next field.
std::vector<int32_t> readIndices(const FlatTable& level, int typeField) {
  enum { kInt32 = 1, kUint16, kUint8 };
  const FlatTable vector = level.table(typeField + 1);
  switch (level.scalar<uint8_t>(typeField)) {
    case kInt32: return vector.list<int32_t>(0);
    case kUint16: return vector.list<uint16_t, int32_t>(0);
    case kUint8: return vector.list<uint8_t, int32_t>(0);
    default: return {};
  }
}

/// Walks a sparse tensor's tree, whose leaves are its stored elements in order.
class Densifier {
 public:
  Densifier(const std::vector<SparseLevel>& levels, const Tensor& stored, Tensor& dense)
      : levels_(levels),
        stored_(stored),
        dense_(dense),
        elementSize_(elementSize(dense.dtype())),
        visitsLeft_((dense.size() + 1) * static_cast<int64_t>(levels.size() + 1)) {}

  void visit(size_t depth, int64_t node, int64_t position) {
    requireValidSparsity(--visitsLeft_ >= 0 && position >= 0 && position < dense_.size());
    if (depth == levels_.size()) {
      requireValidSparsity(next_ < stored_.size());
      std::memcpy(dense_.mutableBytes() + position * elementSize_, stored_.bytes() + next_++ * elementSize_,
                  elementSize_);
      return;
    }
    const SparseLevel& level = levels_[depth];
    if (level.isDense) {
      requireValidSparsity(node <= INT32_MAX);
      for (int32_t index = 0; index < level.denseSize; ++index) {
        visit(depth + 1, node * level.denseSize + index, position + index * level.stride);
      }
      return;
    }
    requireValidSparsity(node + 1 < level.segments.size());
    for (int64_t child = level.segments[node]; child < level.segments[node + 1]; ++child) {
      requireValidSparsity(child >= 0 && child < level.indices.size());
      visit(depth + 1, child, position + level.indices[child] * level.stride);
    }
  }

 private:
  const std::vector<SparseLevel>& levels_;
  const Tensor& stored_;
  Tensor& dense_;
  size_t elementSize_;
  int64_t visitsLeft_;
  int64_t next_ = 0;
};

/// A count, the offsets at which the strings start and the last ends, and then their bytes.
Tensor decodeStrings(std::string_view bytes, const Shape& shape) {
  const auto word = [&](int64_t index) {
    uint32_t value = 0;
    requireValidModel((index + 1) * 4 <= bytes.size(), "its strings are cut short");
    std::memcpy(&value, bytes.data() + index * 4, 4);
    return value;
  };
  requireValidModel(word(0) == shape.elementCount() && word(shape.elementCount() + 1) <= bytes.size(),
                    "its strings do not fit its shape ", shape);
  Tensor tensor(DataType::kString, shape);
  int64_t index = 1;
  for (std::string& element : tensor.mutableValues<std::string>()) {
    const uint32_t begin = word(index);
    const uint32_t end = word(++index);
    requireValidModel(begin <= end && end <= bytes.size(), "its strings are cut short");
    element = bytes.substr(begin, end - begin);
  }
  return tensor;
}

/// Widens the integers at the front of `tensor`, of which the first is in the low bits of its byte.
void unpackInPlace(int bits, Tensor& tensor) {
  auto* bytes = reinterpret_cast<uint8_t*>(tensor.mutableBytes());
  const bool isSigned = tensor.dtype() == DataType::kInt8;
  for (int64_t index = tensor.size() - 1; index >= 0; --index) {
    const auto inHighBits = static_cast<uint8_t>(bytes[index * bits / 8] << (8 - bits - index * bits % 8));
    bytes[index] = isSigned ? static_cast<int8_t>(inHighBits) >> (8 - bits) : inHighBits >> (8 - bits);
  }
}

}  // namespace

ElementFormat elementFormat(int tensorType) {
  using enum DataType;
  static constexpr ElementFormat kFormats[] = {
      {kFloat},   {kHalf},      {kInt32},  {kUint8},   {kInt64},      {kString},  {kBool},
      {kInt16},   {kComplex64}, {kInt8},   {kDouble},  {kComplex128}, {kUint64},  {kResource},
      {kVariant}, {kUint32},    {kUint16}, {kInt8, 4}, {kBfloat16},   {kInt8, 2}, {kUint8, 4},
  };
  return tensorType >= 0 && tensorType < std::size(kFormats) ? kFormats[tensorType] : ElementFormat();
}

std::vector<SparseLevel> readSparsity(const FlatTable& sparsity, const Shape& shape) {
  // The tensor's axes are numbered first, and then those of its blocks, which `blockMap` assigns to the former.
  const std::vector<int32_t> order = sparsity.list<int32_t>(sparsity_field::kTraversalOrder);
  const std::vector<int32_t> blockMap = sparsity.list<int32_t>(sparsity_field::kBlockMap);
  const std::vector<FlatTable> tables = sparsity.tables(sparsity_field::kLevels);
  if (tables.empty()) return {};
  requireValidSparsity(blockMap.size() <= shape.rank() && order.size() == shape.rank() + blockMap.size() &&
                       tables.size() == order.size());

  std::vector<int64_t> strides = shape.strides();
  std::vector<SparseLevel> levels(tables.size());
  for (int depth = static_cast<int>(levels.size()) - 1; depth >= 0; --depth) {
    const FlatTable& table = tables[depth];
    requireValidSparsity(order[depth] >= 0 && order[depth] < order.size());
    const bool isWithinBlock = order[depth] >= shape.rank();
    const int axis = isWithinBlock ? blockMap[order[depth] - shape.rank()] : order[depth];
    requireValidSparsity(axis >= 0 && axis < shape.rank());
    levels[depth] = {strides[axis], table.scalar<uint8_t>(level_field::kFormat) == 0,
                     table.scalar<int32_t>(level_field::kDenseSize), readIndices(table, level_field::kSegmentsType),
                     readIndices(table, level_field::kIndicesType)};
    if (isWithinBlock) strides[axis] *= levels[depth].denseSize;
    requireValidSparsity(strides[axis] >= 0 && strides[axis] <= shape.elementCount());
  }
  return levels;
}

Tensor loadTensor(const StoredTensor& stored, const FileSet& files, const std::string& path) {
  const auto [savedType, packedBits] = stored.format;
  if (savedType == DataType::kString) {
    if (stored.shape.elementCount() == 0) return {savedType, stored.shape};
    return decodeStrings(FileBytes(files, path, stored.offset, stored.byteSize).view(), stored.shape);
  }
  const int64_t bits = packedBits != 0 ? packedBits : 8 * proto::savedElementSize(savedType);
  const bool isSparse = !stored.sparsity.empty();
  const Shape shape = isSparse ? Shape{static_cast<int64_t>(stored.byteSize * 8 / bits)} : stored.shape;
  const int64_t byteSize = (shape.elementCount() * bits + 7) / 8;
  requireValidModel(byteSize <= stored.byteSize, "its shape ", shape, " needs ", byteSize,
                    " bytes, but its buffer has ", stored.byteSize);

  Tensor tensor(computedType(savedType), shape);
  files.read(path, stored.offset, {tensor.mutableBytes(), static_cast<size_t>(byteSize)});
  if (packedBits != 0) unpackInPlace(packedBits, tensor);
  proto::decodeInPlace(savedType, tensor);
  if (!isSparse) return tensor;

  Tensor dense = Tensor::zeros(tensor.dtype(), stored.shape);
  if (dense.size() != 0) Densifier(stored.sparsity, tensor, dense).visit(0, 0, 0);
  return dense;
}

}  // namespace sigrun::tflite
