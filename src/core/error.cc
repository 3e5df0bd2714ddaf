#include "core/error.h"

namespace sigrun {

const char* errorCodeName(ErrorCode code) {
  switch (code) {
    case ErrorCode::kNotFound: return "not-found";
    case ErrorCode::kInvalidModel: return "invalid-model";
    case ErrorCode::kUnsupportedFormat: return "unsupported-format";
    case ErrorCode::kUnsupportedOp: return "unsupported-op";
    case ErrorCode::kInvalidArgument: return "invalid-argument";
    case ErrorCode::kLimit: return "limit";
    case ErrorCode::kExecution: break;
  }
  return "execution";
}

void throwError(ErrorCode code, std::initializer_list<TextPart> message) { throw Error(code, joinParts(message)); }

}  // namespace sigrun
