#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/data_type.h"
#include "core/shape.h"

namespace sigrun {

/// real = scale * (stored - zeroPoint)
struct Quantization {
  float scale = 1;
  int32_t zeroPoint = 0;
};

/// One input or output of a signature.
struct TensorInfo {
  /// What callers call it.
  std::string key;
  /// The tensor of the graph, such as "dense/BiasAdd:0".
  std::string name;
  /// kInvalid if the file does not say.
  DataType dtype = DataType::kInvalid;
  PartialShape shape;
  std::optional<Quantization> quantization;
};

/// The named inputs and outputs of one way to call a model.
struct Signature {
  static constexpr const char* kDefaultKey = "serving_default";

  std::string key = kDefaultKey;
  std::string methodName;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
};

}  // namespace sigrun
