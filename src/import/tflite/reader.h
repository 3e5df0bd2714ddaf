#pragma once

#include <string>

#include "import/importer.h"
#include "import/tflite/model_spec.h"

namespace sigrun::tflite {

/// Reads and checks the whole file. Its bytes are freed before its constants are loaded, so that the weights are never
/// in memory twice.
ModelSpec readModel(const FileSet& files, const std::string& path);

/// The ZIP archive that tools for TFLite metadata append to a model, as a file of its own. Empty if there is none.
std::string readAttachedArchive(const FileSet& files, const std::string& path);

}  // namespace sigrun::tflite
