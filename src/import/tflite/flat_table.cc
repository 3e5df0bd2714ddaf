#include "import/tflite/flat_table.h"

#include <flatbuffers/table.h>

#include "core/error.h"

namespace sigrun::tflite {
namespace {

void requireVerified(bool isVerified) {
  requireValidModel(isVerified, "the file is truncated or corrupt: its FlatBuffer refers to data that it lacks");
}

flatbuffers::Verifier::Options verifierOptions() {
  flatbuffers::Verifier::Options options;
  options.check_alignment = false;  // WebAssembly reads from any address.
  options.max_tables = 10'000'000;
  return options;
}

}  // namespace

struct FlatFile::Checks {
  const uint8_t* start;
  flatbuffers::Verifier verifier;
  /// Many references may lead to one vector. This keeps the copies that are made in proportion to the file.
  int64_t bytesLeftToCopy;

  const uint8_t* follow(const void* reference) const {
    const auto* place = static_cast<const uint8_t*>(reference);
    const size_t offset = verifier.VerifyOffset(place - start);
    requireVerified(offset != 0);
    return place + offset;
  }
};

FlatFile::FlatFile(std::string_view bytes) : bytes_(bytes) {
  constexpr int64_t kCopiesPerByte = 16;
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  checks_.reset(
      new Checks{start, flatbuffers::Verifier(start, bytes.size(), verifierOptions()), kCopiesPerByte * bytes.size()});
}

FlatFile::~FlatFile() = default;

FlatTable FlatFile::root() { return {*this, bytes_.data()}; }

FlatTable::FlatTable(FlatFile& file, const void* reference) : file_(&file), table_(file.checks_->follow(reference)) {
  flatbuffers::Verifier& verifier = file.checks_->verifier;
  requireVerified(static_cast<const flatbuffers::Table*>(table_)->VerifyTableStart(verifier) && verifier.EndTable());
}

const void* FlatTable::scalarAt(int field, size_t size) const {
  if (!isPresent()) return nullptr;
  // A vtable starts with its own size and its table's.
  const auto slot = static_cast<flatbuffers::voffset_t>((field + 2) * sizeof(flatbuffers::voffset_t));
  const uint8_t* value = static_cast<const flatbuffers::Table*>(table_)->GetAddressOf(slot);
  requireVerified(value == nullptr || file_->checks_->verifier.VerifyFromPointer(value, size));
  return value;
}

std::string_view FlatTable::vectorToCopy(int field, size_t elementSize) const {
  const void* reference = scalarAt(field, sizeof(flatbuffers::uoffset_t));
  if (reference == nullptr) return {};
  FlatFile::Checks& checks = *file_->checks_;
  const uint8_t* vector = checks.follow(reference);
  requireVerified(checks.verifier.VerifyVectorOrString(vector, elementSize));
  const size_t size = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(vector) * elementSize;
  checks.bytesLeftToCopy -= size;
  requireValidModel(checks.bytesLeftToCopy >= 0, "the file refers to the same data too many times");
  return {reinterpret_cast<const char*>(vector) + sizeof(flatbuffers::uoffset_t), size};
}

FlatTable FlatTable::table(int field) const {
  const void* reference = scalarAt(field, sizeof(flatbuffers::uoffset_t));
  return reference != nullptr ? FlatTable(*file_, reference) : FlatTable();
}

std::vector<FlatTable> FlatTable::tables(int field) const {
  const std::string_view references = vectorToCopy(field, sizeof(flatbuffers::uoffset_t));
  std::vector<FlatTable> tables;
  for (size_t position = 0; position < references.size(); position += sizeof(flatbuffers::uoffset_t)) {
    tables.push_back(FlatTable(*file_, references.data() + position));
  }
  return tables;
}

}  // namespace sigrun::tflite
