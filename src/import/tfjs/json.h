// Reading the JSON of a TF.js model, which is mostly protocol buffers in their JSON mapping.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

struct yyjson_doc;
struct yyjson_val;

namespace sigrun::tfjs {

/// A value of a JsonDocument. As in protocol buffers, one that is missing or of another kind reads as empty or zero.
class Json {
 public:
  explicit Json(yyjson_val* value = nullptr) : value_(value) {}

  bool exists() const;
  bool isText() const;
  Json operator[](const char* key) const;
  std::vector<Json> items() const;
  std::vector<std::pair<std::string_view, Json>> members() const;

  std::string_view text() const;
  bool flag() const;
  /// Both also read a number that is written as text, as 64-bit integers and infinities are.
  int64_t integer() const;
  double number() const;

 private:
  yyjson_val* value_;
};

class JsonDocument {
 public:
  /// Fails with `invalid-model`.
  explicit JsonDocument(std::string_view text);

  Json root() const;

 private:
  std::unique_ptr<yyjson_doc, void (*)(yyjson_doc*)> document_;
};

}  // namespace sigrun::tfjs
