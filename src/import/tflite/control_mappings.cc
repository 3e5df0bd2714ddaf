// Branches, loops, calls, resource variables and hash tables.
#include "import/tflite/op_site.h"

namespace sigrun::tflite {
namespace {

void emitWithBodies(const OpSite& site, std::vector<Value> inputs, std::vector<Graph> bodies) {
  Node* node = site.add(site.target(), std::move(inputs)).node;
  node->bodies = std::move(bodies);
  for (int index = 0; index < site.outputCount(); ++index) site.setOutput(node->output(index), index);
}

std::vector<Graph> bodiesOf(const OpSite& site, const std::vector<int64_t>& subgraphs) {
  std::vector<Graph> bodies;
  bodies.reserve(subgraphs.size());
  for (const int64_t subgraph : subgraphs) bodies.push_back(site.converter().convertBody(subgraph));
  return bodies;
}

void emitBranches(const OpSite& site, const std::vector<int64_t>& subgraphs) {
  const Value selector = site.scalarInput(0);
  std::vector<Value> inputs = site.inputs();
  inputs[0] = selector;
  emitWithBodies(site, std::move(inputs), bodiesOf(site, subgraphs));
}

void branch(OpSite& site) { emitBranches(site, {site.options().integer("then"), site.options().integer("else")}); }

void branchByIndex(OpSite& site) { emitBranches(site, site.options().integers("branches")); }

void loop(OpSite& site) {
  std::vector<Graph> bodies = bodiesOf(site, {site.options().integer("condition"), site.options().integer("body")});
  // TFLite reads a condition of any rank by its one element.
  for (Value& result : bodies[0].results) result = site.as(DataType::kBool).into(bodies[0]).reshape(result, {});
  emitWithBodies(site, site.inputs(), std::move(bodies));
}

void call(OpSite& site) { emitWithBodies(site, site.inputs(), bodiesOf(site, {site.options().integer("subgraph")})); }

/// The subgraph runs with the model's initialisers.
void callOnce(OpSite& /*site*/) {}

void readVariable(OpSite& site) {
  site.emit(site.inputs(), Attributes().setType("dtype", site.outputTensor().dtype()));
}

void hashTable(OpSite& site) {
  site.emit({}, Attributes(site.options()).setText("shared_name", concat("table ", site.options().integer("id"))));
}

void findInTable(OpSite& site) { site.emit({site.input(0), site.input(1), site.scalarInput(2)}); }

void tableSize(OpSite& site) {
  site.setOutput(site.as(DataType::kInt64).reshape(site.add(site.target(), site.inputs()), {1}));
}

}  // namespace

MappingTable controlMappings() {
  using enum Operands;
  static constexpr OpMapping kTable[] = {
      {118, "IF", "If", kStored, "then:i else:i", branch},
      {209, "STABLEHLO_CASE", "Case", kStored, "branches:I", branchByIndex},
      {119, "WHILE", "While", kStored, "condition:i body:i", loop},
      {206, "STABLEHLO_COMPOSITE", "PartitionedCall", kStored, "- subgraph:i", call},
      {129, "CALL_ONCE", "", kStored, "subgraph:i", callOnce},
      {142, "VAR_HANDLE", "VarHandleOp", kStored, "container:s shared_name:s"},
      {143, "READ_VARIABLE", "ReadVariableOp", kStored, "", readVariable},
      {144, "ASSIGN_VARIABLE", "AssignVariableOp", kStored},
      {136, "HASHTABLE", "HashTableV2", kStored, "id:i key_dtype:t value_dtype:t", hashTable},
      {137, "HASHTABLE_FIND", "LookupTableFindV2", kStored, "", findInTable},
      {138, "HASHTABLE_IMPORT", "LookupTableImportV2", kStored},
      {139, "HASHTABLE_SIZE", "LookupTableSizeV2", kStored, "", tableSize},
  };
  return kTable;
}

}  // namespace sigrun::tflite
