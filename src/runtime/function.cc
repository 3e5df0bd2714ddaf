#include "runtime/function.h"

#include <algorithm>

#include "core/clock.h"
#include "graph/verifier.h"
#include "kernels/parallel.h"
#include "kernels/peak.h"
#include "passes/passes.h"
#include "passes/pipeline.h"
#include "runtime/missing_ops.h"
#include "runtime/program.h"

namespace sigrun {

struct Function::Compiled {
  Graph graph;
  /// The graph holds their values as constants.
  std::vector<std::shared_ptr<ops::Variable>> frozenVariables;
  std::unique_ptr<Program> program;
};

Function::Function(Session& session, Signature signature) : session_(session), signature_(std::move(signature)) {
  const SessionScope scope(session_);
  compile();
}

Function::~Function() = default;

MemoryAccount& Function::memory() const { return *session_.memory; }

void Function::compile() {
  auto compiled = std::make_unique<Compiled>(session_.source->extract(signature_));
  Graph& graph = compiled->graph;
  verify(graph);
  passes::simplify(graph, session_.state);
  compiled->frozenVariables = passes::freezeVariables(graph);
  if (!compiled->frozenVariables.empty()) passes::simplify(graph, session_.state);

  const std::set<std::string> missing = missingOps(graph, session_);
  requireSupported(missing.empty(), "signature \"", signature_.key,
                   "\" needs ops that sigrun does not have: ", std::vector(missing.begin(), missing.end()),
                   ". Call a signature without them, or export the model without them.");
  passes::fuse(graph);
  compiled->program = std::make_unique<Program>(graph, session_);
  compiled_ = std::move(compiled);
}

void Function::checkInputs(const std::vector<Tensor>& inputs) const {
  if (inputs.size() != signature_.inputs.size()) {
    fail(ErrorCode::kInvalidArgument, "expected ", signature_.inputs.size(), " inputs, got ", inputs.size());
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorInfo& wanted = signature_.inputs[index];
    const Tensor& given = inputs[index];
    if (wanted.dtype != DataType::kInvalid && computedType(wanted.dtype) != given.dtype()) {
      fail(ErrorCode::kInvalidArgument, "input \"", wanted.key, "\" must be ", computedType(wanted.dtype), ", not ",
           given.dtype());
    }
    if (!wanted.shape.admits(given.shape())) {
      fail(ErrorCode::kInvalidArgument, "input \"", wanted.key, "\" must have shape ", wanted.shape, ", not ",
           given.shape());
    }
  }
}

std::vector<Tensor> Function::call(std::vector<Tensor> inputs, double timeoutMs) {
  checkInputs(inputs);
  const SessionScope scope(session_);
  const kernels::ThreadScope threads(session_.threads);
  const TimeoutScope timeout(timeoutMs);
  // Another function has written a variable that this one took for a constant.
  if (!std::ranges::all_of(compiled_->frozenVariables, &ops::Variable::isFrozen)) compile();
  compiled_->program->run(inputs, inputs);
  return inputs;
}

Profile Function::profile(std::vector<Tensor> inputs) {
  Profiler profiler;
  MemoryAccount& memory = *session_.memory;
  memory.peak = memory.used;
  const double startMs = nowMs();
  session_.profiler = &profiler;
  try {
    call(std::move(inputs));
  } catch (...) {
    session_.profiler = nullptr;
    throw;
  }
  session_.profiler = nullptr;
  const double milliseconds = nowMs() - startMs;
  return {.steps = profiler.takeSteps(),
          .milliseconds = milliseconds,
          .arenaBytes = compiled_->program->arenaBytes(),
          .modelBytes = memory.used,
          .peakBytes = memory.peak,
          .peakMultiplyAddsPerSecond = kernels::peakMultiplyAddsPerSecond()};
}

}  // namespace sigrun
