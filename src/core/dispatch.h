// From a dtype known at run time to a C++ type.
#pragma once

#include <cstdint>
#include <string>

#include "core/data_type.h"
#include "core/error.h"

namespace sigrun {

template <typename... Ts>
struct Types {};

/// Joins lists: `kFloatTypes + Types<int32_t>{}`.
template <typename... As, typename... Bs>
constexpr Types<As..., Bs...> operator+(Types<As...> /*unused*/, Types<Bs...> /*unused*/) {
  return {};
}

constexpr Types<float, double> kFloatTypes;
constexpr Types<int32_t, int64_t> kIndexTypes;
constexpr Types<int32_t, int64_t, int8_t, int16_t> kSignedTypes;
constexpr Types<uint8_t, uint16_t, uint32_t, uint64_t> kUnsignedTypes;
constexpr auto kIntegerTypes = kSignedTypes + kUnsignedTypes;
constexpr auto kRealTypes = kFloatTypes + kIntegerTypes;

[[noreturn]] inline void failUnsupportedType(DataType dtype) {
  fail(ErrorCode::kUnsupportedOp, "dtype ", dtype, " is not supported here");
}

/// Calls `visit<T>()` with the listed type that matches `dtype`: `dispatch(kFloatTypes, dtype, [&]<typename T>() {})`.
/// Each type adds a copy of `visit` to the download, so keep only the inner loop in it.
template <typename T, typename... Rest, typename Visit>
auto dispatch(Types<T, Rest...> /*types*/, DataType dtype, Visit&& visit) {
  static_assert(kDataTypeOf<T> != DataType::kInvalid);
  if (dtype == kDataTypeOf<T>) return visit.template operator()<T>();
  if constexpr (sizeof...(Rest) == 0) {
    failUnsupportedType(dtype);
  } else {
    return dispatch(Types<Rest...>{}, dtype, visit);
  }
}

}  // namespace sigrun
