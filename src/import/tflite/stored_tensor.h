// The ways in which a file stores the elements of a constant.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor.h"
#include "import/importer.h"
#include "import/tflite/flat_table.h"

namespace sigrun::tflite {

struct ElementFormat {
  /// kInvalid for a type that we lack.
  DataType savedType = DataType::kInvalid;
  /// For integers that share a byte, else 0.
  int packedBits = 0;

  bool operator==(const ElementFormat&) const = default;
};

/// From the schema's TensorType.
ElementFormat elementFormat(int tensorType);

/// One level of the tree in which a sparse tensor lists its elements.
struct SparseLevel {
  /// Elements of the dense tensor per step of this level's index.
  int64_t stride = 0;
  /// Whether every index below `denseSize` is there. Else the children of node i have the `indices` from
  /// `segments[i]` to `segments[i + 1]`.
  bool isDense = true;
  int32_t denseSize = 0;
  std::vector<int32_t> segments;
  std::vector<int32_t> indices;
};

/// From the schema's SparsityParameters. Empty for a dense tensor.
std::vector<SparseLevel> readSparsity(const FlatTable& sparsity, const Shape& shape);

/// Where a constant is in the file.
struct StoredTensor {
  ElementFormat format;
  Shape shape;
  uint64_t offset = 0;
  uint64_t byteSize = 0;
  std::vector<SparseLevel> sparsity;
};

/// Dense, with 16-bit floats widened to float and packed integers to bytes.
Tensor loadTensor(const StoredTensor& stored, const FileSet& files, const std::string& path);

}  // namespace sigrun::tflite
