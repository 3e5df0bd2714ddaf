#pragma once

#include <string>

#include "core/error.h"

namespace sigrun::testing {

/// What `action` throws, as "code: message", or "no error".
template <typename Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return concat(errorCodeName(error.code()), ": ", error.message());
  }
  return "no error";
}

}  // namespace sigrun::testing
