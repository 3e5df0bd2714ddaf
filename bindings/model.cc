// Embind classes for signatures, models and their functions.
#include "runtime/model.h"

#include <emscripten/bind.h>

#include <memory>
#include <string>

#include "core/deadline.h"
#include "guard.h"
#include "tensor_list.h"
#include "values.h"

namespace sigrun::bindings {
namespace {

void addInput(Signature& signature, const std::string& key, const std::string& name) {
  signature.inputs.push_back({.key = key, .name = name});
}

void addOutput(Signature& signature, const std::string& key, const std::string& name) {
  signature.outputs.push_back({.key = key, .name = name});
}

double usedBytes(Model& model) { return static_cast<double>(model.memory().used); }

val summarize(Model& model) {
  val summary = val::object();
  summary.set("format", val(model.source().format()));
  summary.set("tagSets", toValue(model.source().tagSets()));
  summary.set("signatures", toValue(model.signatures()));
  summary.set("defaultKey", model.defaultKey());
  summary.set("threads", model.threads());
  summary.set("memoryBytes", usedBytes(model));
  return summary;
}

val inventory(Model& model, const std::string& key) { return toValue(model.inventory(key)); }

val attachedArchive(Model& model) {
  const std::string archive = model.source().attachedArchive();
  return val::global("Uint8Array").new_(emscripten::typed_memory_view(archive.size(), archive.data()));
}

std::unique_ptr<Function> compileSaved(Model& model, const std::string& key) { return model.function(key); }

std::unique_ptr<Function> compileBuilt(Model& model, const Signature& built) { return model.function(built); }

val signatureOf(Function& function) { return toValue(function.signature()); }

void allocateInputs(Function& function, TensorList& tensors) {
  const MemoryScope memory(&function.memory());
  tensors.allocate(function.signature().inputs.size());
}

/// Replaces the inputs in `tensors` with the outputs.
void call(Function& function, TensorList& tensors, double timeoutMs) {
  const MemoryScope memory(&function.memory());
  tensors.put(function.call(tensors.take(), timeoutMs));
}

val profile(Function& function, TensorList& inputs) { return toValue(function.profile(inputs.take())); }

void enableCancellation() {
  setCancellationCheck([] { return val::module_property("isCancelled")().as<bool>(); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  emscripten::function("enableCancellation", &enableCancellation);

  emscripten::class_<Signature>("Signature")
      .constructor()
      .property("key", &Signature::key)
      .property("methodName", &Signature::methodName)
      .function("addInput", kGuarded<&addInput>)
      .function("addOutput", kGuarded<&addOutput>);

  emscripten::class_<Model>("Model")
      .function("summarize", kGuarded<&summarize>)
      .function("usedBytes", &usedBytes)
      .function("inventory", kGuarded<&inventory>)
      .function("attachedArchive", kGuarded<&attachedArchive>)
      .function("compileSaved", kGuarded<&compileSaved>)
      .function("compileBuilt", kGuarded<&compileBuilt>);

  emscripten::class_<Function>("Function")
      .function("signature", kGuarded<&signatureOf>)
      .function("allocateInputs", kGuarded<&allocateInputs>)
      .function("call", kGuarded<&call>)
      .function("profile", kGuarded<&profile>);
}

}  // namespace sigrun::bindings
