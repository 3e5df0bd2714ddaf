// Rewrites that leave later passes fewer ways of saying the same thing: no calls, no synonyms, no twins.
#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

/// Axes, shapes and scalars, which exporters repeat for each use.
constexpr int64_t kLargestComparedConstant = 64;

bool passesInputsOn(const Node& node) {
  return node.op == "Identity" || node.op == "IdentityN" || node.op == "StopGradient" || node.op == "PreventGradient" ||
         node.op == "Snapshot";
}

/// Equal for nodes that may be twins. Empty for one that has none.
std::string fingerprintOf(const Node& node) {
  const auto bytesOf = [](const void* data, size_t size) {
    return std::string_view(static_cast<const char*>(data), size);
  };
  if (node.op == structural::kConstant) {
    const ConstantPtr& constant = node.attrs.constant("value");
    const TensorType& type = constant->type();
    if (!isPlainData(type.dtype()) || type.byteSize() > kLargestComparedConstant) return {};
    return concat(type, bytesOf(constant->tensor().bytes(), type.byteSize()));
  }
  // A node without inputs can stand for a resource by its own name.
  if (node.inputs.empty() || effectOf(node) != Effect::kPure) return {};
  return concat(node.op, " ", bytesOf(node.inputs.data(), node.inputs.size() * sizeof(Value)));
}

}  // namespace

void inlineCalls(Graph& graph) {
  forEachGraph(graph, [](Graph& part) {
    if (std::ranges::none_of(part.nodes, [](const auto& node) { return node->op == structural::kCall; })) return;
    Rewriter::sweep(part, [](Rewriter& rewriter, Node& node) {
      if (node.op == structural::kCall) rewriter.replaceWithBody(std::move(node.bodies[0]), node.inputs);
    });
  });
}

void canonicalize(Graph& graph) {
  Rewriter::sweep(graph, [](Rewriter& rewriter, Node& node) {
    if (passesInputsOn(node)) {
      for (int index = 0; index < node.inputs.size(); ++index) rewriter.replace(node.output(index), node.inputs[index]);
    } else if (node.op == structural::kWhile) {
      for (int index = 0; index < node.inputs.size(); ++index) {
        if (isLoopInvariant(node, index)) rewriter.replace(node.output(index), node.inputs[index]);
      }
    } else if (node.op == "LeakyRelu" && !node.attrs.has("T")) {
      node.attrs.setType("T", DataType::kFloat);  // Its default, which files leave out.
    } else if (node.op == "Add") {
      node.op = "AddV2";
    } else if ((node.op == "BiasAdd" || node.op == "BiasAddV1") && node.attrs.text("data_format", "NHWC") == "NHWC") {
      node.op = "AddV2";
      node.attrs.erase("data_format");
    } else if (node.op == "BatchMatMul" || node.op == "BatchMatMulV3") {
      // The versions differ in what they allow, not in what they compute.
      if (node.attrs.has("T")) node.op = "BatchMatMulV2";
    }
  });
}

void mergeDuplicates(Graph& graph) {
  std::unordered_map<std::string, Node*> seen;
  Rewriter::sweep(graph, [&](Rewriter& rewriter, Node& node) {
    std::string fingerprint = fingerprintOf(node);
    if (fingerprint.empty()) return;
    const auto [entry, isNew] = seen.try_emplace(std::move(fingerprint), &node);
    Node& twin = *entry->second;
    if (isNew || (node.op != structural::kConstant && !(twin.attrs == node.attrs))) return;
    for (int index = 0; index < rewriter.usedOutputCount(node); ++index)
      rewriter.replace(node.output(index), twin.output(index));
  });
}

}  // namespace sigrun::passes
