// Running a plan. planner.cc makes it.
#include "runtime/plan.h"

#include <new>
#include <stdexcept>

namespace sigrun {
namespace {

void releaseAll(const std::vector<Tensor*>& tensors) {
  for (Tensor* tensor : tensors) tensor->releaseElements();
}

void runProfiled(Step& step, Profiler& profiler) {
  const Profiler::Start start = profiler.start();
  step.run();
  profiler.finish(start, *step.instance->node, step.outputs.empty() ? TensorType() : step.outputs[0].type(),
                  step.multiplyAdds);
}

/// Throws the exception being handled as an Error that names `node`.
[[noreturn]] void rethrowAt(const Node& node) {
  try {
    throw;
  } catch (Error& error) {
    error.addPlace(concat(node));
    throw;
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kLimit, node, ": out of memory");
  } catch (const std::length_error&) {
    fail(ErrorCode::kLimit, node, ": out of memory");
  } catch (const std::exception& error) {
    fail(ErrorCode::kExecution, node, ": ", error.what());
  }
}

}  // namespace

void Plan::run(Session& session, std::byte* arena, std::vector<Tensor>& arguments, std::vector<Tensor>& into) {
  if (arena != boundArena) {
    for (const auto& [tensor, offset] : placements) *tensor = Tensor::borrowing(*tensor, arena + offset);
    boundArena = arena;
  }
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index] != nullptr) *parameters[index] = std::move(arguments[index]);
    arguments[index].releaseElements();
  }

  size_t position = 0;
  try {
    for (; position < schedule.size(); ++position) {
      Step& step = *schedule[position];
      checkTimeout();
      if (session.profiler != nullptr) {
        runProfiled(step, *session.profiler);
      } else {
        step.run();
      }
      releaseAll(step.releases);
    }
  } catch (...) {
    releaseAll(heapTensors);
    rethrowAt(*schedule[position]->instance->node);
  }

  into.resize(results.size());
  for (size_t index = 0; index < results.size(); ++index) into[index] = *results[index];
  releaseAll(finalReleases);
}

}  // namespace sigrun
