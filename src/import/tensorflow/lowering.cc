#include "import/tensorflow/lowering.h"

#include <algorithm>

#include "core/error.h"

namespace sigrun::tensorflow {
namespace {

struct Lowering;

/// A node on its way into the graph.
struct Site {
  Graph& graph;
  const SourceNode& node;
  const Lowering& rule;
  std::vector<Value> inputs;

  const Attributes& attrs() const { return node.attrs(); }
  Value input(size_t index) const {
    requireValidModel(index < inputs.size(), node.op, " node \"", node.name, "\" has too few inputs");
    return inputs[index];
  }
  /// Adds a node with this one's name and dtype.
  Value add(std::string_view op, std::vector<Value> operands, Attributes attributes = {}) const {
    if (attrs().has("T")) attributes.setType("T", attrs().savedType("T"));
    return graph.add(op, node.name, std::move(operands), std::move(attributes));
  }
};

struct Lowering {
  std::string_view op;
  Lowered (*rewrite)(Site&);
  /// The op that does the work.
  const char* target = nullptr;
};

Lowered passThrough(Site& site) { return {.outputs = {site.input(0)}}; }

Lowered rename(Site& site) { return {site.add(site.rule.target, std::move(site.inputs), site.attrs()).node}; }

Lowered declareVariable(Site& site) { return {.node = rename(site).node, .isReference = true}; }

/// TF1's updates return the variable, for what must see it afterwards.
Lowered updateVariable(Site& site) {
  Attributes attrs = site.attrs();
  if (attrs.has("T")) attrs.setType("dtype", attrs.savedType("T"));
  if (site.node.op == "Assign") attrs.setFlag("validate_shape", attrs.flag("validate_shape", true));
  const Value variable = site.input(0);
  return {site.add(site.rule.target, site.inputs, std::move(attrs)).node, {variable}, true};
}

/// One of the "fused_ops" that Grappler or the TF.js converter put after a product. `operand` is its first input.
Value addFusedStep(Site& site, const std::string& step, Value value, size_t& operand) {
  const Attributes& attrs = site.attrs();
  Attributes stepAttrs;
  if (step == "BiasAdd" || step == "FusedBatchNorm")
    stepAttrs.setText("data_format", attrs.text("data_format", "NHWC"));
  if (step == "BiasAdd" || step == "Prelu") return site.add(step, {value, site.input(operand++)}, std::move(stepAttrs));
  if (step == "Add" || step == "AddV2") return site.add("AddV2", {value, site.input(operand++)});
  if (step == "FusedBatchNorm") {
    std::vector<Value> operands = {value};
    while (operands.size() < 5) operands.push_back(site.input(operand++));
    stepAttrs.setNumber("epsilon", attrs.number("epsilon", 1e-4F)).setFlag("is_training", false);
    return site.add(step, std::move(operands), std::move(stepAttrs));
  }
  if (step == "LeakyRelu")
    return site.add(step, {value}, stepAttrs.setNumber("alpha", attrs.number("leakyrelu_alpha", 0.2F)));
  // The converter's name for no bias.
  if (step == "NoOp") return value;
  requireSupported(step == "Relu" || step == "Relu6" || step == "Elu" || step == "Sigmoid" || step == "Tanh",
                   site.node.op, " node \"", site.node.name, "\" has the fused op ", step, ", which is not supported");
  return site.add(step, {value});
}

/// The passes fuse these again, by the same rules as for any other file.
Lowered unfuse(Site& site) {
  Attributes productAttrs = site.attrs();
  for (const char* name : {"fused_ops", "num_args", "num_host_args", "TArgs", "epsilon", "leakyrelu_alpha"}) {
    productAttrs.erase(name);
  }
  Value value = site.add(site.rule.target, {site.input(0), site.input(1)}, std::move(productAttrs));
  size_t operand = 2;
  constexpr size_t kMostSteps = 4;
  const std::vector<std::string>& steps = site.attrs().texts("fused_ops");
  requireValidModel(steps.size() <= kMostSteps, site.node.op, " node \"", site.node.name, "\" fuses too many ops");
  for (const std::string& step : steps) value = addFusedStep(site, step, value, operand);
  return {value.node};
}

constexpr Lowering kLowerings[] = {
    {"PlaceholderWithDefault", passThrough},
    {"Print", passThrough},
    {"LoopCond", passThrough},
    {"NextIteration", passThrough},
    {"RefNextIteration", passThrough},
    {"RefIdentity", passThrough},
    {"Variable", declareVariable, "VarHandleOp"},
    {"VariableV2", declareVariable, "VarHandleOp"},
    {"IsVariableInitialized", rename, "VarIsInitializedOp"},
    {"Assign", updateVariable, "AssignVariableOp"},
    {"AssignAdd", updateVariable, "AssignAddVariableOp"},
    {"AssignSub", updateVariable, "AssignSubVariableOp"},
    {"ScatterUpdate", updateVariable, "ResourceScatterUpdate"},
    {"ScatterAdd", updateVariable, "ResourceScatterAdd"},
    {"ScatterSub", updateVariable, "ResourceScatterSub"},
    {"ScatterMul", updateVariable, "ResourceScatterMul"},
    {"ScatterDiv", updateVariable, "ResourceScatterDiv"},
    {"ScatterMin", updateVariable, "ResourceScatterMin"},
    {"ScatterMax", updateVariable, "ResourceScatterMax"},
    {"ScatterNdUpdate", updateVariable, "ResourceScatterNdUpdate"},
    {"ScatterNdAdd", updateVariable, "ResourceScatterNdAdd"},
    {"ScatterNdSub", updateVariable, "ResourceScatterNdSub"},
    {"_FusedConv2D", unfuse, "Conv2D"},
    {"_FusedMatMul", unfuse, "MatMul"},
    {"_FusedDepthwiseConv2dNative", unfuse, "DepthwiseConv2dNative"},
    {"FusedDepthwiseConv2dNative", unfuse, "DepthwiseConv2dNative"},
};

const Lowering* findLowering(std::string_view op) {
  const Lowering* rule = std::ranges::find(kLowerings, op, &Lowering::op);
  return rule != std::end(kLowerings) ? rule : nullptr;
}

}  // namespace

Lowered lower(Graph& graph, const SourceNode& node, std::vector<Value> inputs) {
  if (node.op == "NoOp") return {};
  requireValidModel(node.op != structural::kConstant || node.attrs().has("value"),
                    "the model has no weight for Const node \"", node.name, "\"");
  if (node.op == "Identity" && inputs.size() == 1) return {.outputs = std::move(inputs)};
  if (const Lowering* rule = findLowering(node.op)) {
    Site site = {graph, node, *rule, std::move(inputs)};
    return rule->rewrite(site);
  }
  // Our own ops trust their attributes, so a file must not name them. With the quotes, it is an op that we lack.
  const std::string op = node.op.starts_with('_') ? concat("\"", node.op, "\"") : node.op;
  Attributes attrs = node.attrs();
  // Passes take "T" for the one dtype that a node computes in. Assert and its like list their inputs' dtypes there.
  if (std::get_if<DataType>(attrs.find("T")) == nullptr) attrs.erase("T");
  return {graph.add(op, node.name, std::move(inputs), std::move(attrs)).node};
}

bool takesReference(std::string_view op) {
  const Lowering* rule = findLowering(op);
  return (rule != nullptr && rule->rewrite == updateVariable) || op == "IsVariableInitialized" || op == "RefIdentity" ||
         op == "RefSwitch" || op == "RefEnter";
}

}  // namespace sigrun::tensorflow
