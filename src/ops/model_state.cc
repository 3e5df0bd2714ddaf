#include "ops/model_state.h"

#include <unordered_map>

namespace sigrun {

struct ModelState::Tables {
  std::unordered_map<std::string, Handle> resources;
  std::unordered_map<std::string, std::string> assets;
};

ModelState::ModelState() : tables_(std::make_unique<Tables>()) {}
ModelState::~ModelState() = default;

Handle ModelState::resource(const Node& node, FunctionRef<Handle()> create) {
  const std::string_view container = node.attrs.text("container", "");
  const std::string_view sharedName = node.attrs.text("shared_name", "");
  // As in TensorFlow, resources of different kinds may have the same name.
  Handle& handle = tables_->resources[concat(node.op, " ", container.size(), " ", container,
                                             sharedName.empty() ? std::string_view(node.name) : sharedName)];
  if (!handle) handle = create();
  return handle;
}

void ModelState::addAsset(std::string path, std::string contents) {
  tables_->assets[std::move(path)] = std::move(contents);
}

const std::string& ModelState::asset(const std::string& path) const {
  const auto found = tables_->assets.find(path);
  if (found == tables_->assets.end()) {
    fail(ErrorCode::kNotFound, "\"", path, "\" is not one of the model's assets, and no other file can be read");
  }
  return found->second;
}

}  // namespace sigrun
