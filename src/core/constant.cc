#include "core/constant.h"

namespace sigrun {

Tensor Constant::tensor() const {
  if (!tensor_.hasElements() && !packedForms_.empty()) {
    Tensor plain(tensor_.type());
    packedForms_.front().second->unpackInto(plain);
    tensor_ = std::move(plain);
  }
  return tensor_;
}

std::shared_ptr<const PackedTensor> Constant::findPacked(const std::string& layout) const {
  for (const auto& [name, packed] : packedForms_) {
    if (name == layout) return packed;
  }
  return nullptr;
}

void Constant::addPacked(std::string layout, std::shared_ptr<const PackedTensor> packed) const {
  packedForms_.emplace_back(std::move(layout), std::move(packed));
  // Elements that a plan still reads stay in memory anyway, and unpacking them later would only double them.
  if (tensor_.isUnique()) tensor_.releaseElements();
}

ConstantPtr makeConstant(Tensor tensor) { return std::make_shared<const Constant>(std::move(tensor)); }

}  // namespace sigrun
