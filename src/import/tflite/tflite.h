// The importer of .tflite files. A file is read into a ModelSpec (reader.h), from which the graph of each signature is
// written (graph_converter.h) by the mappings of TFLite's ops onto ours (op_mapping.h).
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "import/importer.h"

namespace sigrun::tflite {

/// From the first bytes of a file.
bool isTflite(std::string_view head);

std::unique_ptr<Importer> open(const FileSet& files, const std::string& entry);

}  // namespace sigrun::tflite
