#include "import/tflite/op_mapping.h"

#include <array>

#include "core/text.h"
#include "import/tflite/tflite.h"

namespace sigrun::tflite {
namespace {

auto allTables() {
  return std::array{layerMappings(),   mathMappings(),      arrayMappings(),
                    controlMappings(), recurrentMappings(), customMappings()};
}

/// The builtin ops that we lack: those of the first on-device text models, and those that only JAX exports use.
const char* missingBuiltinName(int code) {
  switch (code) {
    case 15: return "LSH_PROJECTION";
    case 29: return "CONCAT_EMBEDDINGS";
    case 30: return "SKIP_GRAM";
    case 33: return "EMBEDDING_LOOKUP_SPARSE";
    case 203: return "DILATE";
    case 205: return "REDUCE_WINDOW";
    default: return code >= 162 && code <= 209 ? "STABLEHLO op" : "unknown op";
  }
}

}  // namespace

const OpMapping* findMapping(int code, std::string_view customName) {
  if (customName.starts_with("Flex")) return &flexMapping();
  for (const MappingTable table : allTables()) {
    for (const OpMapping& mapping : table) {
      if (mapping.code == code && (code != OpMapping::kCustom || customName == mapping.name)) return &mapping;
    }
  }
  return nullptr;
}

std::string missingOpName(int code, std::string_view customName) {
  if (code == OpMapping::kCustom) return concat(customName, " (TFLite custom op)");
  return concat(missingBuiltinName(code), " (TFLite builtin ", code, ")");
}

}  // namespace sigrun::tflite
