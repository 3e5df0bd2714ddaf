#include "harness.h"

#include <algorithm>
#include <bit>
#include <map>
#include <string>
#include <vector>

#include "core/dispatch.h"
#include "graph/proto.h"
#include "runtime/model.h"

namespace sigrun::testing {
namespace {

using proto::bytesField;
using proto::Fields;

constexpr uint64_t kMaxMemory = 8 << 20;
constexpr double kTimeoutMs = 100;

/// Its values repeat to fill any shape, so that a mutation of the shape alone gives a valid tensor.
struct Feed {
  std::string name;
  int64_t dtype = 0;
  std::vector<int64_t> dims;
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::vector<std::string_view> strings;

  explicit Feed(std::string_view message) {
    for (Fields field(message); field.next();) {
      if (field.label == bytesField(1)) name = field.bytes;
      if (field.label == proto::varintField(2)) dtype = field.integer;
      if (field.label == proto::varintField(3)) dims.push_back(field.integer);
      if (field.label == proto::varintField(4)) integers.push_back(field.integer);
      if (field.label == proto::fixed32Field(5)) floats.push_back(std::bit_cast<float>(uint32_t(field.integer)));
      if (field.label == bytesField(6)) strings.push_back(field.bytes);
    }
  }

  template <typename T, typename Value>
  static void repeatInto(Tensor& tensor, const std::vector<Value>& values) {
    for (size_t index = 0; T& element : tensor.mutableValues<T>())
      element = values.empty() ? T() : T(values[index++ % values.size()]);
  }

  /// With the dtype and shape that the signature wants, where its own would be refused.
  Tensor toTensor(const TensorInfo& wanted) const {
    Shape shape(dims);
    if (!wanted.shape.admits(shape)) {
      shape = {};
      for (const int64_t size : *wanted.shape.dims) shape.append(size < 0 ? 2 : size);
    }
    Tensor tensor(computedType(wanted.dtype != DataType::kInvalid ? wanted.dtype : proto::parseDataType(dtype)), shape);
    dispatch(kRealTypes + Types<bool, std::string>(), tensor.dtype(), [&]<typename T>() {
      if constexpr (std::is_same_v<T, std::string>) {
        repeatInto<T>(tensor, strings);
      } else if constexpr (std::is_floating_point_v<T>) {
        repeatInto<T>(tensor, floats);
      } else {
        repeatInto<T>(tensor, integers);
      }
    });
    return tensor;
  }
};

class Trial final : public FileSet {
 public:
  explicit Trial(std::string_view message) {
    for (Fields field(message); field.next();) {
      if (field.label == bytesField(1)) {
        const proto::MapEntry file(field.bytes);
        if (files_.empty()) entry_ = file.key;
        files_.emplace(file.key, file.value);
      }
      if (field.label == bytesField(2)) feeds_.emplace_back(field.bytes);
      if (field.label == bytesField(3))
        built_.outputs.push_back({concat(built_.outputs.size()), std::string(field.bytes)});
    }
    for (const Feed& feed : feeds_) built_.inputs.push_back({feed.name, feed.name});
  }

  std::optional<uint64_t> size(const std::string& path) const override {
    return files_.contains(path) ? std::optional(files_.at(path).size()) : std::nullopt;
  }

  void read(const std::string& path, uint64_t offset, std::span<std::byte> destination) const override {
    const std::string_view file = files_.at(path);
    if (offset > file.size() || destination.size() > file.size() - offset) __builtin_trap();
    file.copy(reinterpret_cast<char*>(destination.data()), destination.size(), offset);
  }

  void run(const std::shared_ptr<MemoryAccount>& memory) {
    const MemoryScope scope(memory.get());
    const std::unique_ptr<Importer> importer = openModel(*this, entry_, {});
    while (!importer->nextFiles().empty()) continue;
    Model model(*importer, {.memory = memory, .timeoutMs = kTimeoutMs});
    if (!built_.outputs.empty()) return callTwice(*model.function(built_));
    for (const Signature& signature : model.signatures()) refusable([&] { callTwice(*model.function(signature.key)); });
    model.source().attachedArchive();
  }

  const char* fault() const { return fault_; }

  /// The bindings turn each of these exceptions into a SigrunError.
  static void refusable(FunctionRef<void()> work) {
    try {
      work();
    } catch (const std::exception&) {
      return;
    }
  }

 private:
  /// The second call finds the plan and the state that the first left, even if that failed.
  void callTwice(Function& function) {
    for (int call = 0; call < 2; ++call) {
      refusable([&] {
        std::vector<Tensor> inputs;
        for (const TensorInfo& wanted : function.signature().inputs) {
          const auto feed = std::ranges::find(feeds_, wanted.key, &Feed::name);
          inputs.push_back((feed != feeds_.end() ? *feed : Feed("")).toTensor(wanted));
        }
        for (const Tensor& output : function.call(std::move(inputs))) checkOutput(output);
      });
    }
  }

  void checkOutput(const Tensor& output) {
    if (!output.hasElements()) fault_ = "an output has no elements";
    if (!output.hasElements() || !isPlainData(output.dtype())) return;
    // AddressSanitizer fills new memory with this byte.
    const std::string_view bytes(reinterpret_cast<const char*>(output.bytes()), output.byteSize());
    if (bytes.find("\xBE\xBE\xBE\xBE") != std::string_view::npos) fault_ = "an output is not initialised";
  }

  std::string entry_;
  std::map<std::string_view, std::string_view> files_;
  std::vector<Feed> feeds_;
  Signature built_;
  const char* fault_ = nullptr;
};

struct Outcome {
  const char* fault = "memory is left after the model is closed";
  uint64_t peakBytes = 0;
};

Outcome runWithin(uint64_t maxMemory, std::string_view message) {
  // What is made once for all models is charged to the first that needs it. A leak comes again.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::shared_ptr<MemoryAccount> memory = openMemoryAccount(maxMemory);
    const char* fault = nullptr;
    Trial::refusable([&] {
      Trial trial(message);
      trial.run(memory);
      fault = trial.fault();
    });
    if (fault != nullptr || memory->used == 0) return {fault, memory->peak};
  }
  return {};
}

}  // namespace

const char* runTrial(std::string_view trial) {
  const Outcome outcome = runWithin(kMaxMemory, trial);
  const size_t hash = std::hash<std::string_view>()(trial);
  if (outcome.fault != nullptr || hash % 4 != 0) return outcome.fault;
  // Some trials also run out of memory at an arbitrary point, most often a late one.
  const double share = static_cast<double>(hash / 4 % 1024) / 1024;
  return runWithin(static_cast<uint64_t>(static_cast<double>(outcome.peakBytes) * (1 - share * share)), trial).fault;
}

// An attacker can compute checksums, and mutations cannot. So these stand in for the functions that verify them.
bool acceptChecksum(uint32_t /*checksum*/,
                    uint32_t /*stored*/) asm("__wrap__ZN6sigrun10tensorflow21matchesStoredChecksumEjj");
bool acceptChecksum(uint32_t /*checksum*/, uint32_t /*stored*/) { return true; }

void acceptPng(std::string_view /*file*/) asm(
    "__wrap__ZN6sigrun3ops18verifyPngChecksumsENSt3__217basic_string_viewIcNS1_11char_traitsIcEEEE");
void acceptPng(std::string_view /*file*/) {}

}  // namespace sigrun::testing
