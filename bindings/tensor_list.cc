#include "tensor_list.h"

#include <emscripten/bind.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/error.h"
#include "guard.h"

namespace sigrun::bindings {
namespace {

Buffer packStrings(const Tensor& tensor) {
  int64_t byteSize = 0;
  for (const std::string& text : tensor.values<std::string>()) byteSize += sizeof(uint32_t) + text.size();
  Buffer packed(DataType::kUint8, byteSize);
  auto* ends = packed.data<uint32_t>();
  char* const bytes = reinterpret_cast<char*>(ends + tensor.size());
  uint32_t end = 0;
  for (const std::string& text : tensor.values<std::string>()) {
    end += text.copy(bytes + end, text.size());
    *ends++ = end;
  }
  return packed;
}

void unpackStrings(const Buffer& packed, Tensor& tensor) {
  const auto* ends = packed.data<uint32_t>();
  const char* const bytes = reinterpret_cast<const char*>(ends + tensor.size());
  uint32_t begin = 0;
  for (std::string& text : tensor.mutableValues<std::string>()) {
    text.assign(bytes + begin, *ends - begin);
    begin = *ends++;
  }
}

/// JavaScript holds booleans in a Uint8Array, where any byte may stand.
void normalizeBooleans(Tensor& tensor) {
  for (std::byte& byte : std::span(tensor.mutableBytes(), tensor.size())) byte = std::byte{byte != std::byte{0}};
}

void locate(TensorList::Header& header, const void* elements, size_t byteSize) {
  header.address = reinterpret_cast<uintptr_t>(elements);
  header.byteSize = byteSize;
}

}  // namespace

uintptr_t TensorList::reserve(uint32_t count) {
  headers_.resize(count);
  return reinterpret_cast<uintptr_t>(headers_.data());
}

void TensorList::allocate(uint32_t count) {
  tensors_.reserve(count);
  for (Header& header : std::span(headers_).first(count)) {
    Shape shape;
    for (const uint32_t dim : std::span(header.dims).first(header.rank)) shape.append(dim);
    const Tensor& tensor = tensors_.emplace_back(static_cast<DataType>(header.dtype), shape);
    if (tensor.dtype() == DataType::kString) {
      locate(header, packedStrings_.emplace_back(DataType::kUint8, header.byteSize).data(), header.byteSize);
    } else {
      locate(header, tensor.bytes(), tensor.byteSize());
    }
  }
}

void TensorList::clear() {
  tensors_.clear();
  packedStrings_.clear();
}

std::vector<Tensor> TensorList::take() {
  auto packed = packedStrings_.begin();
  for (Tensor& tensor : tensors_) {
    if (tensor.dtype() == DataType::kString) unpackStrings(*packed++, tensor);
    if (tensor.dtype() == DataType::kBool) normalizeBooleans(tensor);
  }
  packedStrings_.clear();
  return std::move(tensors_);
}

void TensorList::put(std::vector<Tensor> tensors) {
  tensors_ = std::move(tensors);
  for (size_t index = 0; index < tensors_.size(); ++index) {
    const Tensor& tensor = tensors_[index];
    Header& header = headers_.at(index);
    header.dtype = static_cast<uint32_t>(tensor.dtype());
    header.rank = tensor.rank();
    std::ranges::copy(tensor.shape(), header.dims.begin());
    if (tensor.dtype() == DataType::kString) {
      const Buffer& packed = packedStrings_.emplace_back(packStrings(tensor));
      locate(header, packed.data(), packed.byteSize());
    } else {
      locate(header, tensor.bytes(), tensor.byteSize());
    }
  }
}

EMSCRIPTEN_BINDINGS(tensor_list) {
  emscripten::class_<TensorList>("TensorList")
      .constructor()
      .function("reserve", kGuarded<&TensorList::reserve>)
      .function("clear", &TensorList::clear);
}

}  // namespace sigrun::bindings
