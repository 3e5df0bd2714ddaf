// Element-wise work on operands that broadcast. One op and a fused group of them both become such a program.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/row.h"
#include "ops/op.h"

namespace sigrun::ops {

/// A value in a program.
struct Operand {
  int index = 0;
};

class ProgramBuilder {
 public:
  explicit ProgramBuilder(PrepareContext& op);

  /// An input of the node.
  Operand input(int index);
  /// The same in another shape of equal size.
  Operand input(int index, const Shape& shape);
  /// A scalar.
  Operand constant(DataType dtype, double value);
  /// The kernel's results, in the shape that the arguments broadcast to.
  Operand apply(kernels::RowKernel kernel, DataType result, std::span<const Operand> arguments,
                const kernels::Activation& activation = {});
  Operand convert(Operand operand, DataType dtype);

  const TensorType& type(Operand operand) const { return values_[operand.index].type; }
  DataType dtype(Operand operand) const { return type(operand).dtype(); }

  /// Declares these as the node's outputs. Steps are grouped by the shape of their results into one loop per shape, so
  /// a value that is broadcast is still computed once.
  Computation finish(std::span<const Operand> outputs);

 private:
  static constexpr int kNone = -1;

  struct Definition {
    TensorType type;
    /// Its place in the list of arrays that the loops are given, if it is ever in memory as a whole.
    int array = kNone;
    /// The others are for a computed value.
    kernels::RowKernel kernel = nullptr;
    int argumentCount = 0;
    std::array<int, kernels::Row::kMaxInputs> arguments{};
    kernels::Activation activation;
    int loop = kNone;
    /// How often other values have it as an argument.
    int reads = 0;
  };

  /// Where an array is during a run.
  struct Array {
    enum class Kind { kInput, kOutput, kConstant, kIntermediate };
    Kind kind;
    /// For an intermediate, its offset in bytes.
    int index;
  };

  struct Program;

  Operand addValue(const Definition& definition);
  int addArray(Array::Kind kind, int index);
  void declareOutputs(std::span<const Operand> outputs);
  void mergeMultiplyAdds();
  std::vector<int> assignLoops();
  int64_t placeIntermediates();
  void addLoop(Program& program, int loop) const;

  PrepareContext& op_;
  std::vector<Definition> values_;
  std::vector<Array> arrays_;
  std::vector<Tensor> constants_;
};

}  // namespace sigrun::ops
