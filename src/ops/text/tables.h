// Strings and parsing.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable crossOps();
OpTable decodingOps();
OpTable exampleOps();
OpTable formattingOps();
OpTable hashOps();
OpTable stringJoinOps();
OpTable letterCaseOps();
OpTable regexOps();
OpTable substringOps();
OpTable unicodeOps();

inline std::vector<OpTable> textTables() {
  return {crossOps(),      decodingOps(),   exampleOps(), formattingOps(), hashOps(),
          stringJoinOps(), letterCaseOps(), regexOps(),   substringOps(),  unicodeOps()};
}

}  // namespace sigrun::ops
