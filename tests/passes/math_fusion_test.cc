// Which nodes the passes make. tests/conformance/cases/math_fusions.py checks what those compute.
#include <catch2/catch_test_macros.hpp>

#include "graph/printer.h"
#include "graph/verifier.h"
#include "ops/math/activation_attributes.h"
#include "passes/passes.h"

namespace sigrun::passes {
namespace {

using kernels::Activation;

/// Builds a float graph of one parameter.
struct Builder {
  Value operator()(std::string_view op, std::vector<Value> inputs) {
    return graph.add(op, op, std::move(inputs), Attributes().setType("T", DataType::kFloat).setFlag("keep_dims", true));
  }
  Value number(float value) { return graph.addConstant(Tensor::scalar(value)); }
  Value row() { return graph.addConstant(Tensor::vector<float>({1, 2, 3})); }
  Value mean(Value value) { return (*this)("Mean", {value, lastAxis}); }

  /// The ops that are left after `pass`, but for the parameter and constants.
  std::string after(void (*pass)(Graph&), std::vector<Value> results) {
    graph.results = std::move(results);
    prune(graph);
    pass(graph);
    prune(graph);
    verify(graph);
    std::string ops;
    for (const auto& node : graph.nodes) {
      if (!node->inputs.empty()) ops += (ops.empty() ? "" : " ") + node->op;
    }
    return ops;
  }

  /// Of kind kNone unless `result` becomes one activation of the parameter.
  Activation activationOf(Value result) {
    return after(recogniseActivations, {result}) == "_Activation" ? ops::activationIn(result.node->attrs)
                                                                  : Activation();
  }

