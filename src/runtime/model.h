#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/memory_account.h"
#include "core/signature.h"
#include "import/importer.h"
#include "runtime/function.h"

namespace sigrun {

struct ModelOptions {
  int threads = 1;
  /// Charged with all that the model allocates.
  std::shared_ptr<MemoryAccount> memory = openMemoryAccount();
  /// Bounds the load, each compilation and each call; 0 means no bound.
  double timeoutMs = 0;
};

/// The ops of one signature as the file has them, before any pass.
struct OpInventory {
  std::map<std::string, int64_t> counts;
  std::vector<std::string> missing;
};

/// A loaded model with its variables and tables.
class Model {
 public:
  /// Finishes the import and runs the initialisers.
  Model(Importer& importer, const ModelOptions& options);
  ~Model();

  const ModelSource& source() const;
  const std::vector<Signature>& signatures() const { return signatures_; }
  int threads() const;
  const MemoryAccount& memory() const;

  /// Each of these compiles a function, which must not outlive the model. They fail with `not-found` or
  /// `unsupported-op`.
  std::unique_ptr<Function> function(const std::string& key);
  std::unique_ptr<Function> function(const Signature& built);
  /// The key of the only signature, else Signature::kDefaultKey.
  std::string defaultKey() const;

  OpInventory inventory(const std::string& key);

 private:
  const Signature& signatureOf(const std::string& key) const;

  std::unique_ptr<Session> session_;
  std::vector<Signature> signatures_;
};

}  // namespace sigrun
