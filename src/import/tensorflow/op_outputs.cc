#include "import/tensorflow/op_outputs.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/limits.h"
#include "import/tensorflow/op_output_table.h"

namespace sigrun::tensorflow {
namespace {

/// Takes what follows the first `separator` off `text`.
std::string_view takeSuffix(std::string_view& text, char separator) {
  const size_t position = text.find(separator);
  if (position == std::string_view::npos) return {};
  const std::string_view suffix = text.substr(position + 1);
  text = text.substr(0, position);
  return suffix;
}

/// Goes through the output arguments of a node, as op_output_table.h writes them.
class OutputArguments {
 public:
  explicit OutputArguments(const SourceNode& node) : node_(node) {
    const auto isBefore = [&](const char* line) { return std::strcmp(line, node.op.c_str()) < 0; };
    const auto* found = std::ranges::partition_point(kOpOutputs, isBefore);
    std::string_view line = found != std::end(kOpOutputs) ? *found : "";
    const std::string_view outputs = takeSuffix(line, ' ');
    isListed_ = line == node.op;
    rest_ = isListed_ ? outputs : ":T";
  }

  bool next() {
    first_ += count_;
    if (rest_.empty()) return false;
    name_ = rest_;
    rest_ = takeSuffix(name_, ' ');
    const std::string_view countAttr = takeSuffix(name_, '*');
    fallback_ = takeSuffix(name_, '=');
    typeAttr_ = takeSuffix(name_, ':');
    isTypeList_ = typeAttr_.ends_with('+');
    if (isTypeList_) {
      typeAttr_.remove_suffix(1);
      count_ = static_cast<int64_t>(node_.attrs().types(typeAttr_).size());
    } else {
      count_ =
          countAttr.empty() ? 1 : std::clamp<int64_t>(node_.attrs().integer(countAttr, 0), 0, limits::kNodeOutputs);
    }
    return true;
  }

  bool isListed() const { return isListed_; }
  std::string_view name() const { return name_; }
  int64_t first() const { return first_; }
  int64_t end() const { return first_ + count_; }

  DataType typeAt(int64_t index) const {
    if (isTypeList_) return node_.attrs().types(typeAttr_)[index - first_];
    const Attributes::Value* attr = node_.attrs().find(typeAttr_);
    if (const DataType* dtype = std::get_if<DataType>(attr)) return computedType(*dtype);
    int number = 0;
    std::from_chars(fallback_.data(), fallback_.data() + fallback_.size(), number);
    return computedType(static_cast<DataType>(number));
  }

 private:
  const SourceNode& node_;
  bool isListed_ = false;
  std::string_view rest_;
  std::string_view name_;
  std::string_view typeAttr_;
  std::string_view fallback_;
  bool isTypeList_ = false;
  int64_t first_ = 0;
  int64_t count_ = 0;
};

}  // namespace

int64_t firstIndexOfOutput(const SourceNode& node, std::string_view name) {
  for (OutputArguments argument(node); argument.next();) {
    if (argument.name() == name) return argument.first();
  }
  return 0;
}

std::optional<int64_t> outputCount(const SourceNode& node) {
  OutputArguments arguments(node);
  while (arguments.next()) {
  }
  return arguments.isListed() ? std::optional(arguments.first()) : std::nullopt;
}

DataType outputType(const SourceNode& node, int index) {
  for (OutputArguments argument(node); argument.next();) {
    if (index < argument.end()) return argument.typeAt(index);
  }
  return DataType::kInvalid;
}

}  // namespace sigrun::tensorflow
