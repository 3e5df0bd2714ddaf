// Patterns over the nodes that lead to a value:
//
//   Value x;
//   if (op("Mul", {any(x), op("Sigmoid", {any(x)})}).matches(node.output(), rewriter)) ...
#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "passes/rewriter.h"

namespace sigrun::passes {

class Pattern {
 public:
  // Out of line, or each of the many temporaries in a pattern would add them to the download.
  Pattern(const Pattern& other);
  Pattern& operator=(const Pattern& other);
  ~Pattern();

  /// Fills the captures. After a failure they hold nothing of use.
  bool matches(Value value, const Rewriter& rewriter) const;

  /// Also captures the value that this pattern matches.
  Pattern as(Value& capture) &&;
  /// Allows other readers of the value. Without this, an inner node matches only if the pattern holds all its reads,
  /// so that fusing computes nothing twice.
  Pattern shared() &&;
  /// For an op pattern: matches only a node that passes this test too.
  Pattern where(bool (*test)(const Node&)) &&;

 private:
  enum class Kind { kAny, kConstant, kScalar, kOp, kEither };
  class Matcher;

  explicit Pattern(Kind kind) : kind_(kind) {}

  friend Pattern any();
  friend Pattern constant(Value& capture);
  friend Pattern scalar(float value);
  friend Pattern op(std::string_view names, std::initializer_list<Pattern> inputs);
  friend Pattern either(std::initializer_list<Pattern> alternatives);

  Kind kind_;
  std::string_view names_;
  float scalar_ = 0;
  /// Shared, so that a large pattern is cheap to use as a part of others.
  std::shared_ptr<const std::vector<Pattern>> children_;
  Value* capture_ = nullptr;
  bool (*test_)(const Node&) = nullptr;
  bool isShared_ = false;
};

Pattern any();
/// Any value. Where the same capture stands twice in a pattern, both places must have the same value.
Pattern any(Value& capture);
Pattern constant(Value& capture);
/// A float constant of rank 0 that equals `value` to 5 digits.
Pattern scalar(float value);
/// The first output of a node with one of these ops, as "Sub|Mul", and these inputs. The inputs of a commutative op
/// match in either order. Add and AddV2 have both become AddV2 by the time patterns run.
Pattern op(std::string_view names, std::initializer_list<Pattern> inputs);
Pattern either(std::initializer_list<Pattern> alternatives);

}  // namespace sigrun::passes
