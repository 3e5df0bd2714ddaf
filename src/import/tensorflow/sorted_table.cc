#include "import/tensorflow/sorted_table.h"

#include <snappy.h>

#include <cstring>

#include "core/error.h"
#include "core/function_ref.h"
#include "graph/proto.h"
#include "import/tensorflow/checksum.h"

namespace sigrun::tensorflow {
namespace {

/// Compression and shared prefixes let a small file hold far more. Real indices have a few megabytes.
constexpr uint64_t kMostExpandedBytes = 256 << 20;

void requireIntact(bool condition) { requireValidModel(condition, "the checkpoint's index is truncated or corrupt"); }

uint32_t lastWordOf(std::string_view bytes) {
  uint32_t word = 0;
  requireIntact(bytes.size() >= sizeof(word));
  std::memcpy(&word, bytes.data() + bytes.size() - sizeof(word), sizeof(word));
  return word;
}

class TableReader {
 public:
  using Visit = FunctionRef<void(const std::string& key, std::string_view value)>;

  explicit TableReader(std::string_view file) : file_(file) {}

  /// `handle` starts with the block's offset and size.
  void forEachEntry(std::string_view handle, Visit visit) {
    const std::string block = readBlock(handle);
    // The block ends in the offsets at which a search may start, and their number.
    const uint64_t trailerSize = (uint64_t{lastWordOf(block)} + 1) * sizeof(uint32_t);
    requireIntact(trailerSize <= block.size());
    std::string key;
    for (std::string_view rest(block.data(), block.size() - trailerSize); !rest.empty();) {
      const uint64_t sharedSize = proto::takeVarint(rest);
      const uint64_t ownSize = proto::takeVarint(rest);
      const uint64_t valueSize = proto::takeVarint(rest);
      requireIntact(sharedSize <= key.size() && ownSize <= rest.size() && valueSize <= rest.size() - ownSize);
      count(sharedSize + sizeof(std::string));
      key.resize(sharedSize);
      key += rest.substr(0, ownSize);
      visit(key, rest.substr(ownSize, valueSize));
      rest.remove_prefix(ownSize + valueSize);
    }
  }

 private:
  std::string readBlock(std::string_view handle) {
    enum Compression : char { kNone, kSnappy };
    constexpr size_t kTrailerSize = sizeof(Compression) + sizeof(uint32_t);
    const uint64_t offset = proto::takeVarint(handle);
    const uint64_t size = proto::takeVarint(handle);
    requireIntact(offset <= file_.size() && size <= file_.size() && offset + size + kTrailerSize <= file_.size());
    count(size);
    const std::string_view stored = file_.substr(offset, size + kTrailerSize);
    requireIntact(matchesStoredChecksum(crc32c(stored.substr(0, size + sizeof(Compression))), lastWordOf(stored)));
    if (stored[size] == kNone) return std::string(stored.substr(0, size));

    const std::string_view compressed = stored.substr(0, size);
    size_t expandedSize = 0;
    requireIntact(stored[size] == kSnappy &&
                  snappy::GetUncompressedLength(compressed.data(), compressed.size(), &expandedSize));
    count(expandedSize);
    std::string block(expandedSize, '\0');
    requireIntact(snappy::RawUncompress(compressed.data(), compressed.size(), block.data()));
    return block;
  }

  void count(uint64_t bytes) {
    expandedBytes_ += bytes;
    if (expandedBytes_ > kMostExpandedBytes) {
      fail(ErrorCode::kLimit, "the checkpoint's index expands to more than ", kMostExpandedBytes, " bytes");
    }
  }

  std::string_view file_;
  uint64_t expandedBytes_ = 0;
};

}  // namespace

std::unordered_map<std::string, std::string> readSortedTable(std::string_view file) {
  constexpr size_t kFooterSize = 48;
  constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
  requireIntact(file.size() >= kFooterSize && file.ends_with(kMagic));
  // The footer has the handle of a block that TensorFlow leaves empty, then that of the block that lists the others.
  std::string_view footer = file.substr(file.size() - kFooterSize);
  proto::takeVarint(footer);
  proto::takeVarint(footer);

  std::unordered_map<std::string, std::string> entries;
  TableReader reader(file);
  reader.forEachEntry(footer, [&](const std::string& /*lastKey*/, std::string_view handle) {
    reader.forEachEntry(handle, [&](const std::string& key, std::string_view value) { entries[key] = value; });
  });
  return entries;
}

}  // namespace sigrun::tensorflow
