#include "passes/polynomial.h"

#include <algorithm>
#include <cmath>

namespace sigrun::passes {
namespace {

/// More nodes deep than any spelling of an activation.
constexpr int kDeepest = 6;

Polynomial constantPolynomial(float value) { return {{}, {value}}; }

bool isConstant(const Polynomial& polynomial) { return polynomial.variable.node == nullptr; }

/// A polynomial that is 0, in the variable of both.
std::optional<Polynomial> zeroLike(const Polynomial& a, const Polynomial& b) {
  if (!isConstant(a) && !isConstant(b) && a.variable != b.variable) return std::nullopt;
  return Polynomial{isConstant(a) ? b.variable : a.variable};
}

std::optional<Polynomial> sum(const Polynomial& a, const Polynomial& b, float signOfB) {
  std::optional<Polynomial> result = zeroLike(a, b);
  for (int i = 0; result && i < Polynomial::kTerms; ++i) {
    result->coefficients[i] = a.coefficients[i] + signOfB * b.coefficients[i];
  }
  return result;
}

std::optional<Polynomial> product(const Polynomial& a, const Polynomial& b) {
  std::optional<Polynomial> result = zeroLike(a, b);
  for (int i = 0; result && i < Polynomial::kTerms; ++i) {
    for (int j = 0; j < Polynomial::kTerms; ++j) {
      const float term = a.coefficients[i] * b.coefficients[j];
      if (term == 0) continue;
      if (i + j >= Polynomial::kTerms) return std::nullopt;
      result->coefficients[i + j] += term;
    }
  }
  return result;
}

class Tracer {
 public:
  explicit Tracer(const Rewriter& rewriter) : rewriter_(rewriter) {}

  Polynomial ofValue(Value value, int depth) const {
    if (const std::optional<float> number = scalarIn(value)) return constantPolynomial(*number);
    const bool canEnter = depth < kDeepest && value.index == 0 && rewriter_.useCount(value) == 1;
    return canEnter ? ofNode(*value.node, depth) : itself(value);
  }

  Polynomial ofNode(Node& node, int depth) const { return ofArithmetic(node, depth).value_or(itself(node.output())); }

 private:
  static Polynomial itself(Value value) { return {value, {0, 1}}; }

  std::optional<Polynomial> ofArithmetic(const Node& node, int depth) const {
    const auto operand = [&](int index) { return ofValue(node.inputs[index], depth + 1); };
    if (node.inputs.size() == 1) {
      if (node.op == "Neg") return product(operand(0), constantPolynomial(-1));
      return node.op == "Square" ? power(operand(0), 2) : std::nullopt;
    }
    if (node.inputs.size() != 2) return std::nullopt;
    if (node.op == "AddV2" || node.op == "Sub") return sum(operand(0), operand(1), node.op == "Sub" ? -1 : 1);
    if (node.op == "Mul") return product(operand(0), operand(1));
    const std::optional<float> right = scalarIn(node.inputs[1]);
    if (right && (node.op == "RealDiv" || node.op == "Div")) return product(operand(0), constantPolynomial(1 / *right));
    return right && node.op == "Pow" ? power(operand(0), *right) : std::nullopt;
  }

  static std::optional<Polynomial> power(const Polynomial& base, float exponent) {
    const std::optional<Polynomial> square = product(base, base);
    if (square && exponent == 3) return product(*square, base);
    return exponent == 2 ? square : std::nullopt;
  }

  const Rewriter& rewriter_;
};

}  // namespace

bool Polynomial::is(const Coefficients& expected) const { return std::ranges::equal(coefficients, expected, isNear); }

bool isNear(float value, float expected) { return std::abs(value - expected) <= 1e-5F * std::abs(expected); }

std::optional<float> scalarIn(Value value) {
  const ConstantPtr held = constantOf(value);
  if (!held || held->type() != TensorType(DataType::kFloat, Shape())) return std::nullopt;
  return held->tensor().item<float>();
}

Polynomial polynomialOf(Value value, const Rewriter& rewriter) { return Tracer(rewriter).ofValue(value, 0); }

Polynomial polynomialOf(Node& node, const Rewriter& rewriter) { return Tracer(rewriter).ofNode(node, 0); }

}  // namespace sigrun::passes
