#include "import/tfjs/weights.h"

#include <algorithm>
#include <cmath>

#include "core/dispatch.h"
#include "core/error.h"
#include "graph/proto.h"
#include "import/files.h"
#include "ops/evaluate.h"

namespace sigrun::tfjs {
namespace {

std::vector<std::string> pathsOfGroup(Json group, const std::string& entry) {
  std::vector<std::string> paths;
  for (const Json path : group["paths"].items()) paths.push_back(pathBeside(entry, path.text()));
  return paths;
}

/// Reads the shards of a group as one stream.
class ShardReader {
 public:
  ShardReader(const FileSet& files, std::vector<std::string> paths) : files_(files), paths_(std::move(paths)) {
    for (const std::string& path : paths_) {
      rejectStandIn(files, path);
      remaining_ += requiredFileSize(files, path);
    }
  }

  /// Call this before allocating for `bytes`.
  void requireRemaining(uint64_t bytes) const {
    requireValidModel(bytes <= remaining_, "the weights in ", paths_,
                      " are truncated: they have fewer bytes than the manifest lists");
  }

  void read(void* destination, size_t size) {
    requireRemaining(size);
    remaining_ -= size;
    const std::span rest = takeFromWindow({static_cast<std::byte*>(destination), size});
    if (rest.empty() || rest.size() >= kWindowBytes) return readShards(rest);
    window_.resize(std::min<uint64_t>(kWindowBytes, rest.size() + remaining_));
    readShards(window_);
    unread_ = window_;
    takeFromWindow(rest);
  }

 private:
  /// Small reads, as of a vocabulary's strings, come from a window, since each read of a file calls into JavaScript.
  static constexpr size_t kWindowBytes = 16 << 10;

  /// Returns the part of `destination` that is left to fill.
  std::span<std::byte> takeFromWindow(std::span<std::byte> destination) {
    const size_t count = std::min(destination.size(), unread_.size());
    std::copy_n(unread_.data(), count, destination.data());
    unread_ = unread_.subspan(count);
    return destination.subspan(count);
  }

  void readShards(std::span<std::byte> rest) {
    while (!rest.empty()) {
      const uint64_t shardSize = requiredFileSize(files_, paths_[shard_]);
      const auto count = static_cast<size_t>(std::min<uint64_t>(rest.size(), shardSize - offset_));
      files_.read(paths_[shard_], offset_, rest.first(count));
      rest = rest.subspan(count);
      offset_ += count;
      if (offset_ < shardSize) continue;
      ++shard_;
      offset_ = 0;
    }
  }

  const FileSet& files_;
  std::vector<std::string> paths_;
  size_t shard_ = 0;
  uint64_t offset_ = 0;
  uint64_t remaining_ = 0;
  std::vector<std::byte> window_;
  std::span<const std::byte> unread_;
};

DataType parseWeightType(Json name) {
  for (const DataType dtype : {DataType::kFloat, DataType::kHalf, DataType::kInt32, DataType::kUint8, DataType::kUint16,
                               DataType::kBool, DataType::kString, DataType::kComplex64}) {
    if (name.text() == dataTypeName(dtype)) return dtype;
  }
  fail(ErrorCode::kInvalidModel, "a weight has the unknown dtype \"", name.text(), "\"");
}

Tensor readStored(ShardReader& reader, DataType stored, const Shape& shape) {
  // Each string comes after its length.
  const size_t elementBytes = stored == DataType::kString ? sizeof(uint32_t) : proto::savedElementSize(stored);
  reader.requireRemaining(shape.elementCount() * elementBytes);
  Tensor tensor(computedType(stored), shape);
  if (stored != DataType::kString) {
    reader.read(tensor.mutableBytes(), tensor.size() * elementBytes);
    proto::decodeInPlace(stored, tensor);
    return tensor;
  }
  for (std::string& element : tensor.mutableValues<std::string>()) {
    uint32_t length = 0;
    reader.read(&length, sizeof(length));
    reader.requireRemaining(length);
    element.resize(length);
    reader.read(element.data(), length);
  }
  return tensor;
}

/// In double precision, as in JavaScript.
Tensor dequantize(const Tensor& codes, double scale, double minimum, DataType dtype) {
  requireValidModel(dtype == DataType::kFloat || dtype == DataType::kInt32, "a quantised weight cannot be ", dtype);
  Tensor tensor(dtype, codes.shape());
  dispatch(Types<uint8_t, uint16_t>(), codes.dtype(), [&]<typename Code>() {
    const auto real = [=](Code code) { return code * scale + minimum; };
    if (dtype == DataType::kFloat) {
      std::ranges::transform(codes.values<Code>(), tensor.mutableData<float>(), real);
    } else {
      std::ranges::transform(codes.values<Code>(), tensor.mutableData<int32_t>(), [&](Code code) {
        return static_cast<int32_t>(std::fmin(std::fmax(std::floor(real(code) + 0.5), INT32_MIN), INT32_MAX));
      });
    }
  });
  return tensor;
}

Tensor readWeight(ShardReader& reader, Json description) {
  Shape shape;
  for (const Json size : description["shape"].items()) {
    requireValidModel(size.integer() >= 0, "weight \"", description["name"].text(), "\" has a negative dimension");
    shape.append(size.integer());
  }
  const DataType dtype = parseWeightType(description["dtype"]);
  const Json quantization = description["quantization"];
  if (!quantization.exists()) return readStored(reader, dtype, shape);
  const DataType stored = parseWeightType(quantization["dtype"]);
  Tensor codes = readStored(reader, stored, shape);
  if (stored == DataType::kHalf) return codes;
  return dequantize(codes, quantization["scale"].number(), quantization["min"].number(), dtype);
}

}  // namespace

std::vector<std::string> shardPaths(Json manifest, const std::string& entry) {
  std::vector<std::string> paths;
  for (const Json group : manifest.items()) {
    for (std::string& path : pathsOfGroup(group, entry)) paths.push_back(std::move(path));
  }
  return paths;
}

Weights::Weights(Json manifest, const FileSet& files, const std::string& entry) {
  for (const Json group : manifest.items()) {
    ShardReader reader(files, pathsOfGroup(group, entry));
    for (const Json description : group["weights"].items()) {
      weights_[std::string(description["name"].text())] = makeConstant(readWeight(reader, description));
    }
  }
}

ConstantPtr Weights::find(std::string_view name, DataType dtype) const {
  const auto found = weights_.find(std::string(name));
  if (found == weights_.end()) return nullptr;
  const ConstantPtr& weight = found->second;
  const DataType stored = weight->type().dtype();
  if (dtype == stored || dtype == DataType::kInvalid) return weight;
  ModelState state;
  return makeConstant(
      evaluate("Cast", {weight->tensor()}, Attributes().setType("SrcT", stored).setType("DstT", dtype), state));
}

}  // namespace sigrun::tfjs
