// A kernels::Activation as attributes: of an `_Activation` node, or of a node that has one fused into it.
#pragma once

#include "graph/attributes.h"
#include "kernels/activation.h"

namespace sigrun::ops {

void setActivation(Attributes& attrs, const kernels::Activation& activation);
/// Of kind kNone if there is none.
kernels::Activation activationIn(const Attributes& attrs);

}  // namespace sigrun::ops
