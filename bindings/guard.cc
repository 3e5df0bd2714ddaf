#include "guard.h"

#include <emscripten/val.h>

#include <new>
#include <stdexcept>

#include "core/error.h"

namespace sigrun::bindings {
namespace {

/// Allocates nothing, since the heap may be full.
void report(ErrorCode code, const char* message) {
  using emscripten::val;
  val::module_property("onError")(val(errorCodeName(code)), val::u8string(message));
}

}  // namespace

void reportCurrentException() {
  try {
    throw;
  } catch (const Error& error) {
    report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    report(ErrorCode::kLimit, "out of memory: WebAssembly has at most 4 GB for all open models");
  } catch (const std::length_error&) {
    report(ErrorCode::kLimit, "a list or a string is too long for WebAssembly's 32-bit memory");
  } catch (const std::exception& error) {
    report(ErrorCode::kExecution, error.what());
  }
}

}  // namespace sigrun::bindings
