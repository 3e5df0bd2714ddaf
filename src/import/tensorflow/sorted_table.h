#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace sigrun::tensorflow {

/// All keys and values of a table in LevelDB's format, which a checkpoint's index has. Checksums are verified.
std::unordered_map<std::string, std::string> readSortedTable(std::string_view file);

}  // namespace sigrun::tensorflow
