#include "ops/registry.h"

#include <unordered_map>

#include "core/memory_account.h"
#include "ops/array/tables.h"
#include "ops/control/tables.h"
#include "ops/image/tables.h"
#include "ops/linalg/tables.h"
#include "ops/linear/tables.h"
#include "ops/list/tables.h"
#include "ops/lookup/tables.h"
#include "ops/math/tables.h"
#include "ops/nn/tables.h"
#include "ops/quantized/tables.h"
#include "ops/random/tables.h"
#include "ops/signal/tables.h"
#include "ops/sparse/tables.h"
#include "ops/text/tables.h"
#include "ops/variable/tables.h"

namespace sigrun {

std::vector<OpTable> allOpTables() {
  using namespace ops;
  std::vector<OpTable> all;
  for (const auto folder :
       {arrayTables, controlTables, imageTables, linalgTables, linearTables, listTables, lookupTables, mathTables,
        nnTables, quantizedTables, randomTables, signalTables, sparseTables, textTables, variableTables}) {
    for (const OpTable table : folder()) all.push_back(table);
  }
  return all;
}

const OpDefinition* findOp(std::string_view name) {
  static const auto kByName = [] {
    const MemoryScope ofNoModel(nullptr);
    std::unordered_map<std::string_view, const OpDefinition*> byName;
    for (const OpTable table : allOpTables()) {
      for (const OpDefinition& definition : table) byName.emplace(definition.name, &definition);
    }
    return byName;
  }();
  const auto found = kByName.find(name);
  return found != kByName.end() ? found->second : nullptr;
}

}  // namespace sigrun
