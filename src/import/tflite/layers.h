// What the mappings of layers share with those of custom and recurrent ops.
#pragma once

#include <cstdint>

#include "import/tflite/op_site.h"

namespace sigrun::tflite {

/// "padding", "strides" and "dilations" of an op on images, from its options of the same meaning.
Attributes windowAttributes(const Attributes& options, bool isSame);

/// Whether the integer kernels can take `weights` as they are, given the axis of their output channels.
bool isIntegerFilter(const TensorSpec& weights, int channelAxis);

/// The real product of `x` and the transposed matrix `weights`, each of which is stored as its tensor says.
Value multiplyByWeights(const NodeWriter& nodes, Value x, const TensorSpec& xTensor, Value weights,
                        const TensorSpec& weightsTensor);

/// Adds the input `bias` of the site, if it is there.
Value withBias(const OpSite& site, Value x, int bias);

}  // namespace sigrun::tflite
