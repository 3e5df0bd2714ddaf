// Decoding a GraphDef and a SignatureDef from JSON.
#pragma once

#include "core/signature.h"
#include "import/tensorflow/source_graph.h"
#include "import/tfjs/json.h"
#include "import/tfjs/weights.h"

namespace sigrun::tfjs {

/// Const nodes get the weights that have their names.
tensorflow::SourceGraph parseGraph(Json graphDef, const Weights& weights);

TensorInfo parseTensorInfo(std::string_view key, Json info);

}  // namespace sigrun::tfjs
