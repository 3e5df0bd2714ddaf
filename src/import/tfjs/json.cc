#include "import/tfjs/json.h"

#include <yyjson.h>

#include <cstdlib>
#include <cstring>

#include "core/error.h"
#include "core/memory_account.h"

namespace sigrun::tfjs {
namespace {

/// An exception would leak what yyjson holds.
void* reallocate(void* /*context*/, void* block, size_t oldSize, size_t size) try {
  void* larger = allocateCounted(size);
  if (larger == nullptr || block == nullptr) return larger;
  std::memcpy(larger, block, oldSize);
  freeCounted(block);
  return larger;
} catch (const Error&) {
  return nullptr;
}

constexpr yyjson_alc kCountedAllocator = {
    .malloc = [](void* context, size_t size) { return reallocate(context, nullptr, 0, size); },
    .realloc = reallocate,
    .free = [](void* /*context*/, void* block) { freeCounted(block); },
};

}  // namespace

bool Json::exists() const { return value_ != nullptr && !yyjson_is_null(value_); }
bool Json::isText() const { return yyjson_is_str(value_); }
Json Json::operator[](const char* key) const { return Json(yyjson_obj_get(value_, key)); }

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  yyjson_arr_iter iterator = yyjson_arr_iter_with(value_);
  while (yyjson_val* item = yyjson_arr_iter_next(&iterator)) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  yyjson_obj_iter iterator = yyjson_obj_iter_with(value_);
  while (yyjson_val* key = yyjson_obj_iter_next(&iterator))
    members.emplace_back(Json(key).text(), yyjson_obj_iter_get_val(key));
  return members;
}

std::string_view Json::text() const {
  return isText() ? std::string_view(yyjson_get_str(value_), yyjson_get_len(value_)) : std::string_view();
}

bool Json::flag() const { return yyjson_get_bool(value_); }

int64_t Json::integer() const {
  return isText() ? std::strtoll(yyjson_get_str(value_), nullptr, 10) : yyjson_get_sint(value_);
}

double Json::number() const { return isText() ? std::strtod(yyjson_get_str(value_), nullptr) : yyjson_get_num(value_); }

JsonDocument::JsonDocument(std::string_view text) : document_(nullptr, yyjson_doc_free) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  yyjson_read_err error;
  // It writes to the text only if asked to parse in place.
  document_.reset(yyjson_read_opts(const_cast<char*>(text.data()), text.size(), 0, &kCountedAllocator, &error));
  if (error.code == YYJSON_READ_ERROR_MEMORY_ALLOCATION)
    fail(ErrorCode::kLimit, "its JSON needs more than maxMemory or the heap allows");
  requireValidModel(document_ != nullptr, "its JSON is truncated or corrupt: ", error.msg, " at byte ", error.pos);
}

Json JsonDocument::root() const { return Json(yyjson_doc_get_root(document_.get())); }

}  // namespace sigrun::tfjs
