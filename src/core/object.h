#pragma once

#include <memory>

namespace sigrun {

/// What an element of a resource or variant tensor refers to: a variable, a table, a list.
class Object {
 public:
  virtual ~Object() = default;
};

using Handle = std::shared_ptr<Object>;

}  // namespace sigrun
