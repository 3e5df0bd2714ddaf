#include "ops/array/operands.h"

#include <algorithm>
#include <type_traits>

#include "core/dispatch.h"
#include "core/error.h"
#include "kernels/strided_copy.h"

namespace sigrun::ops {
namespace {

constexpr auto kIntegerOrBoolTypes = kIntegerTypes + Types<bool>{};

/// Converts `from` to the dtype of `to`. One of the two is `Wide`, and the other is among `types`.
template <typename Wide, typename TypeList>
void convertThrough(TypeList types, const Tensor& from, Tensor& to) {
  if (to.dtype() == kDataTypeOf<Wide>) {
    dispatch(types, from.dtype(), [&]<typename T>() { std::ranges::copy(from.values<T>(), to.mutableData<Wide>()); });
  } else {
    dispatch(types, to.dtype(), [&]<typename T>() { std::ranges::copy(from.values<Wide>(), to.mutableData<T>()); });
  }
}

}  // namespace

void requireRank(const TensorType& tensor, int rank, const char* name) {
  require(tensor.rank() == rank, name, " must have rank ", rank, ", got shape ", tensor.shape());
}

void requireRankAtLeast(const TensorType& tensor, int rank, const char* name) {
  require(tensor.rank() >= rank, name, " must have rank ", rank, " or more, got shape ", tensor.shape());
}

void requireShape(const TensorType& tensor, const Shape& shape, const char* name) {
  require(tensor.shape() == shape, name, " must have shape ", shape, ", got ", tensor.shape());
}

void requirePrefix(const TensorType& tensor, const Shape& prefix, const char* name) {
  require(tensor.rank() >= prefix.rank() && tensor.shape().slice(0, prefix.rank()) == prefix, "the shape of ", name,
          " must start with ", prefix, ", got ", tensor.shape());
}

std::vector<int64_t> integerVector(const Tensor& tensor, const char* name) {
  requireRank(tensor, 1, name);
  return tensor.toIntegers();
}

std::vector<int64_t> integerVector(const Tensor& tensor, int64_t count, const char* name) {
  requireShape(tensor, {count}, name);
  return tensor.toIntegers();
}

Shape shapeIn(const Tensor& tensor) { return Shape(integerVector(tensor, "the shape")); }

Tensor indexVector(DataType dtype, std::span<const int64_t> values) {
  return Tensor::ofIndices(dtype, {static_cast<int64_t>(values.size())}, values);
}

Tensor convertedTo(DataType dtype, const Tensor& tensor) {
  if (tensor.dtype() == dtype) return tensor;
  // Going by way of int64 and double takes a loop for each dtype, not one for each pair.
  Tensor result(dtype, tensor.shape());
  if (dtype == DataType::kInt64) {
    convertThrough<int64_t>(kIntegerOrBoolTypes, tensor, result);
  } else if (!isFloating(dtype)) {
    convertThrough<int64_t>(kIntegerOrBoolTypes, convertedTo(DataType::kInt64, tensor), result);
  } else if (dtype == DataType::kFloat) {
    convertThrough<double>(Types<float>{}, convertedTo(DataType::kDouble, tensor), result);
  } else {
    const bool isDirect = tensor.dtype() == DataType::kFloat || tensor.dtype() == DataType::kUint64;
    convertThrough<double>(Types<float, int64_t, uint64_t>{}, isDirect ? tensor : convertedTo(DataType::kInt64, tensor),
                           result);
  }
  return result;
}

void convertInto(const Tensor& from, Tensor& to) { copyElements(convertedTo(to.dtype(), from), 0, to, 0, to.size()); }

Tensor oneOf(DataType dtype) {
  if (!isComplex(dtype)) return convertedTo(dtype, Tensor::scalar<int64_t>(1));
  const Tensor real = oneOf(dtype == DataType::kComplex64 ? DataType::kFloat : DataType::kDouble);
  Tensor one = Tensor::zeros(dtype, {});
  std::copy_n(real.bytes(), real.byteSize(), one.mutableBytes());
  return one;
}

void fillWith(Tensor& tensor, const Tensor& value) {
  require(value.size() == 1, "expected one value to fill with, got ", value.type());
  kernels::StridedCopy(tensor.dtype(), {{{tensor.size(), 0, 1}}}).run(value, tensor);
}

Tensor filled(const Shape& shape, const Tensor& value) {
  Tensor tensor(value.dtype(), shape);
  fillWith(tensor, value);
  return tensor;
}

Tensor joined(std::span<const Tensor> parts, const Shape& shape) {
  Tensor whole(parts.front().dtype(), shape);
  int64_t offset = 0;
  for (const Tensor& part : parts) {
    copyElements(part, 0, whole, offset, part.size());
    offset += part.size();
  }
  require(offset == whole.size(), offset, " elements do not fill shape ", shape);
  return whole;
}

}  // namespace sigrun::ops
