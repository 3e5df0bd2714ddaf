#include "runtime/model.h"

#include <algorithm>

#include "graph/verifier.h"
#include "kernels/parallel.h"
#include "passes/pipeline.h"
#include "passes/traversal.h"
#include "runtime/missing_ops.h"
#include "runtime/program.h"

namespace sigrun {
namespace {

void runInitializer(Graph graph, Session& session) {
  verify(graph);
  passes::simplify(graph, session.state);
  dropUnrunnableNodes(graph, session);
  std::vector<Tensor> none;
  Program(graph, session).run(none, none);
}

}  // namespace

Model::Model(Importer& importer, const ModelOptions& options) : session_(std::make_unique<Session>()) {
  session_->memory = options.memory;
  session_->timeoutMs = options.timeoutMs;
  session_->threads = kernels::startThreads(options.threads);
  const SessionScope scope(*session_);
  session_->source = importer.finish();
  signatures_ = session_->source->signatures();
  for (ModelFile& asset : session_->source->takeAssets())
    session_->state.addAsset(std::move(asset.path), std::move(asset.contents));
  for (Graph& initializer : session_->source->takeInitializers()) runInitializer(std::move(initializer), *session_);
}

Model::~Model() = default;

const ModelSource& Model::source() const { return *session_->source; }
int Model::threads() const { return session_->threads; }
const MemoryAccount& Model::memory() const { return *session_->memory; }

const Signature& Model::signatureOf(const std::string& key) const {
  const auto found = std::ranges::find(signatures_, key, &Signature::key);
  if (found != signatures_.end()) return *found;
  std::vector<std::string> keys;
  keys.reserve(signatures_.size());
  for (const Signature& signature : signatures_) keys.push_back(concat("\"", signature.key, "\""));
  fail(ErrorCode::kNotFound, "the model has no signature \"", key, "\". Pass one of ", keys,
       " to model.function(), or build one with Signature.builder().");
}

std::string Model::defaultKey() const { return signatures_.size() == 1 ? signatures_[0].key : Signature::kDefaultKey; }

std::unique_ptr<Function> Model::function(const std::string& key) {
  return std::make_unique<Function>(*session_, signatureOf(key));
}

std::unique_ptr<Function> Model::function(const Signature& built) {
  return std::make_unique<Function>(*session_, session_->source->describe(built));
}

OpInventory Model::inventory(const std::string& key) {
  const SessionScope scope(*session_);
  Graph graph = session_->source->extract(signatureOf(key));
  verify(graph);
  OpInventory inventory;
  passes::forEachNode(graph, [&](const Node& node) {
    if (node.op != structural::kParameter) ++inventory.counts[node.op];
  });
  passes::simplify(graph, session_->state);
  const std::set<std::string> missing = missingOps(graph, *session_);
  inventory.missing.assign(missing.begin(), missing.end());
  return inventory;
}

}  // namespace sigrun
