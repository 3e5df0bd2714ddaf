// An operator's options as attributes.
#pragma once

#include <string_view>

#include "graph/attributes.h"
#include "import/tflite/flat_table.h"

namespace sigrun::tflite {

/// `layout` has a word for each field in the order of their numbers: "name:kind", "name:kind=digit" if its default is
/// not 0, or "-" to skip it. The kinds are b (an enum in a byte), f (a flag), i (int32), l (int64), r (float),
/// t (a TensorType), s (a string), I (a vector of int32) and R (a vector of float).
Attributes readBuiltinOptions(const FlatTable& table, std::string_view layout);

/// The options of a custom op that are a C struct of int32, whose members `names` lists.
Attributes readStructOptions(std::string_view bytes, std::string_view names);

/// The options of a custom op that are a FlexBuffer map of flags and numbers.
Attributes readMapOptions(std::string_view bytes);

/// The options of a Flex op, as the texts "op" and "node_def".
Attributes readFlexOptions(std::string_view bytes);

}  // namespace sigrun::tflite
