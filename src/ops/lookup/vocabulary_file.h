#pragma once

#include <string_view>

#include "core/tensor.h"
#include "graph/attributes.h"

namespace sigrun::ops {

struct Vocabulary {
  Tensor keys;
  Tensor values;
};

/// One entry from each line of a text file, as the attributes of InitializeTableFromTextFile say.
Vocabulary readVocabulary(std::string_view contents, const Attributes& attrs, DataType keyDtype, DataType valueDtype);

}  // namespace sigrun::ops
