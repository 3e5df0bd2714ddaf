// Reading a model's files, with errors that name them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "core/memory.h"
#include "import/importer.h"

namespace sigrun {

/// Bytes from a file, counted as the model's memory.
class FileBytes {
 public:
  FileBytes() = default;
  /// The whole file.
  FileBytes(const FileSet& files, const std::string& path);
  /// The range lies within the file.
  FileBytes(const FileSet& files, const std::string& path, uint64_t offset, uint64_t size);

  std::string_view view() const { return {buffer_.data<char>(), size_}; }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

/// Fails with `not-found` if there is no such file.
uint64_t requiredFileSize(const FileSet& files, const std::string& path);

/// The first bytes of a file: enough to tell its format.
FileBytes readHead(const FileSet& files, const std::string& path);

/// Fails with `invalid-model` if the file is a Git LFS pointer or a web page, which often arrive in a model's place.
void rejectStandIn(const FileSet& files, const std::string& path);

/// The path of a file that `entry` names relative to its own folder. Fails if it leads out of that folder.
std::string pathBeside(const std::string& entry, std::string_view relative);

/// Runs `work`, and says in any error from it that it happened in `place`.
void blaming(const std::string& place, FunctionRef<void()> work);

}  // namespace sigrun
