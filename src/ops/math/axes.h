// What the ops that work along an axis share.
#pragma once

#include <bitset>
#include <vector>

#include "core/error.h"
#include "core/tensor.h"
#include "graph/attributes.h"
#include "kernels/reduction.h"

namespace sigrun::ops {

using Axes = std::bitset<limits::kRank>;

inline Axes resolveAxes(const Shape& shape, const std::vector<int64_t>& listed) {
  Axes axes;
  for (const int64_t entry : listed) {
    const int axis = shape.resolveAxis(entry);
    require(!axes[axis], "axis ", axis, " is listed twice");
    axes[axis] = true;
  }
  return axes;
}

/// The axes [begin, end) as one, between those before and those after. `shape` is not empty.
inline kernels::AxisSplit splitAround(const Shape& shape, int begin, int end) {
  return {static_cast<int>(shape.product(0, begin)), static_cast<int>(shape.product(begin, end)),
          static_cast<int>(shape.product(end, shape.rank()))};
}

/// The axis that BiasAdd and its gradient take for the channels.
inline int channelAxisOf(const Attributes& attrs, const TensorType& value) {
  const std::string_view format = attrs.text("data_format", "NHWC");
  requireValidModel(format == "NHWC" || format == "NCHW", "unknown data_format \"", format, "\"");
  require(value.rank() >= 2, "the input must have at least 2 dimensions, but is ", value);
  return format == "NCHW" ? 1 : value.rank() - 1;
}

/// The dtype in which plain loops compute for `dtype`: double, int64, uint64 or complex128.
inline DataType widestOfKind(DataType dtype) {
  if (isFloating(dtype)) return DataType::kDouble;
  if (isComplex(dtype)) return DataType::kComplex128;
  requireSupported(isInteger(dtype), "dtype ", dtype, " is not supported here");
  return dtype == DataType::kUint64 ? dtype : DataType::kInt64;
}

}  // namespace sigrun::ops
