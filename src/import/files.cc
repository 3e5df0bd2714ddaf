#include "import/files.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"

namespace sigrun {
namespace {

bool isWebPage(std::string_view head) {
  head.remove_prefix(std::min(head.find_first_not_of("\xEF\xBB\xBF \t\r\n"), head.size()));
  std::string start(head.substr(0, 16));
  for (char& letter : start) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return start.starts_with("<!doctype html") || start.starts_with("<html") || start.starts_with("<?xml ");
}

}  // namespace

FileBytes::FileBytes(const FileSet& files, const std::string& path)
    : FileBytes(files, path, 0, requiredFileSize(files, path)) {}

FileBytes::FileBytes(const FileSet& files, const std::string& path, uint64_t offset, uint64_t size) : size_(size) {
  if (size > limits::kTensorBytes) {
    fail(ErrorCode::kLimit, path, " is past the limit of ", limits::kTensorBytes, " bytes");
  }
  buffer_ = Buffer(DataType::kUint8, static_cast<int64_t>(size));
  files.read(path, offset, {buffer_.data(), size_});
}

uint64_t requiredFileSize(const FileSet& files, const std::string& path) {
  const std::optional<uint64_t> size = files.size(path);
  if (!size) fail(ErrorCode::kNotFound, "the model needs the file ", path, ", which is missing");
  return *size;
}

FileBytes readHead(const FileSet& files, const std::string& path) {
  constexpr uint64_t kHeadBytes = 256;
  return {files, path, 0, std::min(requiredFileSize(files, path), kHeadBytes)};
}

void rejectStandIn(const FileSet& files, const std::string& path) {
  const FileBytes head = readHead(files, path);
  requireValidModel(!head.view().starts_with("version https://git-lfs."), path,
                    " is a Git LFS pointer, not the file itself. Run `git lfs pull`, or download the raw file");
  requireValidModel(!isWebPage(head.view()), path,
                    " is an HTML or XML page, not a model file. Check its address: servers often answer with such a "
                    "page when a file is missing or needs a login");
}

std::string pathBeside(const std::string& entry, std::string_view relative) {
  while (relative.starts_with("./")) relative.remove_prefix(2);
  const std::string delimited = concat("/", relative, "/");
  requireValidModel(delimited.find("//") == std::string::npos && delimited.find("/../") == std::string::npos &&
                        delimited.find_first_of(std::string_view("\\\0", 2)) == std::string::npos,
                    "the file \"", relative, "\" is not inside the model's folder");
  return entry.substr(0, entry.rfind('/') + 1).append(relative);
}

void blaming(const std::string& place, FunctionRef<void()> work) {
  try {
    work();
  } catch (Error& error) {
    error.addPlace(place);
    throw;
  }
}

}  // namespace sigrun
