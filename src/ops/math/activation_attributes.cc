#include "ops/math/activation_attributes.h"

#include "core/error.h"

namespace sigrun::ops {

using kernels::Activation;

void setActivation(Attributes& attrs, const Activation& activation) {
  attrs.setInteger("_activation", static_cast<int64_t>(activation.kind));
  attrs.setNumbers("_activation_parameters", {activation.min, activation.max, activation.alpha});
}

Activation activationIn(const Attributes& attrs) {
  if (!attrs.has("_activation")) return {};
  const int64_t kind = attrs.integer("_activation");
  const std::vector<float>& parameters = attrs.numbers("_activation_parameters");
  requireValidModel(kind >= 0 && kind <= static_cast<int64_t>(Activation::Kind::kElu) && parameters.size() == 3,
                    "the fused activation is malformed");
  return {static_cast<Activation::Kind>(kind), parameters[0], parameters[1], parameters[2]};
}

Activation activationOf(std::string_view op, const Attributes& attrs) {
  using enum Activation::Kind;
  if (op == "_Activation") return activationIn(attrs);
  if (op == "Relu") return {.kind = kClamp, .min = 0};
  if (op == "Relu6") return {.kind = kClamp, .min = 0, .max = 6};
  if (op == "LeakyRelu") return {.kind = kLeakyRelu, .alpha = attrs.number("alpha", 0.2F)};
  if (op == "Sigmoid") return {kSigmoid};
  if (op == "Tanh") return {kTanh};
  if (op == "Elu") return {kElu};
  return {};
}

}  // namespace sigrun::ops
