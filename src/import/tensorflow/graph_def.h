// Decoding the messages of a GraphDef.
#pragma once

#include <string>
#include <string_view>

#include "import/importer.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

SourceGraph parseGraphDef(std::string_view message);
/// Reads the file in pieces, so that a frozen graph's weights are never in memory twice.
SourceGraph readGraphDef(const FileSet& files, const std::string& path);

SourceFunction parseFunction(std::string_view functionDef);
NodeAttributes parseNodeAttributes(std::string_view nodeDef, Level level);

/// Stores an attribute, unless it is one of the hints that TensorFlow starts with an underscore.
void addAttribute(NodeAttributes& attributes, std::string_view name, Attributes::Value value);
void addFunctionAttribute(NodeAttributes& attributes, std::string_view name, std::vector<std::string> functions);

}  // namespace sigrun::tensorflow
