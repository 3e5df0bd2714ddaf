#include "ops/quantized/quantization_attributes.h"

#include <algorithm>
#include <cmath>

#include "core/dispatch.h"
#include "ops/math/activation_attributes.h"

namespace sigrun::ops {
namespace {

std::string attributeName(QuantizedRole role, const char* suffix) {
  constexpr const char* kPrefixes[] = {"input", "second_input", "filter", "output"};
  return concat(kPrefixes[static_cast<int>(role)], suffix);
}

}  // namespace

void setQuantization(Attributes& attrs, QuantizedRole role, std::vector<float> scales,
                     std::vector<int64_t> zeroPoints) {
  attrs.setNumbers(attributeName(role, "_scales"), std::move(scales));
  attrs.setIntegers(attributeName(role, "_zero_points"), std::move(zeroPoints));
}

const std::vector<float>& scalesIn(const Attributes& attrs, QuantizedRole role) {
  return attrs.numbers(attributeName(role, "_scales"));
}

const std::vector<int64_t>& zeroPointsIn(const Attributes& attrs, QuantizedRole role) {
  return attrs.integers(attributeName(role, "_zero_points"));
}

kernels::ByteFormat byteFormatIn(const Attributes& attrs, QuantizedRole role, DataType dtype, int channel) {
  if (dtype != DataType::kInt8 && dtype != DataType::kUint8) failUnsupportedType(dtype);
  const std::vector<float>& scales = scalesIn(attrs, role);
  const std::vector<int64_t>& zeroPoints = zeroPointsIn(attrs, role);
  requireValidModel(channel < scales.size() && channel < zeroPoints.size(), "an operand of dtype ", dtype,
                    " has no scale");
  const kernels::ByteFormat format{dtype == DataType::kInt8, scales[channel],
                                   static_cast<int32_t>(zeroPoints[channel])};
  requireValidModel(zeroPoints[channel] >= format.lowest() && zeroPoints[channel] <= format.highest(),
                    "the zero point ", zeroPoints[channel], " is outside the range of ", dtype);
  return format;
}

kernels::ByteResult byteResultIn(const Attributes& attrs) {
  const kernels::ByteFormat format = byteFormatIn(attrs, QuantizedRole::kOutput, attrs.type("out_type"));
  requireValidModel(format.scale > 0, "the output has the scale ", format.scale);
  const auto quantized = [&](float real) {
    const float value = std::round(real / format.scale) + static_cast<float>(format.zeroPoint);
    return static_cast<int32_t>(std::clamp<float>(value, format.lowest(), format.highest()));
  };
  const kernels::Activation activation = activationIn(attrs);
  return {format, quantized(activation.min), quantized(activation.max)};
}

}  // namespace sigrun::ops
