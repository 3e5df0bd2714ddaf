// The ops that make, move and select elements.
#include "import/tflite/op_site.h"

namespace sigrun::tflite {
namespace {

void reshape(OpSite& site) {
  if (site.inputCount() > 1 && site.inputTensor(1).shape.rank() == 1) return site.emit(site.inputs());
  const std::vector<int64_t>& dims = site.options().integers("new_shape");
  // Old converters wrote a scalar's shape as [0].
  const bool isScalar = dims.size() == 1 && dims[0] == 0;
  site.setOutput(site.reshape(site.input(0), isScalar ? std::vector<int64_t>() : dims));
}

void bitcast(OpSite& site) { site.emit(site.inputs(), Attributes().setType("type", site.outputTensor().savedType)); }

void concatenate(OpSite& site) { site.setOutput(site.concatenate(site.inputs(), site.options().integer("axis"))); }

void split(OpSite& site) { site.emit({site.scalarInput(0), site.input(1)}, site.options()); }

void splitBySizes(OpSite& site) { site.emit({site.input(0), site.input(1), site.scalarInput(2)}, site.options()); }

void stridedSlice(OpSite& site) {
  const Value begin = site.input(1);
  const Value end = site.options().flag("end_is_size")
                        ? site.as(site.inputTensor(1).dtype()).add("AddV2", {begin, site.input(2)})
                        : site.input(2);
  site.emit({site.input(0), begin, end, site.input(3)}, site.options());
}

void pad(OpSite& site) {
  const TensorSpec& output = site.outputTensor();
  if (site.has(2)) return site.setOutput(site.add("PadV2", {site.input(0), site.input(1), site.scalarInput(2)}));
  if (!site.seesStored() || !output.isQuantizedPerTensor()) return site.emit({site.input(0), site.input(1)});
  const Value zero = site.number(static_cast<float>(output.quantization.zeroPoints[0]));
  site.setOutput(
      site.add("PadV2", {site.input(0), site.input(1), zero}, Attributes().setFlag("_pads_with_zero_point", true)));
}

void mirrorPad(OpSite& site) {
  site.emit(site.inputs(), Attributes().setText("mode", site.options().integer("mode") == 0 ? "REFLECT" : "SYMMETRIC"));
}

void gather(OpSite& site) {
  const Attributes& options = site.options();
  site.emit({site.input(0), site.input(1), site.index(options.integer("axis"))},
            Attributes().setInteger("batch_dims", options.integer("batch_dims")));
}

/// Dequantises only the rows that it takes, so that the table stays small.
void lookUpEmbedding(OpSite& site) {
  const TensorSpec& table = site.inputTensor(1);
  const Value ids = site.input(0);
  const Value rows = site.as(table.dtype()).gather(site.input(1), ids, 0);
  if (table.dtype() == site.outputTensor().dtype()) return site.setOutput(rows);
  if (table.quantization.scales.size() <= 1 || table.quantization.axis != 0) {
    return site.setOutput(site.dequantize(rows, table));
  }
  const NodeWriter floats = site.as(DataType::kFloat);
  const auto ofEachRow = [&](std::vector<float> values) {
    Shape column{static_cast<int64_t>(values.size())};
    while (column.rank() < table.shape.rank()) column.append(1);
    return floats.gather(site.constant(Tensor::of(column, std::move(values))), ids, 0);
  };
  const std::vector<int64_t>& zeroPoints = table.quantization.zeroPoints;
  const Value steps = floats.add(
      "Sub", {site.as(table.dtype()).cast(rows, DataType::kFloat), ofEachRow({zeroPoints.begin(), zeroPoints.end()})});
  site.setOutput(floats.add("Mul", {steps, ofEachRow(table.quantization.scales)}));
}

/// Gives the rows of the ids that are among the sorted keys, zeros for the others, and which were found.
void lookUpSortedKeys(OpSite& site) {
  const NodeWriter ints = site.ints();
  const Value ids = site.input(0);
  const Value keys = site.input(1);
  const Value bounds = ints.add("LowerBound", {ints.reshape(keys, {1, -1}), ints.reshape(ids, {1, -1})});
  const Value lastRow = ints.add("Sub", {ints.add("Size", {keys}), site.index(1)});
  const Value rows = ints.add("Minimum", {ints.reshape(bounds, {-1}), lastRow});
  const Value isFound = ints.add("Equal", {ints.gather(keys, rows, 0), ids});
  const NodeWriter nodes = site.as(site.inputTensor(2).dtype());
  const Value values = nodes.gather(site.input(2), rows, 0);
  site.setOutput(nodes.add("Select", {isFound, values, nodes.add("ZerosLike", {values})}));
  site.setOutput(site.as(DataType::kBool).cast(isFound, DataType::kUint8), 1);
}

void oneHot(OpSite& site) {
  site.emit({site.input(0), site.scalarInput(1), site.scalarInput(2), site.scalarInput(3)}, site.options());
}

void matrixDiag(OpSite& site) {
  site.emit({site.input(0), site.index(0), site.index(-1), site.index(-1), site.number(0)});
}

void matrixSetDiag(OpSite& site) { site.emit({site.input(0), site.input(1), site.index(0)}); }

}  // namespace

MappingTable arrayMappings() {
  using enum Operands;
  static constexpr OpMapping kTable[] = {
      {77, "SHAPE", "Shape", kStored, "out_type:t"},
      {110, "RANK", "Rank", kStored},
      {145, "BROADCAST_ARGS", "BroadcastArgs"},
      {22, "RESHAPE", "Reshape", kStored, "new_shape:I", reshape},
      {70, "EXPAND_DIMS", "ExpandDims", kStored},
      {43, "SQUEEZE", "Squeeze", kStored, "squeeze_dims:I"},
      {159, "BITCAST", "Bitcast", kStored, "", bitcast},

      {94, "FILL", "Fill", kMoved},
      {93, "ZEROS_LIKE", "ZerosLike"},
      {96, "RANGE", "Range"},
      {85, "ONE_HOT", "OneHot", kMoved, "axis:i", oneHot},
      {113, "MATRIX_DIAG", "MatrixDiagV3", kMoved, "", matrixDiag},
      {115, "MATRIX_SET_DIAG", "MatrixSetDiagV3", kMoved, "", matrixSetDiag},

      {2, "CONCATENATION", "", kMoved, "axis:i fused_activation:b", concatenate},
      {83, "PACK", "Pack", kMoved, "N:i axis:i"},
      {88, "UNPACK", "Unpack", kMoved, "num:i axis:i"},
      {49, "SPLIT", "Split", kMoved, "num_split:i", split},
      {102, "SPLIT_V", "SplitV", kMoved, "num_split:i", splitBySizes},
      {65, "SLICE", "Slice", kMoved},
      {45, "STRIDED_SLICE", "StridedSlice", kMoved,
       "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i shrink_axis_mask:i end_is_size:f", stridedSlice},
      {151, "DYNAMIC_UPDATE_SLICE", "XlaDynamicUpdateSlice", kMoved},

      {34, "PAD", "Pad", kMoved, "", pad},
      {60, "PADV2", "Pad", kMoved, "", pad},
      {100, "MIRROR_PAD", "MirrorPad", kMoved, "mode:b", mirrorPad},
      {69, "TILE", "Tile", kMoved},
      {130, "BROADCAST_TO", "BroadcastTo", kMoved},
      {39, "TRANSPOSE", "Transpose", kMoved},
      {105, "REVERSE_V2", "ReverseV2", kMoved},
      {112, "REVERSE_SEQUENCE", "ReverseSequence", kMoved, "seq_dim:i batch_dim:i"},
      {26, "SPACE_TO_DEPTH", "SpaceToDepth", kMoved, "block_size:i"},
      {5, "DEPTH_TO_SPACE", "DepthToSpace", kMoved, "block_size:i"},
      // It pads with the real 0.
      {38, "SPACE_TO_BATCH_ND", "SpaceToBatchND"},
      {37, "BATCH_TO_SPACE_ND", "BatchToSpaceND", kMoved},

      {36, "GATHER", "GatherV2", kMoved, "axis:i batch_dims:i", gather},
      {107, "GATHER_ND", "GatherNd", kMoved},
      {7, "EMBEDDING_LOOKUP", "", kStored, "", lookUpEmbedding},
      {10, "HASHTABLE_LOOKUP", "", kStored, "", lookUpSortedKeys},
      {122, "SCATTER_ND", "ScatterNd", kMoved},
      {68, "SPARSE_TO_DENSE", "SparseToDense", kMoved, "validate_indices:f"},
      {64, "SELECT", "Select", kMoved},
      {123, "SELECT_V2", "SelectV2", kMoved},
      {109, "WHERE", "Where", kStored},
      {103, "UNIQUE", "Unique", kMoved, "out_idx:t=2"},
  };
  return kTable;
}

}  // namespace sigrun::tflite
