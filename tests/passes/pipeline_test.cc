#include "passes/pipeline.h"

#include <catch2/catch_test_macros.hpp>

#include "graph/printer.h"
#include "graph/verifier.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/random.h"

namespace sigrun::testing {
namespace {

void optimize(Graph& graph) {
  ModelState state;
  verify(graph);
  passes::simplify(graph, state);
  passes::fuse(graph);
  verify(graph);
}

Graph unary(const char* op) {
  Graph graph;
  graph.results = {graph.add(op, op, {graph.addParameter("x")})};
  return graph;
}

Value addConvolution(Graph& graph, const char* op, Value image, const Shape& filter) {
  const Attributes attrs = floatAttrs().setText("padding", "VALID").setIntegers("strides", {1, 1, 1, 1});
  return graph.add(op, op, {image, graph.addConstant(Random(1).floats(filter))}, attrs);
}

}  // namespace

TEST_CASE("calls and constant branches are inlined, and constants folded", "[passes]") {
  Graph graph;
  const Value x = graph.addParameter("x");
  const Value no = graph.add(structural::kCall, "call", {graph.addConstant(Tensor::scalar(true))});
  no.node->bodies.push_back(unary("LogicalNot"));
  const Value branch = graph.add(structural::kIf, "branch", {no, graph.add("Identity", "same", {x})});
  branch.node->bodies.push_back(unary("OpThatWeLack"));
  branch.node->bodies.push_back(unary("Shape"));
  graph.results = {branch};
  optimize(graph);
  CHECK(print(graph) == "%0 = _Parameter()\n%1 = Shape(%0)\nreturn %1\n");
}

TEST_CASE("a loop keeps only the values that its results need", "[passes]") {
  Graph condition;
  Graph body;
  for (const char* name : {"unused", "constant", "going"}) {
    condition.addParameter(name);
    body.results.push_back(body.addParameter(name));
  }
  condition.results = {condition.parameters[2]->output()};
  body.results[0] = body.add("OpThatWeLack", "unused", {body.results[0]});
  body.results[2] = body.add("LogicalAnd", "going", {body.results[1], body.results[2]});

  Graph graph;
  const Value x = graph.addParameter("x");
  Node& loop = *graph.add(structural::kWhile, "loop", {x, graph.addConstant(Tensor::scalar(false)), x}).node;
  loop.bodies.push_back(std::move(condition));
  loop.bodies.push_back(std::move(body));
  graph.results = {loop.output(2)};
  optimize(graph);
  CHECK(loop.inputs.size() == 1);
  CHECK(opsOf(loop.bodies[1]) == "LogicalAnd");
  CHECK(graph.results[0] == loop.output(0));
}

TEST_CASE("a loop that counts from 0 to a bound gets its number of passes", "[passes]") {
  for (const int32_t start : {0, 1}) {
    Graph condition;
    Graph body;
    for (const char* name : {"counter", "bound"}) {
      condition.addParameter(name);
      body.results.push_back(body.addParameter(name));
    }
    condition.results = {
        condition.add("Less", "less", {condition.parameters[0]->output(), condition.parameters[1]->output()})};
    body.results[0] = body.add("AddV2", "next", {body.results[0], body.addConstant(Tensor::scalar(1))});

    Graph graph;
    const Value bound = graph.addParameter("bound");
    Node& loop = *graph.add(structural::kWhile, "loop", {graph.addConstant(Tensor::scalar(start)), bound}).node;
    loop.bodies.push_back(std::move(condition));
    loop.bodies.push_back(std::move(body));
    graph.results = {loop.output(0)};
    optimize(graph);
    CHECK(opsOf(loop.bodies[0]) == (start == 0 ? "" : "Less"));
  }
}

TEST_CASE("an inverted residual block becomes one step, unless something else reads into it", "[passes]") {
  for (const bool exposesInner : {false, true}) {
    Graph graph;
    const Value image = graph.addParameter("image");
    Value y = addConvolution(graph, "Conv2D", image, {1, 1, 2, 6});
    y = graph.add("BiasAdd", "bias", {y, graph.addConstant(Random(2).floats({6}))}, floatAttrs());
    const Value inner = graph.add("Relu6", "relu", {y}, floatAttrs());
    y = graph.add("Pad", "pad", {inner, graph.addConstant(Tensor::of<int32_t>({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}))});
    y = addConvolution(graph, "DepthwiseConv2dNative", y, {3, 3, 6, 1});
    y = addConvolution(graph, "Conv2D", y, {1, 1, 6, 2});
    graph.results = {graph.add("Add", "residual", {image, y}, floatAttrs())};
    if (exposesInner) graph.results.push_back(inner);
    optimize(graph);
    CHECK(opsOf(graph) == (exposesInner ? "Conv2D _DepthwiseBlock" : "_DepthwiseBlock"));
  }
}

TEST_CASE("the verifier refuses a call that does not fit its function", "[passes]") {
  Graph graph;
  graph.add(structural::kCall, "call", {}).node->bodies.push_back(unary("Neg"));
  CHECK(errorOf([&] { verify(graph); }).starts_with("invalid-model: PartitionedCall node \"call\" has 0 inputs"));
}

}  // namespace sigrun::testing
