// A recurrent layer multiplies each step's input by its weights inside the loop, a row at a time, which reads all the
// weights on every step. Before the loop, the steps make one matrix product.
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

/// The tensor that the loop's argument `parameter` is the unchanging list of, or no value.
Value sequenceBehind(const Node& loop, const Node* parameter) {
  const int index = parameterIndex(loop.bodies[1], parameter);
  if (index < 0) return {};
  const Node& list = *loop.inputs[index].node;
  return list.op == "TensorListFromTensor" && isLoopInvariant(loop, index) ? list.input(0) : Value();
}

void hoistFromLoop(Rewriter& outer, Node& loop) {
  if (loop.op != structural::kWhile) return;
  Graph& body = loop.bodies[1];
  const ConstantPtr anyShape = makeConstant(Tensor::scalar(-1));
  const Attributes floats = Attributes().setType("element_dtype", DataType::kFloat);
  std::vector<Node*> newParameters;

  Rewriter::sweep(body, [&](Rewriter& inner, Node& node) {
    if (node.op != "MatMul" || node.attrs.flag("transpose_a") ||
        node.attrs.type("T", DataType::kInvalid) != DataType::kFloat)
      return;
    Value list;
    Value step;
    Value weights;
    const Pattern product =
        op("MatMul", {op("TensorListGetItem", {any(list), any(step), any()}).shared(), constant(weights)});
    const Value sequence = product.matches(node.output(), inner) ? sequenceBehind(loop, list.node) : Value();
    if (sequence.node == nullptr) return;

    const Value products =
        outer.add("BatchMatMulV2", {sequence, outer.addConstant(constantOf(weights))},
                  Attributes().setType("T", DataType::kFloat).setFlag("adj_y", node.attrs.flag("transpose_b")));
    products.node->name = node.name;
    loop.inputs.push_back(outer.add("TensorListFromTensor", {products, outer.addConstant(anyShape)}, floats));
    const Value parameter = inner.add(structural::kParameter, {});
    newParameters.push_back(parameter.node);
    inner.replace(node.output(),
                  inner.add("TensorListGetItem", {parameter, step, inner.addConstant(anyShape)}, floats));
  });
  for (Node* parameter : newParameters) {
    body.parameters.push_back(parameter);
    body.results.push_back(parameter->output());
    loop.bodies[0].addParameter(parameter->name);
  }
}

}  // namespace

void hoistProducts(Graph& graph) { Rewriter::sweep(graph, &hoistFromLoop); }

}  // namespace sigrun::passes
