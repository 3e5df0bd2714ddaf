#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "core/error.h"
#include "core/function_ref.h"
#include "core/object.h"
#include "graph/graph.h"

namespace sigrun {

/// What outlives a call and all functions of a model share. It is all that an op can reach beyond its inputs.
class ModelState {
 public:
  ModelState();
  ~ModelState();

  /// The resource that `node` names by its "container" and "shared_name", or by its own name if it shares none.
  /// `create` makes it on first use.
  Handle resource(const Node& node, FunctionRef<Handle()> create);

  void addAsset(std::string path, std::string contents);
  /// A file that came with the model, by the path that the graph is given for it. Fails with `not-found`.
  const std::string& asset(const std::string& path) const;

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

/// The object of class T in a scalar resource or variant tensor. `kind` names T in the error, as "a lookup table".
template <typename T>
T& objectIn(const Tensor& tensor, const char* kind) {
  T* object = dynamic_cast<T*>(tensor.item<Handle>().get());
  require(object != nullptr, "expected ", kind);
  return *object;
}

}  // namespace sigrun
