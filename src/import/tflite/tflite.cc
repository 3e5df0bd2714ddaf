#include "import/tflite/tflite.h"

#include <unordered_map>

#include "core/error.h"
#include "import/files.h"
#include "import/tflite/graph_converter.h"
#include "import/tflite/reader.h"

namespace sigrun::tflite {
namespace {

/// The signature of a file that has none: the inputs and outputs of its first subgraph.
SignatureSpec defaultSignature(SubgraphSpec& subgraph) {
  const auto entriesOf = [&](const std::vector<int32_t>& tensors, const char* prefix) {
    std::vector<SignatureSpec::Entry> entries;
    std::unordered_map<std::string, int64_t> uses;
    for (const int32_t index : tensors) {
      std::string& name = subgraph.tensors[index].name;
      if (name.empty()) name = concat(prefix, entries.size());
      entries.push_back({uses[name]++ == 0 ? name : concat(name, "_", entries.size()), index});
    }
    return entries;
  };
  return {Signature::kDefaultKey, 0, entriesOf(subgraph.inputs, "input_"), entriesOf(subgraph.outputs, "output_")};
}

void describeTensor(const TensorSpec& tensor, TensorInfo& info) {
  info.dtype = tensor.dtype();
  info.shape = tensor.declaredShape;
  if (!tensor.isQuantizedPerTensor()) return;
  info.quantization = {tensor.quantization.scales[0], static_cast<int32_t>(tensor.quantization.zeroPoints[0])};
}

class TfliteModel : public ModelSource {
 public:
  TfliteModel(ModelSpec model, std::string archive) : model_(std::move(model)), archive_(std::move(archive)) {
    if (model_.signatures.empty()) model_.signatures.push_back(defaultSignature(model_.subgraphs[0]));
    std::vector<bool> isNamed(model_.subgraphs.size());
    for (const SignatureSpec& signature : model_.signatures) {
      if (!isNamed[signature.subgraph]) nameTensors(signature.subgraph);
      isNamed[signature.subgraph] = true;
    }
  }

  const char* format() const override { return "tflite"; }

  std::vector<Signature> signatures() const override {
    std::vector<Signature> signatures;
    for (const SignatureSpec& spec : model_.signatures) {
      const auto infosOf = [&](const std::vector<SignatureSpec::Entry>& entries) {
        std::vector<TensorInfo> infos;
        infos.reserve(entries.size());
        for (const auto& [key, tensor] : entries) {
          infos.push_back({key, model_.subgraphs[spec.subgraph].tensors[tensor].name});
        }
        return infos;
      };
      signatures.push_back(
          describe({.key = spec.key, .inputs = infosOf(spec.inputs), .outputs = infosOf(spec.outputs)}));
    }
    return signatures;
  }

  Signature describe(Signature signature) const override {
    for (std::vector<TensorInfo>* infos : {&signature.inputs, &signature.outputs}) {
      for (TensorInfo& info : *infos) {
        const Place place = find(info.name);
        describeTensor(model_.subgraphs[place.subgraph].tensors[place.tensor], info);
      }
    }
    return signature;
  }

  Graph extract(const Signature& signature) const override {
    std::optional<int> subgraph;
    const auto tensorsOf = [&](const std::vector<TensorInfo>& infos) {
      std::vector<int32_t> tensors;
      for (const TensorInfo& info : infos) {
        const Place place = find(info.name);
        if (subgraph.value_or(place.subgraph) != place.subgraph) {
          fail(ErrorCode::kInvalidArgument, "\"", info.name, "\" is in another subgraph than the other tensors");
        }
        subgraph = place.subgraph;
        tensors.push_back(place.tensor);
      }
      return tensors;
    };
    const std::vector<int32_t> inputs = tensorsOf(signature.inputs);
    const std::vector<int32_t> outputs = tensorsOf(signature.outputs);
    return convertSubgraph(model_, subgraph ? *subgraph : subgraphOfKey(signature.key), inputs, outputs);
  }

  std::vector<Graph> takeInitializers() override { return convertInitializers(model_); }
  std::string attachedArchive() const override { return archive_; }

 private:
  struct Place {
    int subgraph;
    int32_t tensor;
  };

  /// Files leave names out and repeat them. Such a tensor gets its place added to its name.
  void nameTensors(int subgraph) {
    SubgraphSpec& spec = model_.subgraphs[subgraph];
    for (int32_t index = 0; index < spec.tensors.size(); ++index) {
      std::string& name = spec.tensors[index].name;
      while (name.empty() || !places_.try_emplace(name, Place{subgraph, index}).second) {
        name += concat("#", subgraph, ".", index);
      }
    }
  }

  Place find(const std::string& name) const {
    auto found = places_.find(name);
    if (found == places_.end() && name.ends_with(":0")) found = places_.find(name.substr(0, name.size() - 2));
    if (found != places_.end()) return found->second;

    constexpr size_t kMostListed = 20;
    const SubgraphSpec& subgraph = model_.subgraphs[model_.signatures[0].subgraph];
    std::vector<std::string> names;
    for (auto op = subgraph.operators.rbegin(); op != subgraph.operators.rend() && names.size() < kMostListed; ++op) {
      if (!op->outputs.empty()) names.push_back(subgraph.tensors[op->outputs[0]].name);
    }
    fail(ErrorCode::kNotFound, "the model has no tensor \"", name, "\". The last that it computes are ", names);
  }

  /// For a signature that has neither inputs nor outputs.
  int subgraphOfKey(const std::string& key) const {
    for (const SignatureSpec& signature : model_.signatures) {
      if (signature.key == key) return signature.subgraph;
    }
    return 0;
  }

  ModelSpec model_;
  std::string archive_;
  std::unordered_map<std::string, Place> places_;
};

class TfliteImporter : public Importer {
 public:
  TfliteImporter(const FileSet& files, std::string entry) : files_(files), entry_(std::move(entry)) {}

  std::vector<std::string> nextFiles() override { return {}; }

  std::unique_ptr<ModelSource> finish() override {
    ModelSpec model;
    blaming(entry_, [&] { model = readModel(files_, entry_); });
    return std::make_unique<TfliteModel>(std::move(model), readAttachedArchive(files_, entry_));
  }

 private:
  const FileSet& files_;
  std::string entry_;
};

}  // namespace

bool isTflite(std::string_view head) { return head.size() >= 8 && head.substr(4, 4) == "TFL3"; }

std::unique_ptr<Importer> open(const FileSet& files, const std::string& entry) {
  return std::make_unique<TfliteImporter>(files, entry);
}

}  // namespace sigrun::tflite
