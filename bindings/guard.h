// An exception that left WebAssembly would reach JavaScript without its message, and leak its stack frames. So every
// bound function catches it, hands it to the module's `onError` and returns normally; web/engine then throws.
#pragma once

namespace sigrun::bindings {

/// Call it from a catch block.
void reportCurrentException();

template <auto Function>
struct Guard;

template <typename Result, typename... Args, Result (*Function)(Args...)>
struct Guard<Function> {
  static Result call(Args... args) {
    try {
      return Function(static_cast<Args&&>(args)...);
    } catch (...) {
      reportCurrentException();
      return Result();
    }
  }
};

template <typename Result, typename Class, typename... Args, Result (Class::*Method)(Args...)>
struct Guard<Method> {
  static Result invoke(Class& self, Args... args) { return (self.*Method)(static_cast<Args&&>(args)...); }
  static constexpr auto call = Guard<&invoke>::call;
};

/// What to give Embind in place of a function or a method.
template <auto Function>
constexpr auto kGuarded = Guard<Function>::call;

}  // namespace sigrun::bindings
