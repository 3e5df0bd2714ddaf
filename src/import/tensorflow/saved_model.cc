// Works out which of a SavedModel's files and variables its signatures need, and loads those.
#include "import/tensorflow/saved_model.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "core/error.h"
#include "import/files.h"
#include "import/tensorflow/extract.h"
#include "import/tensorflow/graph_model.h"
#include "import/tensorflow/meta_graph.h"
#include "import/tensorflow/restorer.h"

namespace sigrun::tensorflow {
namespace {

bool isVariable(const SourceNode& node) { return node.op == "VarHandleOp" || node.op.starts_with("Variable"); }

/// Nodes with equal names here stand for the same variable.
std::string variableName(const std::string& nodeName, const Attributes& attrs) {
  const std::string_view sharedName = attrs.text("shared_name", "");
  return std::string(sharedName.empty() ? nodeName : sharedName);
}

/// The variables that only a TF1 optimiser keeps: Apply* ops take them after the one that they train.
std::unordered_set<const SourceNode*> findOptimizerSlots(const SourceGraph& graph) {
  std::unordered_set<const SourceNode*> slots;
  for (const SourceNode& node : graph.top.nodes()) {
    if (node.op.find("Apply") == std::string::npos) continue;
    for (size_t index = 1; index < node.inputs.size(); ++index) slots.insert(graph.top.find(node.inputs[index]));
  }
  return slots;
}

class SavedModelImporter : public Importer {
 public:
  SavedModelImporter(const FileSet& files, std::string entry, const ImportOptions& options)
      : files_(files), entry_(std::move(entry)), checkpointPrefix_(pathBeside(entry_, "variables/variables")) {
    blaming(entry_, [&] {
      meta_ = parseSavedModel(FileBytes(files_, entry_).view(), options);
      completeSignatures();
      findWhatIsReached();
      bindAssets();
      planRestoring();
    });
  }

  std::vector<std::string> nextFiles() override {
    const std::string index = Checkpoint::indexPath(checkpointPrefix_);
    const int round = round_++;
    if (round == 0) {
      std::vector<std::string> paths;
      if (restorer_) paths.push_back(index);
      for (const ModelFile& asset : assets_) paths.push_back(pathBeside(entry_, asset.path));
      return paths;
    }
    if (round > 1 || !restorer_ || (!files_.size(index) && !needsCheckpoint_)) return {};
    checkpoint_.emplace(files_, checkpointPrefix_);
    return restorer_->neededShards(*checkpoint_);
  }

  std::unique_ptr<ModelSource> finish() override {
    for (ModelFile& asset : assets_) {
      const std::string path = pathBeside(entry_, asset.path);
      rejectStandIn(files_, path);
      asset.contents = FileBytes(files_, path).view();
    }
    std::vector<Graph> initializers;
    if (checkpoint_) initializers.push_back(restorer_->load(*checkpoint_));
    blaming(entry_, [&] { initializers.push_back(extractGraph(meta_.graph, {}, initOps())); });
    return std::make_unique<GraphModel>(GraphModel::Parts{"saved-model", std::move(meta_.graph),
                                                          std::move(meta_.signatures), std::move(meta_.tagSets),
                                                          std::move(initializers), std::move(assets_)});
  }

 private:
  const SourceNode& nodeOf(const std::string& name) const { return *meta_.graph.resolve(meta_.graph.top, name).node; }

  std::vector<Endpoint> initOps() const {
    std::vector<Endpoint> targets;
    targets.reserve(meta_.initOps.size());
    for (const std::string& name : meta_.initOps) targets.push_back({&nodeOf(name), Endpoint::kControl});
    return targets;
  }

  void completeSignatures() {
    for (Signature& signature : meta_.signatures) completeSavedSignature(meta_.graph, signature);
    // The top level of a TF2 graph computes nothing but its signatures.
    if (!meta_.signatures.empty() || meta_.hasObjectGraph) return;
    std::vector<const SourceNode*> setUp;
    for (const auto* names : {&meta_.saverTensors, &meta_.initOps}) {
      for (const std::string& name : *names) setUp.push_back(&nodeOf(name));
    }
    meta_.signatures.push_back(defaultSignature(meta_.graph, setUp));
  }

