#pragma once

namespace sigrun {

/// Milliseconds on a clock that never goes back.
double nowMs();

}  // namespace sigrun
