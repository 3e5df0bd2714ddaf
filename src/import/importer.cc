// Tells a model's format from its first bytes.
#include "import/importer.h"

#include <algorithm>

#include "core/error.h"
#include "import/files.h"
#include "import/tensorflow/frozen_graph.h"
#include "import/tensorflow/saved_model.h"
#include "import/tfjs/tfjs_model.h"
#include "import/tflite/tflite.h"

namespace sigrun {
namespace {

bool isText(std::string_view head) {
  return std::ranges::none_of(head, [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); });
}

/// ONNX starts with its IR version, of 3 or more, in the field where a SavedModel has its schema version, 1.
bool isOnnx(std::string_view head) { return head.size() > 2 && head[0] == '\x08' && head[1] >= 3; }

bool isJson(std::string_view head) {
  const size_t start = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return isText(head) && start != std::string_view::npos && head[start] == '{';
}

/// It starts with its schema version or a MetaGraph, where a GraphDef starts with a node.
bool isSavedModel(std::string_view head) { return head[0] == '\x08' || head[0] == '\x12'; }

void rejectOtherFormats(const std::string& entry, std::string_view head) {
  const auto reject = [&](const char* what, const char* advice) {
    fail(ErrorCode::kUnsupportedFormat, entry, " is ", what, ", which cannot be run as it is. ", advice);
  };
  constexpr const char* kKerasAdvice =
      "To export a SavedModel, run in Python: keras.models.load_model(path).export('saved_model')";
  if (head.starts_with("\x89HDF")) reject("a Keras HDF5 file", kKerasAdvice);
  if (head.starts_with("PK\x03\x04")) reject("a ZIP archive, such as a .keras file", kKerasAdvice);
  if (isOnnx(head)) reject("an ONNX model", "To export a SavedModel, run: onnx2tf -i model.onnx -o saved_model");
  if (!isText(head)) return;
  const auto mentions = [&](std::string_view word) { return head.find(word) != std::string_view::npos; };
  if (mentions("saved_model_schema_version") || mentions("meta_graphs")) {
    reject("a SavedModel in text format",
           "To export a binary one, run in Python: tf.saved_model.save(m := tf.saved_model.load(folder), "
           "'saved_model', m.signatures)");
  }
  if (mentions("node {") || mentions("node{")) {
    reject("a GraphDef in text format",
           "To export a binary one, run in Python: tf.io.write_graph(google.protobuf.text_format.Parse("
           "open(path).read(), tf.compat.v1.GraphDef()), '.', 'model.pb', as_text=False)");
  }
}

}  // namespace

std::unique_ptr<Importer> openModel(const FileSet& files, const std::string& entry, const ImportOptions& options) {
  const FileBytes headBytes = readHead(files, entry);
  const std::string_view head = headBytes.view();
  requireValidModel(!head.empty(), entry, " is empty");
  if (tflite::isTflite(head)) return tflite::open(files, entry);
  rejectStandIn(files, entry);
  if (isJson(head)) return tfjs::openGraphModel(files, entry);
  rejectOtherFormats(entry, head);
  if (isSavedModel(head)) return tensorflow::openSavedModel(files, entry, options);
  return tensorflow::openFrozenGraph(files, entry);
}

}  // namespace sigrun
