#include "core/clock.h"

#include <emscripten/emscripten.h>

namespace sigrun {

double nowMs() { return emscripten_get_now(); }

}  // namespace sigrun
