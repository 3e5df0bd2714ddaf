#include <catch2/catch_test_macros.hpp>

#include "runtime/arena_layout.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/random.h"

namespace sigrun::testing {
namespace {

Value addVariable(Graph& graph, const char* name) { return graph.add("VarHandleOp", name, {}); }

Graph assigning(const char* name, const Tensor& value) {
  Graph graph;
  graph.add("AssignVariableOp", "assign", {addVariable(graph, name), graph.addConstant(value)});
  return graph;
}

Graph multiplyingBy(const char* name) {
  Graph graph;
  const Value x = graph.addParameter("x");
  const Value weights = graph.add("ReadVariableOp", "read", {addVariable(graph, name)});
  graph.results = {graph.add("MatMul", "product", {x, weights}, floatAttrs())};
  return graph;
}

Graph reading(const char* name) {
  Graph graph;
  graph.results = {graph.add("ReadVariableOp", "read", {addVariable(graph, name)})};
  return graph;
}

}  // namespace

TEST_CASE("a function sees what another has written to a variable that it had frozen", "[runtime]") {
  GraphModel source;
  source.initializers.push_back(assigning("w", Tensor::of<float>({1, 1}, {2})));
  source.graphs["multiply"] = multiplyingBy("w");
  source.graphs["write"] = assigning("w", Tensor::of<float>({1, 2}, {3, 4}));
  const auto model = source.load();
  const auto multiply = model->function("multiply");
  const Tensor x = Tensor::of<float>({1, 1}, {10});
  CHECK(floatsIn(multiply->call({x})[0]) == std::vector<float>{20});
  model->function("write")->call({});
  CHECK(floatsIn(multiply->call({x})[0]) == std::vector<float>{30, 40});
}

TEST_CASE("packed weights are in memory once, and can still be read", "[runtime]") {
  const auto weights = [] { return Random(3).floats({256, 256}); };
  GraphModel source;
  source.initializers.push_back(assigning("w", weights()));
  source.graphs["first"] = multiplyingBy("w");
  source.graphs["second"] = multiplyingBy("w");
  source.graphs["read"] = reading("w");
  const auto model = source.load();
  const auto first = model->function("first");
  const auto second = model->function("second");
  for (int rows = 1; rows <= 2; ++rows) {
    first->call({Tensor::zeros(DataType::kFloat, {rows, 256})});
    second->call({Tensor::zeros(DataType::kFloat, {rows, 256})});
  }
  CHECK(model->memory().used >= weights().byteSize());
  CHECK(model->memory().used < weights().byteSize() * 3 / 2);
  CHECK(floatsIn(model->function("read")->call({})[0]) == floatsIn(weights()));
}

TEST_CASE("results stay right and memory flat over many shapes", "[runtime]") {
  Graph graph;
  const Value x = graph.addParameter("x");
  const Value doubled = graph.add("AddV2", "doubled", {x, x});
  const Value flat = graph.add("Reshape", "flat", {doubled, graph.addConstant(Tensor::vector<int32_t>({-1}))});
  const Value restored = graph.add("Reshape", "restored", {flat, graph.add("Shape", "shape", {x})});
  graph.results = {graph.add("Mul", "product", {restored, x}), flat};
  GraphModel source;
  source.graphs["f"] = std::move(graph);
  const auto model = source.load();
  const auto function = model->function("f");

  Random random(5);
  for (int call = 0; call < 3000; ++call) {
    const Tensor input = random.floats({random.integer(0, 6), random.integer(1, 5)});
    const std::vector<Tensor> outputs = function->call({input});
    REQUIRE(outputs[0].shape() == input.shape());
    for (int i = 0; i < input.size(); ++i) {
      const float value = input.data<float>()[i];
      REQUIRE(outputs[0].data<float>()[i] == 2 * value * value);
      REQUIRE(outputs[1].data<float>()[i] == 2 * value);
    }
  }
  CHECK(model->memory().used < 48 << 10);
}

TEST_CASE("a failed call names its node and leaves the function usable", "[runtime]") {
  GraphModel source;
  source.initializers.push_back(assigning("w", Tensor::of<float>({1, 1}, {2})));
  source.graphs["f"] = multiplyingBy("w");
  const auto model = source.load({.memory = openMemoryAccount(1 << 16)});
  const auto function = model->function("f");
  const auto errorFor = [&](const Shape& shape) {
    return errorOf([&] { function->call({Tensor::zeros(DataType::kFloat, shape)}); });
  };
  CHECK(errorFor({1, 3}).starts_with("execution: MatMul node \"product\": cannot multiply"));
  CHECK(errorFor({20'000, 1}).starts_with("limit"));
  CHECK(errorFor({2, 1}) == "no error");
}

TEST_CASE("a timeout stops an endless loop", "[runtime]") {
  Graph condition;
  condition.results = {condition.addParameter("going")};
  Graph graph;
  const Value loop = graph.add(structural::kWhile, "loop", {graph.addParameter("going")});
  loop.node->bodies.push_back(condition.clone());
  Graph& body = loop.node->bodies.emplace_back();
  body.addParameter("going");
  body.results = {body.addConstant(Tensor::scalar(true))};
  graph.results = {loop};
  GraphModel source;
  source.graphs["f"] = std::move(graph);
  const auto model = source.load();
  const auto function = model->function("f");
  CHECK(errorOf([&] { function->call({Tensor::scalar(true)}, 5); }).starts_with("limit"));
  CHECK_FALSE(function->call({Tensor::scalar(false)})[0].item<bool>());
}

TEST_CASE("an initialiser's missing ops stop only the signatures that depend on them", "[runtime]") {
  Graph broken;
  broken.add("AssignVariableOp", "assign", {addVariable(broken, "bad"), broken.add("Conjure", "conjure", {})});
  GraphModel source;
  source.initializers.push_back(std::move(broken));
  source.initializers.push_back(assigning("good", Tensor::scalar(1.0F)));
  source.graphs["good"] = reading("good");
  source.graphs["bad"] = reading("bad");
  const auto model = source.load();
  CHECK(model->function("good")->call({})[0].item<float>() == 1);
  const std::string error = errorOf([&] { model->function("bad"); });
  CHECK(error.starts_with("unsupported-op"));
  CHECK(error.find("[Conjure]") != std::string::npos);
}

TEST_CASE("tensors that live at the same time never overlap in the arena", "[runtime]") {
  Random random(11);
  ArenaLayout layout;
  std::map<int64_t, int64_t> live;
  for (int event = 0; event < 2000; ++event) {
    if (live.size() > 8 || (!live.empty() && random.flag())) {
      const auto dying = std::next(live.begin(), random.integer(0, static_cast<int>(live.size()) - 1));
      layout.release(dying->first, dying->second);
      live.erase(dying);
      continue;
    }
    const int64_t bytes = random.integer(0, 1000);
    REQUIRE(live.emplace(layout.reserve(bytes), bytes).second);
    int64_t end = 0;
    for (const auto& [offset, size] : live) {
      REQUIRE(offset >= end);
      end = offset + size;
    }
    REQUIRE(end <= layout.totalBytes());
  }
  CHECK(layout.totalBytes() < 16 * 1024);
}

}  // namespace sigrun::testing
