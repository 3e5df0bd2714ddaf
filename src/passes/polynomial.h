// Reading a few arithmetic nodes as a polynomial, so that a pass need not list each order and grouping of them.
#pragma once

#include <array>
#include <optional>

#include "graph/graph.h"
#include "passes/rewriter.h"

namespace sigrun::passes {

/// Of one value, with scalar coefficients.
struct Polynomial {
  static constexpr int kTerms = 4;
  /// From the constant term up.
  using Coefficients = std::array<float, kTerms>;

  /// Has no node if the polynomial is a constant.
  Value variable;
  Coefficients coefficients{};

  /// Whether the coefficients are these, to five digits.
  bool is(const Coefficients& expected) const;
  bool isLinear() const {
    return variable.node != nullptr && coefficients[1] != 0 && coefficients[2] == 0 && coefficients[3] == 0;
  }
};

/// Whether they agree to five digits, as exporters' roundings of one number do.
bool isNear(float value, float expected);

/// The number in a float constant of rank 0.
std::optional<float> scalarIn(Value value);

/// `value` in terms of the earliest value that it can be traced to through nodes with no other reader. At the least,
/// that is `value` itself.
Polynomial polynomialOf(Value value, const Rewriter& rewriter);
/// The same for the first output of `node`, however many readers that has.
Polynomial polynomialOf(Node& node, const Rewriter& rewriter);

}  // namespace sigrun::passes