  Graph graph;
  Value x = graph.addParameter("x");
  Value lastAxis = graph.addConstant(Tensor::vector<int32_t>({-1}));
};

TEST_CASE("spelled-out activations become one node", "[passes]") {
  using enum Activation::Kind;
  Builder g;
  const Value x = g.x;
  const Value shiftedRelu6 = g("Relu6", {g("AddV2", {x, g.number(3)})});
  const Value half = g("Mul", {g.number(0.5F), x});

  SECTION("bounds in a row") {
    const Activation clamp = g.activationOf(g("Minimum", {g.number(4), g("Relu", {x})}));
    CHECK((clamp.kind == kClamp && clamp.min == 0 && clamp.max == 4));
  }
  SECTION("leaky maximum") { CHECK(g.activationOf(g("Maximum", {half, x})).alpha == 0.5F); }
  SECTION("swish with a factor of 1") {
    CHECK(g.activationOf(g("Mul", {x, g("Sigmoid", {g("Mul", {g.number(1), x})})})).kind == kSwish);
  }
  SECTION("another factor is no swish") { CHECK(g.activationOf(g("Mul", {x, g("Sigmoid", {half})})).kind == kNone); }
  SECTION("hard sigmoid") { CHECK(g.activationOf(g("RealDiv", {shiftedRelu6, g.number(6)})).kind == kHardSigmoid); }
  SECTION("hard swish, scaled first") {
    CHECK(g.activationOf(g("Mul", {x, g("RealDiv", {shiftedRelu6, g.number(6)})})).kind == kHardSwish);
  }
  SECTION("hard swish, scaled last") {
    CHECK(g.activationOf(g("Mul", {g("Mul", {shiftedRelu6, x}), g.number(1.0F / 6)})).kind == kHardSwish);
  }
  SECTION("GELU by erf") {
    const Value erf = g("Erf", {g("RealDiv", {x, g.number(1.4142135F)})});
    CHECK(g.activationOf(g("Mul", {half, g("AddV2", {g.number(1), erf})})).kind == kGelu);
  }
  SECTION("GELU by erfc") {
    const Value erfc = g("Erfc", {g("Mul", {g("Neg", {x}), g.number(0.70710677F)})});
    CHECK(g.activationOf(g("Mul", {half, erfc})).kind == kGelu);
  }
  SECTION("GELU by tanh") {
    const Value cubic = g("AddV2", {x, g("Mul", {g.number(0.044715F), g("Pow", {x, g.number(3)})})});
    const Value gate = g("AddV2", {g("Tanh", {g("Mul", {g.number(0.7978846F), cubic})}), g.number(1)});
    CHECK(g.activationOf(g("Mul", {x, g("Mul", {gate, g.number(0.5F)})})).kind == kGeluTanh);
  }
  SECTION("a gate with another reader stays") {
    const Value gate = g("Sigmoid", {x});
    CHECK(g.after(recogniseActivations, {g("Mul", {x, gate}), gate}) == "_Activation Mul");
  }
  SECTION("PReLU") {
    const Value negative = g("Mul", {g.row(), g("Relu", {g("Neg", {x})})});
    CHECK(g.after(recogniseActivations, {g("AddV2", {g("Relu", {x}), negative})}) == "Prelu");
  }
}

TEST_CASE("spelled-out normalisations become one node", "[passes]") {
  Builder g;
  const Value x = g.x;
  const Value mean = g.mean(x);
  const Value deviation = g("Sub", {x, mean});
  const auto inverseRoot = [&](Value variance) { return g("Rsqrt", {g("AddV2", {variance, g.number(1e-3F)})}); };
  const auto opsFor = [&](Value result) { return g.after(recogniseNormalizations, {result}); };

  SECTION("tf.nn.batch_normalization") {
    const Value factor = g("Mul", {inverseRoot(g.mean(g("SquaredDifference", {x, mean}))), g.row()});
    CHECK(opsFor(g("AddV2", {g("Mul", {x, factor}), g("Sub", {g.row(), g("Mul", {mean, factor})})})) == "_LayerNorm");
  }
  SECTION("a variance from two moments, and a negated mean") {
    const Value variance = g("Maximum", {g("Sub", {g.mean(g("Square", {x})), g("Square", {mean})}), g.number(0)});
    const Value factor = g("Mul", {inverseRoot(variance), g.row()});
    const Value shift = g("AddV2", {g("Mul", {g("Neg", {mean}), factor}), g.row()});
    CHECK(opsFor(g("AddV2", {g("Mul", {x, factor}), shift})) == "_LayerNorm");
  }
  const Value normalized = g("Mul", {deviation, inverseRoot(g.mean(g("Square", {deviation})))});
  SECTION("a scale and an offset afterwards") {
    CHECK(opsFor(g("AddV2", {g("Mul", {normalized, g.row()}), g.row()})) == "_LayerNorm");
  }
  SECTION("a scale after the offset stays") {
    CHECK(opsFor(g("Mul", {g("AddV2", {normalized, g.row()}), g.row()})) == "_LayerNorm Mul");
  }
  SECTION("a mean that drops its axis stays") {
    mean.node->attrs.erase("keep_dims");
    CHECK(opsFor(normalized) == "Mean Sub _LayerNorm");
  }
  SECTION("RMS") { CHECK(opsFor(g("Mul", {x, inverseRoot(g.mean(g("Square", {x})))})) == "_LayerNorm"); }
  SECTION("softmax") {
    const Value powers = g("Exp", {g("Sub", {x, g("Max", {x, g.lastAxis})})});
    CHECK(opsFor(g("RealDiv", {powers, g("Sum", {powers, g.lastAxis})})) == "Softmax");
  }
}

TEST_CASE("element-wise groups become one node with all the results that are read", "[passes]") {
  Builder g;
  const Value state = g("AddV2", {g("Sigmoid", {g.x}), g("Tanh", {g.x})});
  g.after(fuseElementwise, {g("Mul", {g("Exp", {state}), g.x}), state});
  CHECK(print(g.graph) == "%0 = _Parameter()\n%1 = _FusedElementwise(%0)\nreturn %1:1, %1\n");
}

TEST_CASE("a group ends where another op reads it", "[passes]") {
  Builder g;
  const Value before = g("Exp", {g("Neg", {g.x})});
  const Value after = g("Abs", {g("Sub", {before, g.mean(before)})});
  CHECK(g.after(fuseElementwise, {after}) == "_FusedElementwise Mean _FusedElementwise");
}

TEST_CASE("a long chain becomes several groups", "[passes]") {
  Builder g;
  Value value = g.x;
  for (int i = 0; i < 49; ++i) value = g("Sin", {value});
  CHECK(g.after(fuseElementwise, {value}) == "_FusedElementwise _FusedElementwise Sin");
}

}  // namespace
}  // namespace sigrun::passes
