#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor.h"

namespace sigrun::ops {

/// Stores the number that `text` spells, with any white space around it, in an element of `numbers`. Returns false if
/// it spells none, or an integer that the dtype cannot hold.
bool parseNumber(std::string_view text, Tensor& numbers, int64_t index);

}  // namespace sigrun::ops
