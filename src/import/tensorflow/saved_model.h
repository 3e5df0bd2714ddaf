#pragma once

#include <memory>
#include <string>

#include "import/importer.h"

namespace sigrun::tensorflow {

/// `entry` is a saved_model.pb, with the folders "variables" and "assets" beside it.
std::unique_ptr<Importer> openSavedModel(const FileSet& files, const std::string& entry, const ImportOptions& options);

}  // namespace sigrun::tensorflow
