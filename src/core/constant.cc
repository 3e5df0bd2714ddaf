#include "core/constant.h"

#include <utility>
#include <vector>

namespace sigrun {

struct Constant::Storage {
  Tensor plain;
  std::vector<std::pair<std::string, std::shared_ptr<const PackedTensor>>> packedForms;
};

Constant::Constant(Tensor tensor) : type_(tensor.type()), storage_(std::make_shared<Storage>(std::move(tensor))) {}

Tensor Constant::tensor() const {
  if (!storage_->plain.hasElements() && !storage_->packedForms.empty()) {
    Tensor plain(type_);
    storage_->packedForms.front().second->unpackInto(plain);
    storage_->plain = std::move(plain);
  }
  return storage_->plain.reshaped(type_.shape());
}

Constant Constant::reshaped(const Shape& shape) const {
  Constant alias = *this;
  alias.type_ = Tensor::borrowing(type_, nullptr).reshaped(shape).type();
  return alias;
}

std::shared_ptr<const PackedTensor> Constant::findPacked(const std::string& layout) const {
  for (const auto& [name, packed] : storage_->packedForms) {
    if (name == layout) return packed;
  }
  return nullptr;
}

void Constant::addPacked(std::string layout, std::shared_ptr<const PackedTensor> packed) const {
  storage_->packedForms.emplace_back(std::move(layout), std::move(packed));
  // Elements that a plan still reads stay in memory anyway, and unpacking them later would only double them.
  if (storage_->plain.isUnique()) storage_->plain.releaseElements();
}

ConstantPtr makeConstant(Tensor tensor) { return std::make_shared<const Constant>(std::move(tensor)); }

}  // namespace sigrun
