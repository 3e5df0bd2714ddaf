// Ops that exist to fail or to report.
#include <algorithm>

#include "ops/array/operands.h"
#include "ops/control/tables.h"

namespace sigrun::ops {
namespace {

void appendElement(std::string& text, const Tensor& element) {
  const DataType dtype = element.dtype();
  if (dtype == DataType::kString) {
    text += element.item<std::string>();
  } else if (isFloating(dtype)) {
    appendTo(text, convertedTo(DataType::kDouble, element).item<double>());
  } else if (isInteger(dtype) || dtype == DataType::kBool) {
    appendTo(text, convertedTo(DataType::kInt64, element).item<int64_t>());
  } else {
    appendTo(text, dtype);
  }
}

void assertTrue(RunContext& op) {
  constexpr size_t kLongestMessage = 4096;
  if (op.input(0).item<bool>()) return;
  const int64_t summarize = op.attrs().integer("summarize", 3);
  std::string message = "assertion failed:";
  for (int input = 1; input < op.inputCount() && message.size() < kLongestMessage; ++input) {
    const Tensor& data = op.input(input);
    const int64_t shown = summarize < 0 ? data.size() : std::min(summarize, data.size());
    message += " [";
    for (int64_t index = 0; index < shown && message.size() < kLongestMessage; ++index) {
      if (index > 0) message += ' ';
      appendElement(message, data.view(index, {}));
    }
    message += shown < data.size() ? "...]" : "]";
  }
  fail(ErrorCode::kExecution, message);
}

/// A model cannot write to the terminal or to a file.
void print(RunContext& /*op*/) {}

/// One that is fed is a parameter instead.
void unfedPlaceholder(RunContext& op) {
  fail(ErrorCode::kInvalidArgument, "the outputs depend on it, so the signature must have \"", op.node().name,
       ":0\" as an input");
}

}  // namespace

OpTable diagnosticOps() {
  static constexpr OpDefinition kTable[] = {
      {"Assert", assertTrue, Effect::kWrites},
      {"PrintV2", print},
      {"Placeholder", unfedPlaceholder, Effect::kReads},
  };
  return kTable;
}

}  // namespace sigrun::ops
