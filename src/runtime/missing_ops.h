// Finding the ops that a graph needs and we lack.
#pragma once

#include <set>
#include <string>

#include "runtime/session.h"

namespace sigrun {

/// Those of a simplified graph. If it has any, or uses a resource that could not be prepared, the initialisers' too.
std::set<std::string> missingOps(const Graph& graph, const Session& session);

/// Takes out of a simplified initialiser what cannot run, and notes in `session` what that leaves unprepared.
void dropUnrunnableNodes(Graph& initializer, Session& session);

}  // namespace sigrun
