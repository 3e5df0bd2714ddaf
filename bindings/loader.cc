// The Embind class that imports a model from files that JavaScript holds.
#include <emscripten/bind.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/deadline.h"
#include "core/error.h"
#include "guard.h"
#include "import/importer.h"
#include "runtime/model.h"
#include "values.h"

namespace sigrun::bindings {
namespace {

/// Over a `HostFiles` of web/engine/bindings.ts.
class HostFileSet final : public FileSet {
 public:
  explicit HostFileSet(val host) : host_(std::move(host)) {}

  std::optional<uint64_t> size(const std::string& path) const override {
    const val size = host_.call<val>("size", path);
    if (size.isUndefined()) return std::nullopt;
    return static_cast<uint64_t>(size.as<double>());
  }

  void read(const std::string& path, uint64_t offset, std::span<std::byte> destination) const override {
    const auto address = reinterpret_cast<uintptr_t>(destination.data());
    const val fault = host_.call<val>("read", path, static_cast<double>(offset), static_cast<double>(address),
                                      static_cast<double>(destination.size()));
    if (fault.isString()) fail(ErrorCode::kInvalidModel, "could not read ", path, ": ", fault.as<std::string>());
  }

 private:
  val host_;
};

class Loader {
 public:
  Loader(val host, int threads, double maxMemory, double timeoutMs)
      : files_(std::move(host)), options_{threads, openMemoryAccount(static_cast<uint64_t>(maxMemory)), timeoutMs} {}

  /// `tags` is an array of strings, or undefined.
  void open(const std::string& entry, const val& tags) {
    const MemoryScope memory(options_.memory.get());
    ImportOptions options;
    if (!tags.isUndefined()) options.tags = emscripten::vecFromJSArray<std::string>(tags);
    importer_ = openModel(files_, entry, options);
  }

  val nextFiles() {
    const MemoryScope memory(options_.memory.get());
    const TimeoutScope timeout(options_.timeoutMs);
    return toValue(importer_->nextFiles());
  }

  std::unique_ptr<Model> finish() { return std::make_unique<Model>(*importer_, options_); }

 private:
  HostFileSet files_;
  ModelOptions options_;
  std::unique_ptr<Importer> importer_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(loader) {
  emscripten::class_<Loader>("Loader")
      .constructor<val, int, double, double>()
      .function("open", kGuarded<&Loader::open>)
      .function("nextFiles", kGuarded<&Loader::nextFiles>)
      .function("finish", kGuarded<&Loader::finish>);
}

}  // namespace sigrun::bindings
