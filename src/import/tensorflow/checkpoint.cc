#include "import/tensorflow/checkpoint.h"

#include <algorithm>

#include "core/error.h"
#include "graph/proto.h"
#include "import/files.h"
#include "import/tensorflow/checksum.h"
#include "import/tensorflow/sorted_table.h"
#include "import/tensorflow/tensor_slice.h"

namespace sigrun::tensorflow {
namespace {

using proto::bytesField;
using proto::varintField;

std::string fiveDigits(int64_t number) {
  const std::string digits = concat(number);
  return std::string(5 - std::min<size_t>(digits.size(), 5), '0') + digits;
}

/// All lengths as varints, their checksum, then all bytes. Returns the checksum of the whole, which counts each length
/// as four bytes.
uint32_t decodeStrings(std::string_view stored, Tensor& tensor) {
  Tensor lengths(DataType::kUint32, tensor.shape());
  for (uint32_t& length : lengths.mutableValues<uint32_t>()) length = proto::takeVarint(stored);
  const uint32_t checksum =
      crc32c(stored, crc32c({reinterpret_cast<const char*>(lengths.bytes()), static_cast<size_t>(lengths.byteSize())}));
  stored.remove_prefix(std::min(stored.size(), sizeof(checksum)));
  std::string* element = tensor.mutableData<std::string>();
  for (const uint32_t length : lengths.values<uint32_t>()) {
    requireValidModel(length <= stored.size(), "a string tensor is corrupt");
    *element++ = stored.substr(0, length);
    stored.remove_prefix(length);
  }
  return checksum;
}

/// Returns the checksum. Each piece is summed while it is still in the cache.
uint32_t readNumbers(const FileSet& files, const std::string& path, uint64_t offset, std::span<std::byte> destination) {
  constexpr size_t kPieceBytes = 512 << 10;
  uint32_t checksum = 0;
  for (size_t done = 0; done < destination.size(); done += kPieceBytes) {
    const std::span piece = destination.subspan(done, std::min(kPieceBytes, destination.size() - done));
    files.read(path, offset + done, piece);
    checksum = crc32c({reinterpret_cast<const char*>(piece.data()), piece.size()}, checksum);
  }
  return checksum;
}

}  // namespace

struct Checkpoint::Entry {
  DataType dtype = DataType::kInvalid;
  Shape shape;
  int64_t shard = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t checksum = 0;
  /// If there are any, they have the bytes.
  std::vector<TensorSlice> slices;
};

Checkpoint::Checkpoint(const FileSet& files, std::string prefix) : files_(files), prefix_(std::move(prefix)) {
  constexpr uint32_t kShardCount = varintField(1);
  constexpr uint32_t kIsBigEndian = varintField(2);
  const std::string path = indexPath(prefix_);
  rejectStandIn(files, path);
  blaming(path, [&] {
    entries_ = readSortedTable(FileBytes(files, path).view());
    const std::string& header = entries_[""];
    shardCount_ = proto::findField(header, kShardCount).integer;
    if (proto::findField(header, kIsBigEndian).integer != 0) {
      fail(ErrorCode::kUnsupportedFormat, "it is big-endian. Export the model again on a little-endian machine");
    }
  });
}

Checkpoint::Entry Checkpoint::find(const std::string& key) const {
  constexpr uint32_t kDtype = varintField(1);
  constexpr uint32_t kShape = bytesField(2);
  constexpr uint32_t kShard = varintField(3);
  constexpr uint32_t kOffset = varintField(4);
  constexpr uint32_t kSize = varintField(5);
  constexpr uint32_t kChecksum = proto::fixed32Field(6);
  constexpr uint32_t kSlice = bytesField(7);
  const auto found = entries_.find(key);
  requireValidModel(found != entries_.end(), indexPath(prefix_), " has no tensor \"", key,
                    "\". The variables are not those of this graph");
  const std::optional<Shape> shape = proto::parseShape(proto::findField(found->second, kShape).bytes).known();
  requireValidModel(shape.has_value(), indexPath(prefix_), " has no shape for \"", key, "\"");
  Entry entry = {.shape = *shape};
  for (proto::Fields field(found->second); field.next();) {
    if (field.label == kDtype) entry.dtype = proto::parseDataType(field.integer);
    if (field.label == kShard) entry.shard = field.integer;
    if (field.label == kOffset) entry.offset = field.integer;
    if (field.label == kSize) entry.size = field.integer;
    if (field.label == kChecksum) entry.checksum = field.integer;
    if (field.label == kSlice) entry.slices.push_back(TensorSlice::fromProto(field.bytes, entry.shape));
  }
  return entry;
}

std::string Checkpoint::shardPath(const Entry& entry) const {
  requireValidModel(entry.shard >= 0 && entry.shard < shardCount_, indexPath(prefix_), " names shard ", entry.shard,
                    " of ", shardCount_);
  return concat(prefix_, ".data-", fiveDigits(entry.shard), "-of-", fiveDigits(shardCount_));
}

std::vector<std::string> Checkpoint::shardsOf(const std::string& key) const {
  const Entry entry = find(key);
  if (entry.slices.empty()) return {shardPath(entry)};
  std::vector<std::string> paths;
  paths.reserve(entry.slices.size());
  for (const TensorSlice& slice : entry.slices) paths.push_back(shardPath(find(slice.key(key))));
  return paths;
}

Tensor Checkpoint::read(const std::string& key, std::string_view slice) const {
  Entry entry = find(key);
  const TensorSlice wanted = TensorSlice::fromText(slice, entry.shape);
  const bool isSliced = !entry.slices.empty();
  if (!isSliced) entry.slices.emplace_back(entry.shape);
  const auto readPart = [&](const TensorSlice& part) {
    Tensor tensor = readStored(key, isSliced ? find(part.key(key)) : entry);
    requireValidModel(tensor.type() == TensorType(computedType(entry.dtype), part.shape()), "a slice of \"", key,
                      "\" is stored as ", tensor.type());
    return tensor;
  };
  for (const TensorSlice& part : entry.slices) {
    if (part.hasSameElements(wanted)) return readPart(part);
  }

  Tensor tensor = Tensor::zeros(computedType(entry.dtype), wanted.shape());
  int64_t missing = tensor.size();
  for (const TensorSlice& part : entry.slices) {
    const TensorSlice common = part.intersect(wanted);
    missing -= common.shape().elementCount();
    if (missing >= 0 && common.shape().elementCount() != 0) common.copy(readPart(part), part, tensor, wanted);
  }
  requireValidModel(missing == 0, "the slices of \"", key, "\" in ", indexPath(prefix_), " have gaps or overlap");
  return tensor;
}

Tensor Checkpoint::readStored(const std::string& key, const Entry& entry) const {
  const std::string path = shardPath(entry);
  const auto requireIntact = [&](bool condition, const char* fault) {
    if (condition) return;
    rejectStandIn(files_, path);
    fail(ErrorCode::kInvalidModel, path, " is ", fault, " \"", key, "\". Download or export the model again");
  };
  const uint64_t fileSize = requiredFileSize(files_, path);
  requireIntact(entry.offset <= fileSize && entry.size <= fileSize - entry.offset,
                "truncated: it ends before the end of");
  requireSupported(!isHandle(entry.dtype), "the variable \"", key, "\" has dtype ", entry.dtype,
                   ", which cannot be restored");
  const bool isString = entry.dtype == DataType::kString;
  const uint64_t count = entry.shape.elementCount();
  requireIntact(isString ? entry.size >= count : entry.size == count * proto::savedElementSize(entry.dtype),
                "corrupt: it has the wrong number of bytes for");

  Tensor tensor(computedType(entry.dtype), entry.shape);
  uint32_t checksum = 0;
  if (isString) {
    blaming(path, [&] { checksum = decodeStrings(FileBytes(files_, path, entry.offset, entry.size).view(), tensor); });
  } else {
    checksum = readNumbers(files_, path, entry.offset, {tensor.mutableBytes(), static_cast<size_t>(entry.size)});
    proto::decodeInPlace(entry.dtype, tensor);
  }
  requireIntact(matchesStoredChecksum(checksum, entry.checksum), "corrupt: the checksum does not match for");
  return tensor;
}

}  // namespace sigrun::tensorflow
