// Naming, filling and reading lookup tables. The ops without "V2" pass resource handles here too.
#include "ops/lookup/lookup_table.h"
#include "ops/lookup/tables.h"
#include "ops/lookup/vocabulary_file.h"
#include "ops/text/strings.h"

namespace sigrun::ops {
namespace {

LookupTable& tableOf(const RunContext& op) { return objectIn<LookupTable>(op.input(0), "a lookup table"); }

Shape valueShape(const Attributes& attrs) {
  if (!attrs.has("value_shape")) return {};
  const std::optional<Shape> shape = attrs.shape("value_shape").known();
  requireValidModel(shape.has_value(), "value_shape is not fully known");
  return *shape;
}

void nameTable(RunContext& op, LookupTable::Kind kind) {
  const Handle table = op.state().resource(op.node(), [&] {
    const bool isDense = kind == LookupTable::Kind::kDense;
    const TensorType key(op.attrs().type("key_dtype"), isDense ? op.input(0).shape() : Shape());
    const TensorType value(op.attrs().type("value_dtype"),
                           kind == LookupTable::Kind::kStatic ? Shape() : valueShape(op.attrs()));
    std::vector<Tensor> reservedKeys;
    for (int index = 0; isDense && index < op.inputCount(); ++index) reservedKeys.push_back(op.input(index));
    return std::make_shared<LookupTable>(kind, key, value, reservedKeys);
  });
  op.setOutput(0, Tensor::ofHandle(DataType::kResource, table));
}

void staticTable(RunContext& op) { nameTable(op, LookupTable::Kind::kStatic); }
void mutableTable(RunContext& op) { nameTable(op, LookupTable::Kind::kMutable); }
void denseTable(RunContext& op) { nameTable(op, LookupTable::Kind::kDense); }

void initializeTable(RunContext& op) {
  require(op.input(1).rank() == 1, "the keys must be a vector, got ", op.input(1).type());
  tableOf(op).initialize(op.input(1), op.input(2));
}

void initializeFromFile(RunContext& op) {
  LookupTable& table = tableOf(op);
  const std::string& path = scalarString(op.input(1), "filename");
  // Several init ops may name the same table, and TensorFlow lets the first one win.
  if (table.isInitialized() && table.isStatic()) return;
  const std::string& contents = op.state().asset(path);
  try {
    const Vocabulary vocabulary = readVocabulary(contents, op.attrs(), table.keyDtype(), table.valueDtype());
    table.initialize(vocabulary.keys, vocabulary.values);
  } catch (Error& error) {
    error.addPlace(path);
    throw;
  }
}

void find(RunContext& op) { op.setOutput(0, tableOf(op).find(op.input(1), op.input(2))); }
void insert(RunContext& op) { tableOf(op).insert(op.input(1), op.input(2)); }
void remove(RunContext& op) { tableOf(op).remove(op.input(1)); }
void importEntries(RunContext& op) { tableOf(op).import(op.input(1), op.input(2)); }
void size(RunContext& op) { op.setOutput(0, Tensor::scalar(tableOf(op).size())); }

void exportEntries(RunContext& op) {
  op.setOutput(0, tableOf(op).exportKeys());
  op.setOutput(1, tableOf(op).exportValues());
}

}  // namespace

OpTable lookupOps() {
  static constexpr OpDefinition kTable[] = {
      {"HashTable", staticTable},
      {"HashTableV2", staticTable},
      {"MutableHashTable", mutableTable},
      {"MutableHashTableV2", mutableTable},
      {"MutableHashTableOfTensors", mutableTable},
      {"MutableHashTableOfTensorsV2", mutableTable},
      // Not pure, or two tables that differ only in their nodes' names would be merged for having equal inputs.
      {"MutableDenseHashTableV2", denseTable, Effect::kReads},
      {"InitializeTable", initializeTable, Effect::kWrites},
      {"InitializeTableV2", initializeTable, Effect::kWrites},
      {"InitializeTableFromTextFile", initializeFromFile, Effect::kWrites},
      {"InitializeTableFromTextFileV2", initializeFromFile, Effect::kWrites},
      {"LookupTableFind", find, Effect::kReads},
      {"LookupTableFindV2", find, Effect::kReads},
      {"LookupTableSize", size, Effect::kReads},
      {"LookupTableSizeV2", size, Effect::kReads},
      {"LookupTableExport", exportEntries, Effect::kReads},
      {"LookupTableExportV2", exportEntries, Effect::kReads},
      {"LookupTableImport", importEntries, Effect::kWrites},
      {"LookupTableImportV2", importEntries, Effect::kWrites},
      {"LookupTableInsert", insert, Effect::kWrites},
      {"LookupTableInsertV2", insert, Effect::kWrites},
      {"LookupTableRemoveV2", remove, Effect::kWrites},
  };
  return kTable;
}

}  // namespace sigrun::ops
