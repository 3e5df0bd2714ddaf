#include "import/tflite/options.h"

#include <flatbuffers/flexbuffers.h>

#include <cstring>

#include "core/error.h"
#include "import/tflite/stored_tensor.h"

namespace sigrun::tflite {
namespace {

std::string_view takeWord(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

Attributes::Value readField(const FlatTable& table, int field, char kind, uint8_t fallback) {
  switch (kind) {
    case 'b': return int64_t{table.scalar<uint8_t>(field, fallback)};
    case 'f': return table.scalar<uint8_t>(field, fallback) != 0;
    case 'i': return int64_t{table.scalar<int32_t>(field, fallback)};
    case 'l': return table.scalar<int64_t>(field, fallback);
    case 'r': return table.scalar<float>(field, fallback);
    case 't': return elementFormat(table.scalar<uint8_t>(field, fallback)).savedType;
    case 's': return std::string(table.text(field));
    case 'I': return table.list<int32_t, int64_t>(field);
    default: return table.list<float>(field);
  }
}

flexbuffers::Reference verifiedRoot(std::string_view bytes) {
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  std::vector<uint8_t> visited;  // Keeps the check linear where values are shared.
  requireValidModel(flexbuffers::VerifyBuffer(start, bytes.size(), &visited), "its options are corrupt");
  return flexbuffers::GetRoot(start, bytes.size());
}

}  // namespace

Attributes readBuiltinOptions(const FlatTable& table, std::string_view layout) {
  Attributes options;
  for (int field = 0; !layout.empty(); ++field) {
    const std::string_view word = takeWord(layout);
    if (word == "-") continue;
    const size_t colon = word.find(':');
    const int fallback = word.find('=') != std::string_view::npos ? word.back() - '0' : 0;
    options.set(word.substr(0, colon), readField(table, field, word[colon + 1], fallback));
  }
  return options;
}

Attributes readStructOptions(std::string_view bytes, std::string_view names) {
  Attributes options;
  for (int32_t member = 0; !names.empty(); bytes.remove_prefix(sizeof member)) {
    requireValidModel(bytes.size() >= sizeof member, "its options are cut short");
    std::memcpy(&member, bytes.data(), sizeof member);
    options.setInteger(takeWord(names), member);
  }
  return options;
}

Attributes readMapOptions(std::string_view bytes) {
  constexpr size_t kMostOptions = 100;
  const flexbuffers::Map map = verifiedRoot(bytes).AsMap();
  requireValidModel(map.size() <= kMostOptions, "it has ", map.size(), " options");
  Attributes options;
  for (size_t index = 0; index < map.size(); ++index) {
    const std::string_view name = map.Keys()[index].AsKey();
    const flexbuffers::Reference value = map.Values()[index];
    if (value.IsBool()) options.setFlag(name, value.AsBool());
    if (value.IsIntOrUint()) options.setInteger(name, value.AsInt64());
    if (value.IsFloat()) options.setNumber(name, value.AsFloat());
  }
  return options;
}

Attributes readFlexOptions(std::string_view bytes) {
  const flexbuffers::Vector parts = verifiedRoot(bytes).AsVector();
  requireValidModel(parts[0].IsString() && parts[1].IsString(), "its options hold no TensorFlow node");
  Attributes options;
  options.setText("op", parts[0].AsString().str()).setText("node_def", parts[1].AsString().str());
  return options;
}

}  // namespace sigrun::tflite
