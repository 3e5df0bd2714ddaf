#include "passes/pattern.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sigrun::passes {
namespace {

bool isListed(std::string_view name, std::string_view names) {
  while (true) {
    const size_t bar = names.find('|');
    if (names.substr(0, bar) == name) return true;
    if (bar == std::string_view::npos) return false;
    names.remove_prefix(bar + 1);
  }
}

bool isScalarNear(Value value, float expected) {
  const ConstantPtr held = constantOf(value);
  return held && held->type() == TensorType(DataType::kFloat, Shape()) &&
         std::abs(held->tensor().item<float>() - expected) <= 1e-5F * std::abs(expected);
}

}  // namespace

/// A depth-first search. Each step is given the rest of the match, so that a later failure can undo an earlier choice.
class Pattern::Matcher {
 public:
  using Rest = FunctionRef<bool()>;

  explicit Matcher(const Rewriter& rewriter) : rewriter_(rewriter) {}

  bool matchWhole(const Pattern& pattern, Value root) {
    return match(pattern, root, [&] {
      return std::ranges::all_of(exclusive_, [&](Value value) { return value == root || isReadOnlyInside(value); });
    });
  }

 private:
  bool match(const Pattern& pattern, Value value, Rest rest) {
    Value* capture = pattern.capture_;
    if (capture == nullptr) return matchKind(pattern, value, rest);
    if (std::ranges::find(captured_, capture) != captured_.end())
      return *capture == value && matchKind(pattern, value, rest);
    *capture = value;
    captured_.push_back(capture);
    if (matchKind(pattern, value, rest)) return true;
    captured_.pop_back();
    return false;
  }

  bool matchKind(const Pattern& pattern, Value value, Rest rest) {
    switch (pattern.kind_) {
      case Kind::kAny: return rest();
      case Kind::kConstant: return value.node->op == structural::kConstant && rest();
      case Kind::kScalar: return isScalarNear(value, pattern.scalar_) && rest();
      case Kind::kOp: return matchOp(pattern, value, rest);
      case Kind::kEither: break;
    }
    return std::ranges::any_of(*pattern.children_, [&](const Pattern& option) { return match(option, value, rest); });
  }

  bool matchOp(const Pattern& pattern, Value value, Rest rest) {
    const Node& node = *value.node;
    if (value.index != 0 || node.inputs.size() != pattern.children_->size() || !isListed(node.op, pattern.names_))
      return false;
    if (pattern.test_ != nullptr && !pattern.test_(node)) return false;
    nodes_.push_back(&node);
    if (!pattern.isShared_) exclusive_.push_back(value);
    const bool commutes = node.inputs.size() == 2 && isListed(node.op, "AddV2|Mul|Maximum|Minimum|SquaredDifference");
    if (matchInputs(pattern, node, 0, false, rest) || (commutes && matchInputs(pattern, node, 0, true, rest)))
      return true;
    nodes_.pop_back();
    if (!pattern.isShared_) exclusive_.pop_back();
    return false;
  }

  bool matchInputs(const Pattern& pattern, const Node& node, size_t index, bool isSwapped, Rest rest) {
    if (index == node.inputs.size()) return rest();
    return match((*pattern.children_)[index], node.inputs[isSwapped ? 1 - index : index],
                 [&] { return matchInputs(pattern, node, index + 1, isSwapped, rest); });
  }

  bool isReadOnlyInside(Value value) const {
    int reads = 0;
    for (auto node = nodes_.begin(); node != nodes_.end(); ++node) {
      const bool isRepeat = std::find(nodes_.begin(), node, *node) != node;
      if (!isRepeat) reads += static_cast<int>(std::ranges::count((*node)->inputs, value));
    }
    return reads == rewriter_.useCount(value);
  }

  const Rewriter& rewriter_;
  std::vector<Value*> captured_;
  std::vector<const Node*> nodes_;
  std::vector<Value> exclusive_;
};

Pattern::Pattern(const Pattern& other) = default;
Pattern& Pattern::operator=(const Pattern& other) = default;
Pattern::~Pattern() = default;

bool Pattern::matches(Value value, const Rewriter& rewriter) const {
  return Matcher(rewriter).matchWhole(*this, value);
}

Pattern Pattern::as(Value& capture) && {
  capture_ = &capture;
  return *this;
}

Pattern Pattern::shared() && {
  isShared_ = true;
  return *this;
}

Pattern Pattern::where(bool (*test)(const Node&)) && {
  test_ = test;
  return *this;
}

Pattern any() { return Pattern(Pattern::Kind::kAny); }

Pattern any(Value& capture) { return any().as(capture); }

Pattern constant(Value& capture) { return Pattern(Pattern::Kind::kConstant).as(capture); }

Pattern scalar(float value) {
  Pattern pattern(Pattern::Kind::kScalar);
  pattern.scalar_ = value;
  return pattern;
}

Pattern op(std::string_view names, std::initializer_list<Pattern> inputs) {
  Pattern pattern(Pattern::Kind::kOp);
  pattern.names_ = names;
  pattern.children_ = std::make_shared<std::vector<Pattern>>(inputs);
  return pattern;
}

Pattern either(std::initializer_list<Pattern> alternatives) {
  Pattern pattern(Pattern::Kind::kEither);
  pattern.children_ = std::make_shared<std::vector<Pattern>>(alternatives);
  return pattern;
}

}  // namespace sigrun::passes
