// A kernels::Activation as attributes: of an `_Activation` node, or of a node that has one fused into it.
#pragma once

#include <string_view>

#include "graph/attributes.h"
#include "kernels/activation.h"

namespace sigrun::ops {

void setActivation(Attributes& attrs, const kernels::Activation& activation);
/// Of kind kNone if there is none.
kernels::Activation activationIn(const Attributes& attrs);

/// What a float node with this op computes, such as Relu or `_Activation`. Of kind kNone for any other op.
kernels::Activation activationOf(std::string_view op, const Attributes& attrs);

}  // namespace sigrun::ops
