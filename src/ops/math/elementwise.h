// Element-wise ops. Each is a line in a table that says how it becomes steps of a program, so the same line serves the
// op alone and in a fused group.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include "core/complex.h"
#include "kernels/row.h"
#include "ops/math/program.h"

namespace sigrun::ops {

/// The kernels of a function whose arguments all have one dtype. A dtype that has none is widened until it has one, and
/// the result is narrowed again: float to double, complex64 to complex128, small integers to int32 and then to int64.
struct Overloads {
  struct Overload {
    DataType argument = DataType::kInvalid;
    DataType result = DataType::kInvalid;
    kernels::RowKernel kernel = nullptr;
  };

  /// Adds a kernel. Its result is bool if that of the first is, and otherwise like its arguments.
  constexpr Overloads with(DataType argument, kernels::RowKernel kernel) const {
    const bool isTest = list[0].result == DataType::kBool;
    return with({argument, isTest ? DataType::kBool : argument, kernel});
  }

  constexpr Overloads with(const Overload& overload) const {
    Overloads extended = *this;
    extended.list[extended.count++] = overload;
    return extended;
  }

  constexpr Overloads operator|(const Overloads& other) const {
    Overloads joined = *this;
    for (int i = 0; i < other.count; ++i) joined = joined.with(other.list[i]);
    return joined;
  }

  uint8_t arity = 0;
  uint8_t count = 0;
  Overload list[7] = {};
};

namespace detail {

template <typename Function, typename T>
constexpr uint8_t kArityOf = std::is_invocable_v<Function, T> ? 1 : 2;

template <typename Function, typename T>
auto callAt(kernels::Row& row, size_t index) {
  if constexpr (kArityOf<Function, T> == 1) {
    return Function()(row.input<T>(0)[index]);
  } else if constexpr (std::is_invocable_v<Function, T, T>) {
    return Function()(row.input<T>(0)[index], row.input<T>(1)[index]);
  } else {
    return Function()(row.input<T>(0)[index], row.input<T>(1)[index], row.fault);
  }
}

template <typename Function, typename T>
using ResultOf = decltype(callAt<Function, T>(std::declval<kernels::Row&>(), 0));

template <typename Function, typename T>
void scalarLoop(kernels::Row& row) {
  kernels::Row local = row;  // The output cannot alias a copy.
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < local.count; ++i) local.outputAs<ResultOf<Function, T>>()[i] = callAt<Function, T>(local, i);
  row.fault = local.fault;
}

}  // namespace detail

/// A plain loop for each type over a lambda of one or two elements. One that can fail also takes `const char*& fault`.
template <typename Function, typename First, typename... Rest>
constexpr Overloads loops(Types<First, Rest...> /*types*/, Function /*function*/) {
  using namespace detail;
  return {kArityOf<Function, First>,
          1 + sizeof...(Rest),
          {{kDataTypeOf<First>, kDataTypeOf<ResultOf<Function, First>>, scalarLoop<Function, First>},
           {kDataTypeOf<Rest>, kDataTypeOf<ResultOf<Function, Rest>>, scalarLoop<Function, Rest>}...}};
}

/// One loop over unsigned numbers for both kinds of 64-bit integer, for a function that wraps around and ignores signs.
template <typename Function>
constexpr Overloads wrappingLoop(Function function) {
  const Overloads unsignedOnly = loops(Types<uint64_t>{}, function);
  return unsignedOnly.with(DataType::kInt64, unsignedOnly.list[0].kernel);
}

// Through widening, these stand for all the dtypes of their kind.
constexpr Types<double> kAnyFloat;
constexpr Types<Complex128> kAnyComplex;
constexpr Types<int64_t, uint64_t> kAnyInteger;

/// One use of an op, while it is being turned into steps.
struct ElementwiseCall {
  ProgramBuilder& program;
  const Attributes& attrs;
  std::span<const Operand> arguments;

  Operand apply(std::string_view op, std::initializer_list<Operand> operands) const;
  Operand apply(const Overloads& overloads, std::initializer_list<Operand> operands) const;
  /// A scalar with the dtype of the first argument.
  Operand constant(double value) const { return program.constant(program.dtype(arguments[0]), value); }
};

struct ElementwiseOp {
  using Lowering = Operand (*)(const ElementwiseCall&);

  constexpr ElementwiseOp(const char* name, const Overloads& overloads) : name(name), overloads(overloads) {}
  constexpr ElementwiseOp(const char* name, uint8_t arity, Lowering lower)
      : name(name), overloads{arity}, lower(lower) {}

  /// Adds the op's steps to the program. A float op that activationOf() knows becomes that activation.
  Operand addTo(const ElementwiseCall& call) const;

  const char* name;
  Overloads overloads;
  /// For an op that is more than one function of like arguments.
  Lowering lower = nullptr;
};

using ElementwiseTable = std::span<const ElementwiseOp>;

ElementwiseTable unaryFunctions();
ElementwiseTable binaryFunctions();
ElementwiseTable logicFunctions();

/// nullptr if the op is not in those tables.
const ElementwiseOp* findElementwiseOp(std::string_view name);

/// Adds an op of those tables to a program, with its default attributes.
Operand applyElementwise(ProgramBuilder& program, std::string_view op, std::initializer_list<Operand> operands);

/// Prepares a node whose op is in those tables.
Computation prepareElementwise(PrepareContext& op);

}  // namespace sigrun::ops
