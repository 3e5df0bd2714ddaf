// Files that TensorFlow cannot be the reference for: those past our limits, and damaged ones.
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <memory>
#include <string>

#include "core/memory_account.h"
#include "ops/evaluate.h"
#include "support/errors.h"
#include "support/random.h"

namespace sigrun {
namespace {

using namespace std::string_literals;

std::string bigEndian16(int value) { return {static_cast<char>(value >> 8), static_cast<char>(value)}; }
std::string littleEndian16(int value) { return {static_cast<char>(value), static_cast<char>(value >> 8)}; }

// Files whose header claims a square of any size, and whose data is that of a single pixel.

std::string jpegOfSide(int side) {
  const std::string oneHuffmanCode = "\1"s + std::string(16, '\0');
  return "\xFF\xD8\xFF\xDB\0\x43\0"s + std::string(64, '\1') + "\xFF\xC0\0\x0B\x08"s + bigEndian16(side) +
         bigEndian16(side) + "\1\1\x11\0\xFF\xC4\0\x26\0"s + oneHuffmanCode + "\x10" + oneHuffmanCode +
         "\xFF\xDA\0\x08\1\1\0\0\x3F\0\x3F\xFF\xD9"s;
}

/// With the checksum that zlib's crc32() gives for each chunk.
std::string pngOfSide(int side) {
  const std::string length = "\0\0"s + bigEndian16(side);
  const std::map<int, std::string> headerChecksums = {
      {1, "\x3A\x7E\x9B\x55"s}, {2000, "\xBF\x53\x9B\xA5"s}, {12000, "\x74\x2E\xD3\x2D"s}};
  return "\x89PNG\r\n\x1A\n\0\0\0\x0DIHDR"s + length + length + "\x08\0\0\0\0"s + headerChecksums.at(side) +
         "\0\0\0\x0DIDAT\x78\1\1\2\0\xFD\xFF\0\x7F\0\0\0\0\x71\x04\x9E\x34\0\0\0\0IEND\xAE\x42\x60\x82"s;
}

std::string gifOfSide(int side) {
  return "GIF89a" + littleEndian16(side) + littleEndian16(side) +
         "\x80\0\0\1\2\3\4\5\6,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"s;
}

std::string bmpOfSide(int side) {
  const std::string length = littleEndian16(side) + "\0\0"s;
  return "BM\x3A\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"s + length + length + "\1\0\x18\0"s + std::string(28, '\0');
}

constexpr std::string (*kFormats[])(int) = {jpegOfSide, pngOfSide, gifOfSide, bmpOfSide};

/// The error of decoding with a megabyte to spare, all of which must be given back.
std::string errorOfDecoding(const std::string& file) {
  const auto account = openMemoryAccount(1 << 20);
  const std::string error = testing::errorOf([&] {
    const MemoryScope scope(account.get());
    ModelState state;
    evaluate("DecodeImage", {Tensor::scalar(file)}, {}, state);
  });
  REQUIRE(account->used == 0);
  return error;
}

TEST_CASE("an image past the pixel limit is refused by its header", "[decode]") {
  for (const auto fileOfSide : kFormats) {
    CHECK(errorOfDecoding(fileOfSide(1)) == "no error");
    CHECK(errorOfDecoding(fileOfSide(12000)) ==
          "limit: an image of 12000 x 12000 is above the limit of 134217728 pixels");
  }
}

TEST_CASE("the decoders' memory counts towards the model's limit", "[decode]") {
  for (const auto fileOfSide : {jpegOfSide, pngOfSide, gifOfSide}) {
    CHECK(errorOfDecoding(fileOfSide(2000)).starts_with("limit: "));
  }
}

TEST_CASE("a PNG with a changed pixel is refused", "[decode]") {
  std::string file = pngOfSide(1);
  file[file.find('\x7F')] = '\x7E';
  CHECK(errorOfDecoding(file).ends_with("a checksum does not match"));
}

TEST_CASE("a damaged image is decoded or refused, and leaks nothing", "[decode]") {
  testing::Random random(1);
  for (const auto fileOfSide : kFormats) {
    const std::string file = fileOfSide(1);
    int refusals = 0;
    for (int position = 0; position < file.size(); ++position) {
      std::string damaged = file;
      damaged[position] = static_cast<char>(random.integer(0, 255));
      for (const std::string& variant : {damaged, file.substr(0, position)})
        refusals += errorOfDecoding(variant) != "no error";
    }
    CHECK(refusals > file.size());
  }
}

}  // namespace
}  // namespace sigrun
