#pragma once

#include <memory>
#include <string>

#include "import/importer.h"

namespace sigrun::tensorflow {

/// For a file that holds one GraphDef.
std::unique_ptr<Importer> openFrozenGraph(const FileSet& files, const std::string& entry);

}  // namespace sigrun::tensorflow
