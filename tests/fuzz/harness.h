#pragma once

#include <string_view>

namespace sigrun::testing {

/// Loads the model of a trial (see trials.mjs), and calls it. Gives what was wrong although nothing trapped, or
/// nullptr.
const char* runTrial(std::string_view trial);

}  // namespace sigrun::testing
