#include "core/clock.h"

#include <emscripten/emscripten.h>

namespace sigrun {
namespace {

bool (*cancellationCheck)() = nullptr;

}  // namespace

double nowMs() { return emscripten_get_now(); }

void setCancellationCheck(bool (*check)()) { cancellationCheck = check; }

bool isCancelled() { return cancellationCheck != nullptr && cancellationCheck(); }

}  // namespace sigrun
