// The one exception type of the core. It reaches JavaScript as a SigrunError with the same code.
#pragma once

#include <exception>
#include <string>
#include <utility>

#include "core/text.h"

namespace sigrun {

enum class ErrorCode {
  kNotFound,
  kInvalidModel,
  kUnsupportedFormat,
  kUnsupportedOp,
  kInvalidArgument,
  kExecution,
  kLimit
};

/// The code as the JavaScript API spells it, such as "not-found".
const char* errorCodeName(ErrorCode code);

class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  ErrorCode code() const { return code_; }
  const std::string& message() const { return message_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// Says where the error happened, as "place: message".
  void addPlace(const std::string& place) { message_ = place + ": " + message_; }

 private:
  ErrorCode code_;
  std::string message_;
};

[[noreturn]] void throwError(ErrorCode code, std::initializer_list<TextPart> message);

template <typename... Passed>
[[noreturn, gnu::noinline]] void throwPassed(ErrorCode code, Passed... message) {
  throwError(code, {message...});
}

template <typename... Parts>
[[noreturn, gnu::always_inline]] inline void fail(ErrorCode code, const Parts&... message) {
  throwPassed<PassedPart<Parts>...>(code, message...);
}

/// For data that TensorFlow would refuse too. The runtime adds the node's name and op to the message.
template <typename... Parts>
[[gnu::always_inline]] inline void require(bool condition, const Parts&... message) {
  if (!condition) fail(ErrorCode::kExecution, message...);
}

/// For a file that contradicts its format or itself.
template <typename... Parts>
[[gnu::always_inline]] inline void requireValidModel(bool condition, const Parts&... message) {
  if (!condition) fail(ErrorCode::kInvalidModel, message...);
}

/// For an attribute value or dtype that TensorFlow allows and we do not implement.
template <typename... Parts>
[[gnu::always_inline]] inline void requireSupported(bool condition, const Parts&... message) {
  if (!condition) fail(ErrorCode::kUnsupportedOp, message...);
}

}  // namespace sigrun
