// The core's descriptions as plain JavaScript objects. web/engine/bindings.ts has their types.
#pragma once

#include <emscripten/val.h>

#include <string>
#include <vector>

#include "core/signature.h"
#include "runtime/model.h"
#include "runtime/profile.h"

namespace sigrun::bindings {

using emscripten::val;

val toValue(const std::string& text);
val toValue(int64_t number);
val toValue(const TensorInfo& info);
val toValue(const Signature& signature);
val toValue(const OpInventory& inventory);
val toValue(const StepProfile& step);
val toValue(const Profile& profile);

template <typename T>
val toValue(const std::vector<T>& items) {
  val array = val::array();
  for (const T& item : items) array.call<void>("push", toValue(item));
  return array;
}

}  // namespace sigrun::bindings
