// What a .tflite file says, without its bytes. Every tensor index in it is in range.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/constant.h"
#include "core/shape.h"
#include "graph/attributes.h"

namespace sigrun::tflite {

struct OpMapping;

/// real = scale * (stored - zeroPoint), with one pair for the tensor or one per index along `axis`.
struct TensorQuantization {
  std::vector<float> scales;
  /// As many as there are scales.
  std::vector<int64_t> zeroPoints;
  int axis = 0;
};

struct TensorSpec {
  std::string name;
  /// Integers of fewer than 8 bits are widened to 8.
  DataType savedType = DataType::kInvalid;
  /// With each dynamic dimension as it was at conversion, usually 1.
  Shape shape;
  PartialShape declaredShape;
  TensorQuantization quantization;
  ConstantPtr constant;
  /// The state of a recurrent op, which it updates in place.
  bool isVariable = false;
  /// What about the tensor is not supported, if anything. It makes the ops that use it missing ones.
  const char* unsupportedFeature = nullptr;

  DataType dtype() const { return computedType(savedType); }
  bool isQuantized() const { return !quantization.scales.empty(); }
  bool isQuantizedPerTensor() const { return quantization.scales.size() == 1; }
  bool isQuantizedTo8Bits() const {
    return isQuantized() && (savedType == DataType::kInt8 || savedType == DataType::kUint8);
  }
  /// Whether the integer kernels can read or write it as an activation.
  bool isByteActivation() const { return isQuantizedTo8Bits() && isQuantizedPerTensor(); }
};

struct OperatorSpec {
  static constexpr int32_t kOmitted = -1;

  std::string name;
  /// nullptr if we lack the op.
  const OpMapping* mapping = nullptr;
  /// An optional input may be kOmitted.
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  Attributes options;
};

struct SubgraphSpec {
  std::vector<TensorSpec> tensors;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  std::vector<OperatorSpec> operators;
};

struct SignatureSpec {
  struct Entry {
    std::string key;
    int32_t tensor = 0;
  };

  std::string key;
  int subgraph = 0;
  std::vector<Entry> inputs;
  std::vector<Entry> outputs;
};

struct ModelSpec {
  /// At least one.
  std::vector<SubgraphSpec> subgraphs;
  std::vector<SignatureSpec> signatures;
};

}  // namespace sigrun::tflite
