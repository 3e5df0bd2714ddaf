#pragma once

namespace sigrun {

/// Milliseconds on a clock that never goes back.
double nowMs();

/// Lets the host end a call early. Calls that have a timeout ask isCancelled() wherever they check that.
void setCancellationCheck(bool (*check)());
bool isCancelled();

}  // namespace sigrun
