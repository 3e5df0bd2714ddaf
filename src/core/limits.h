// The limits past which input is refused with the code `limit`. docs/limits.md lists them for users.
#pragma once

#include <cstdint>

namespace sigrun::limits {

constexpr int kRank = 10;
/// Elements in a tensor, and in one dimension. It keeps every index within 32 bits.
constexpr int64_t kTensorElements = INT32_MAX;
constexpr int64_t kTensorBytes = INT32_MAX;
/// Nodes in one function after its calls are expanded, loop bodies and branches included.
constexpr int64_t kNodes = 2'000'000;
/// Calls, loops and branches inside each other.
constexpr int kNesting = 100;
/// Outputs of one node.
constexpr int kNodeOutputs = 1'000'000;

}  // namespace sigrun::limits
