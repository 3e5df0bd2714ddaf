#pragma once

#include <memory>
#include <vector>

#include "core/memory_account.h"
#include "core/signature.h"
#include "core/tensor.h"
#include "runtime/profile.h"

namespace sigrun {

struct Session;

/// One signature of a model, ready to call.
class Function {
 public:
  Function(Session& session, Signature signature);
  ~Function();

  const Signature& signature() const { return signature_; }
  /// The model's account, for its caller to charge the inputs to.
  MemoryAccount& memory() const;

  /// Takes the signature's inputs and gives its outputs, both in order. An output may share its elements with an
  /// input, a constant or a variable, so it is read-only. A `timeoutMs` of 0 means none.
  std::vector<Tensor> call(std::vector<Tensor> inputs, double timeoutMs = 0);
  Profile profile(std::vector<Tensor> inputs);

 private:
  struct Compiled;

  void compile();
  void checkInputs(const std::vector<Tensor>& inputs) const;

  Session& session_;
  Signature signature_;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace sigrun
