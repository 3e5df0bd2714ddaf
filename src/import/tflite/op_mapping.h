// How each of TFLite's ops is written in terms of ours.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sigrun::tflite {

class OpSite;

/// What a mapping is given in place of quantised tensors.
enum class Operands {
  /// Real numbers: inputs are dequantised and outputs quantised.
  kReal,
  /// Real numbers, but for an 8-bit input only its 256 values, whose results become a lookup table.
  kTabulated,
  /// The stored integers if inputs and outputs are all quantised alike, else real numbers. For ops that only move
  /// elements. Their attribute "T" is the dtype of the first output, where others have that of the first input.
  kMoved,
  /// The stored integers.
  kStored,
};

struct OpMapping {
  using Convert = void (*)(OpSite&);
  static constexpr int kCustom = 32;

  /// The schema's BuiltinOperator.
  int code;
  const char* name;
  /// Our op. Without `convert`, it takes the inputs as they are, and the options as its attributes.
  const char* op;
  Operands operands = Operands::kReal;
  /// The layout for readBuiltinOptions(). For a custom op it is for readStructOptions(), or empty for a map.
  /// An option named "fused_activation" is applied to the first output.
  const char* options = "";
  Convert convert = nullptr;
};

using MappingTable = std::span<const OpMapping>;

MappingTable arrayMappings();
MappingTable controlMappings();
MappingTable customMappings();
MappingTable layerMappings();
MappingTable mathMappings();
MappingTable recurrentMappings();
/// For all the custom ops that stand for a TensorFlow op.
const OpMapping& flexMapping();

/// nullptr if we lack the op.
const OpMapping* findMapping(int code, std::string_view customName);
/// What to call an op that we lack. No op of ours has that name.
std::string missingOpName(int code, std::string_view customName);

}  // namespace sigrun::tflite
