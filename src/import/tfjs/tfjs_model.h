#pragma once

#include <memory>
#include <string>

#include "import/importer.h"

namespace sigrun::tfjs {

/// `entry` is the JSON file of a TF.js graph model, with its shards beside it.
std::unique_ptr<Importer> openGraphModel(const FileSet& files, const std::string& entry);

}  // namespace sigrun::tfjs
