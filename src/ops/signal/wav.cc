// DecodeWav. Like TensorFlow's, it reads 16-bit PCM and nothing else.
#include <algorithm>
#include <cstring>

#include "ops/signal/tables.h"

namespace sigrun::ops {
namespace {

template <typename T>
T readAt(std::string_view bytes, size_t offset) {
  require(offset + sizeof(T) <= bytes.size(), "the WAV file is truncated");
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

/// The contents of the first RIFF chunk with this name.
std::string_view findChunk(std::string_view file, std::string_view name) {
  constexpr size_t kFileHeaderSize = 12;
  constexpr size_t kChunkHeaderSize = 8;
  for (file.remove_prefix(kFileHeaderSize); !file.empty();) {
    const auto size = readAt<uint32_t>(file, 4);
    require(size <= file.size() - kChunkHeaderSize, "the WAV file is truncated");
    if (file.starts_with(name)) return file.substr(kChunkHeaderSize, size);
    // Chunks are padded to an even size.
    file.remove_prefix(std::min(kChunkHeaderSize + size + size % 2, file.size()));
  }
  fail(ErrorCode::kExecution, "the WAV file has no \"", name, "\" chunk");
}

/// The "fmt " chunk.
struct WavFormat {
  uint16_t encoding;
  uint16_t channels;
  uint32_t sampleRate;
  uint32_t bytesPerSecond;
  uint16_t bytesPerFrame;
  uint16_t bitsPerSample;
};

void decodeWav(RunContext& op) {
  require(op.input(0).rank() == 0, "the contents must be a scalar, got shape ", op.input(0).shape());
  const std::string_view file = op.input(0).item<std::string>();
  require(file.size() >= 12 && file.starts_with("RIFF") && file.substr(8).starts_with("WAVE"), "the ", file.size(),
          " bytes are not a WAV file");
  const auto format = readAt<WavFormat>(findChunk(file, "fmt "), 0);
  constexpr int kPcm = 1;
  require(format.encoding == kPcm && format.bitsPerSample == 16, "only 16-bit PCM can be decoded, got format ",
          format.encoding, " with ", format.bitsPerSample, " bits");
  require(format.channels >= 1 && format.bytesPerFrame == 2 * format.channels &&
              format.bytesPerSecond == format.sampleRate * format.bytesPerFrame,
          "the WAV file's header contradicts itself");
  const std::string_view data = findChunk(file, "data");
  const int64_t storedFrames = data.size() / format.bytesPerFrame;

  const auto desired = [&](const char* name, int64_t stored) {
    const int64_t count = op.attrs().integer(name, -1);
    return count == -1 ? stored : count;
  };
  const int64_t frames = desired("desired_samples", storedFrames);
  const int64_t channels = desired("desired_channels", format.channels);
  // Missing frames are silent, and missing channels repeat the last.
  Tensor audio = Tensor::zeros(DataType::kFloat, {frames, channels});
  float* to = audio.mutableData<float>();
  for (int frame = 0; frame < std::min(frames, storedFrames); ++frame) {
    for (int channel = 0; channel < channels; ++channel) {
      const size_t offset = frame * format.bytesPerFrame + 2 * std::min(channel, format.channels - 1);
      *to++ = static_cast<float>(readAt<int16_t>(data, offset)) / 32768;
    }
  }
  op.setOutput(0, audio);
  op.setOutput(1, Tensor::scalar(static_cast<int32_t>(format.sampleRate)));
}

}  // namespace

OpTable wavOps() {
  static constexpr OpDefinition kTable[] = {{"DecodeWav", decodeWav}};
  return kTable;
}

}  // namespace sigrun::ops
