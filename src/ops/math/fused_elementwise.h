#pragma once

#include <string_view>
#include <vector>

#include "core/object.h"
#include "graph/attributes.h"
#include "ops/math/elementwise.h"

namespace sigrun::ops {

/// What a `_FusedElementwise` node computes. Values are numbered from its inputs on through the members' results.
struct FusedElementwise : Object {
  static constexpr const char* kOp = "_FusedElementwise";
  static constexpr std::string_view kAttribute = "_members";

  struct Member {
    const ElementwiseOp* op;
    /// Of the node that it was, for messages.
    std::string name;
    Attributes attrs;
    std::vector<int> arguments;
  };

  int inputCount = 0;
  std::vector<Member> members;
  std::vector<int> outputs;
};

}  // namespace sigrun::ops