  /// Functions get their variables and assets as arguments, so the top level tells all.
  void findWhatIsReached() {
    const SourceGraph& graph = meta_.graph;
    for (const SourceNode* node : reachedNodes(graph, graph.top, {}, initOps())) reached_.insert(node);
    std::vector<Endpoint> outputs;
    for (const Signature& signature : meta_.signatures) {
      for (const TensorInfo& output : signature.outputs) {
        if (const std::optional<Endpoint> tensor = graph.tryResolve(graph.top, output.name)) outputs.push_back(*tensor);
      }
    }
    for (const SourceNode* node : reachedNodes(graph, graph.top, {}, outputs)) {
      // Without a checkpoint, variables have what the init op gives them.
      if (reached_.insert(node).second && isVariable(*node)) needsCheckpoint_ = true;
    }
  }

  /// The nodes whose values are used. Init ops store every asset's path in a variable, which is no use unless it is
  /// read.
  std::unordered_set<const SourceNode*> findUsedValues() const {
    std::unordered_set<const SourceNode*> used;
    for (const bool takesAssignments : {false, true}) {
      for (const SourceNode* node : reached_) {
        const bool assigns = (node->op == "Assign" || node->op == "AssignVariableOp") && !node->inputs.empty();
        if (assigns != takesAssignments ||
            (assigns && !used.contains(&nodeOf(node->inputs[0])) && !used.contains(node)))
          continue;
        for (const std::string& input : node->inputs) {
          if (!input.starts_with('^')) used.insert(&nodeOf(input));
        }
      }
    }
    return used;
  }

  void bindAssets() {
    if (meta_.assets.empty()) return;
    const std::unordered_set<const SourceNode*> used = findUsedValues();
    std::unordered_set<std::string> paths;
    for (const MetaGraph::Asset& asset : meta_.assets) {
      SourceNode& node = *meta_.graph.top.find(nodeOf(asset.tensor).name);
      const std::string path = "assets/" + asset.filename;
      if (used.contains(&node) && paths.insert(path).second) assets_.push_back({path});
      node.becomeConstant(Tensor::scalar(path));
    }
  }

  void planRestoring() {
    if (meta_.restoreOp.empty()) return;
    const SourceGraph& graph = meta_.graph;
    const std::unordered_set<const SourceNode*> slots = findOptimizerSlots(graph);
    std::unordered_set<std::string> needed;
    for (const SourceNode& node : graph.top.nodes()) {
      // In TF1, a built signature can reach layers that no saved one does.
      const bool mayBeFetched = !meta_.hasObjectGraph && !slots.contains(&node);
      if (isVariable(node) && (mayBeFetched || reached_.contains(&node)))
        needed.insert(variableName(node.name, node.attrs()));
    }
    restorer_.emplace(extractInitializer(graph, nodeOf(meta_.restoreOp)),
                      [&](const Node& handle) { return needed.contains(variableName(handle.name, handle.attrs)); });
    if (restorer_->isEmpty()) restorer_.reset();
  }

  const FileSet& files_;
  std::string entry_;
  std::string checkpointPrefix_;
  MetaGraph meta_;
  /// The nodes that a signature or an init op needs.
  std::unordered_set<const SourceNode*> reached_;
  bool needsCheckpoint_ = false;
  std::vector<ModelFile> assets_;
  /// Absent if there is nothing to restore.
  std::optional<Restorer> restorer_;
  std::optional<Checkpoint> checkpoint_;
  int round_ = 0;
};

}  // namespace

std::unique_ptr<Importer> openSavedModel(const FileSet& files, const std::string& entry, const ImportOptions& options) {
  return std::make_unique<SavedModelImporter>(files, entry, options);
}

}  // namespace sigrun::tensorflow
