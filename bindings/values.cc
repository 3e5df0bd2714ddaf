#include "values.h"

#include <emscripten/bind.h>

namespace sigrun::bindings {

val toValue(const std::string& text) { return val(text); }

val toValue(int64_t number) { return val(static_cast<double>(number)); }

val toValue(const TensorInfo& info) {
  val value = val::object();
  value.set("key", info.key);
  value.set("name", info.name);
  value.set("dtype", info.dtype == DataType::kInvalid ? val::null() : val(dataTypeName(computedType(info.dtype))));
  value.set("shape", info.shape.dims ? toValue(*info.shape.dims) : val::null());
  if (info.quantization) {
    value.set("scale", info.quantization->scale);
    value.set("zeroPoint", info.quantization->zeroPoint);
  }
  return value;
}

val toValue(const Signature& signature) {
  val value = val::object();
  value.set("key", signature.key);
  value.set("methodName", signature.methodName);
  value.set("inputs", toValue(signature.inputs));
  value.set("outputs", toValue(signature.outputs));
  return value;
}

val toValue(const OpInventory& inventory) {
  val counts = val::global("Map").new_();
  for (const auto& [op, count] : inventory.counts) counts.call<void>("set", op, toValue(count));
  val value = val::object();
  value.set("counts", counts);
  value.set("missing", toValue(inventory.missing));
  return value;
}

val toValue(const StepProfile& step) {
  val value = val::object();
  value.set("name", step.name);
  value.set("op", step.op);
  value.set("output", step.output);
  value.set("runs", toValue(step.runs));
  value.set("milliseconds", step.milliseconds);
  value.set("multiplyAdds", toValue(step.multiplyAdds));
  return value;
}

val toValue(const Profile& profile) {
  val value = val::object();
  value.set("steps", toValue(profile.steps));
  value.set("milliseconds", profile.milliseconds);
  value.set("arenaBytes", toValue(profile.arenaBytes));
  value.set("modelBytes", toValue(profile.modelBytes));
  value.set("peakBytes", toValue(profile.peakBytes));
  value.set("peakMultiplyAddsPerSecond", profile.peakMultiplyAddsPerSecond);
  return value;
}

}  // namespace sigrun::bindings
