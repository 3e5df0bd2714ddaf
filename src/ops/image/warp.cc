// Ops that sample an image at places that another input gives: boxes and projective transforms.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/resize.h"
#include "ops/image/pixels.h"
#include "ops/image/tables.h"

namespace sigrun::ops {
namespace {

Computation cropAndResize(PrepareContext& op) {
  const int64_t count = op.input(2).size();
  require(
      (op.input(2).rank() == 1 && op.input(1).shape() == Shape{count, 4}) || (count == 0 && op.input(1).size() == 0),
      "boxes and box_ind must have shapes [n, 4] and [n], got ", op.input(1).shape(), " and ", op.input(2).shape());
  const Shape shape = resizedShape(op, 3).set(0, count);
  const Shape& images = op.input(0).shape();
  require(images.product(1, 3) != 0, "an image must not be empty, got shape ", images);
  const std::string_view method = op.attrs().text("method", "bilinear");
  require(method == "bilinear" || method == "nearest", "unknown method ", method);
  op.declareOutput(0, DataType::kFloat, shape);

  const kernels::Crops crops{.geometry = {static_cast<int>(count),
                                          {static_cast<int>(images[1]), static_cast<int>(shape[1])},
                                          {static_cast<int>(images[2]), static_cast<int>(shape[2])},
                                          static_cast<int>(images[3])},
                             .isNearest = method == "nearest",
                             .outside = op.attrs().number("extrapolation_value", 0)};
  return [crops](RunContext& run) {
    const std::span<const float> boxes = run.input(1).values<float>();
    const std::span<const int32_t> sources = run.input(2).values<int32_t>();
    for (const float corner : boxes) require(std::isfinite(corner), "the boxes must be finite, got ", corner);
    const int64_t batch = run.input(0).dim(0);
    for (const int32_t source : sources)
      require(source >= 0 && source < batch, "box_ind ", source, " is not in [0, ", batch, ")");
    withPixels(run.input(0), run.state(), [&](const auto* pixels) {
      kernels::cropAndResize(crops, pixels, boxes.data(), sources.data(), run.output(0).mutableData<float>());
    });
  };
}

enum class FillMode { kConstant, kNearest, kReflect, kWrap };

FillMode fillModeOf(std::string_view name) {
  if (name == "CONSTANT") return FillMode::kConstant;
  if (name == "NEAREST") return FillMode::kNearest;
  if (name == "REFLECT") return FillMode::kReflect;
  require(name == "WRAP", "unknown fill_mode ", name);
  return FillMode::kWrap;
}

/// Brings a coordinate into an image of `size` pixels, unless the outside is constant.
float foldInside(float at, float size, FillMode mode) {
  if (mode == FillMode::kConstant) return at;
  const float last = size - 1;
  if (last > 0 && (at < 0 || at > last)) {
    if (mode == FillMode::kReflect) {
      at -= 2 * size * std::trunc(at / (2 * size));
      if (at < 0) at = at < -size ? at + 2 * size : -at - 1;
      if (at >= size) at = 2 * size - at - 1;
    } else if (mode == FillMode::kWrap) {
      at -= size * (std::trunc(at / last) - (at < 0 ? 1.0f : 0.0f));
    }
  }
  return std::max(std::min(at, last), 0.0f);
}

/// One image of any dtype, surrounded by a pixel that fills the outside.
struct FilledImage {
  const std::byte* pixels;
  const std::byte* fill;
  float height;
  float width;
  size_t pixelBytes;
  size_t rowBytes;

  /// The coordinates are whole numbers, or NaN.
  const std::byte* at(float y, float x) const {
    if (!(y >= 0 && y < height && x >= 0 && x < width)) return fill;
    return pixels + static_cast<size_t>(y) * rowBytes + static_cast<size_t>(x) * pixelBytes;
  }

  /// For float pixels.
  void interpolate(float y, float x, float* result) const {
    const float top = std::floor(y), bottom = top + 1;
    const float left = std::floor(x), right = left + 1;
    const auto floatsAt = [&](float row, float column) { return reinterpret_cast<const float*>(at(row, column)); };
    const float *topLeft = floatsAt(top, left), *topRight = floatsAt(top, right);
    const float *bottomLeft = floatsAt(bottom, left), *bottomRight = floatsAt(bottom, right);
    for (size_t i = 0; i < pixelBytes / sizeof(float); ++i) {
      result[i] = (bottom - y) * ((right - x) * topLeft[i] + (x - left) * topRight[i]) +
                  (y - top) * ((right - x) * bottomLeft[i] + (x - left) * bottomRight[i]);
    }
  }
};

void project(const FilledImage& image, const float* matrix, FillMode mode, bool isBilinear, Tensor result) {
  std::byte* to = result.mutableBytes();
  const int64_t height = result.dim(0), width = result.dim(1);
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column, to += image.pixelBytes) {
      const auto y = static_cast<float>(row), x = static_cast<float>(column);
      const float depth = matrix[6] * x + matrix[7] * y + 1;
      const float sourceX = foldInside((matrix[0] * x + matrix[1] * y + matrix[2]) / depth, image.width, mode);
      const float sourceY = foldInside((matrix[3] * x + matrix[4] * y + matrix[5]) / depth, image.height, mode);
      if (isBilinear && depth != 0) {
        image.interpolate(sourceY, sourceX, reinterpret_cast<float*>(to));
      } else {
        std::memcpy(to, depth != 0 ? image.at(std::round(sourceY), std::round(sourceX)) : image.fill, image.pixelBytes);
      }
    }
  }
}

/// V3 has the fill value as a fourth input.
Computation projectiveTransform(PrepareContext& op) {
  const int64_t batch = op.input(0).dim(0);
  const DataType dtype = op.input(0).dtype();
  if (!isFloating(dtype) && !isInteger(dtype)) failUnsupportedType(dtype);
  op.declareOutput(0, dtype, resizedShape(op, 2));
  const Shape& transforms = op.input(1).shape();
  require(transforms == Shape{batch, 8} || transforms == Shape{1, 8}, "the transforms must have shape [", batch,
          " or 1, 8], got ", transforms);
  require(op.inputCount() < 4 || op.input(3).rank() == 0, "fill_value must be a scalar");
  const std::string_view interpolation = op.attrs().text("interpolation");
  require(interpolation == "NEAREST" || interpolation == "BILINEAR", "unknown interpolation ", interpolation);
  const FillMode mode = fillModeOf(op.attrs().text("fill_mode", "CONSTANT"));

  return [mode, dtype, isBilinear = interpolation == "BILINEAR"](RunContext& run) {
    const DataType working = isBilinear ? DataType::kFloat : dtype;
    const Tensor images = castPixels(run.input(0), working, run.state());
    Tensor fill(DataType::kFloat, {images.dim(3)});
    std::ranges::fill(fill.mutableValues<float>(), run.inputCount() > 3 ? run.input(3).item<float>() : 0);
    fill = castPixels(castPixels(fill, dtype, run.state()), working, run.state());

    Tensor& output = run.output(0);
    const Tensor results = working == dtype ? output : Tensor(working, output.shape());
    const Tensor& matrices = run.input(1);
    for (int64_t index = 0; index < images.dim(0); ++index) {
      const FilledImage image{images.row(index).bytes(),
                              fill.bytes(),
                              static_cast<float>(images.dim(1)),
                              static_cast<float>(images.dim(2)),
                              static_cast<size_t>(fill.byteSize()),
                              static_cast<size_t>(fill.byteSize() * images.dim(2))};
      project(image, matrices.row(index % matrices.dim(0)).data<float>(), mode, isBilinear, results.row(index));
    }
    if (working != dtype) copyElements(castPixels(results, dtype, run.state()), 0, output, 0, output.size());
  };
}

}  // namespace

OpTable warpOps() {
  static constexpr OpDefinition kTable[] = {
      {"CropAndResize", cropAndResize},
      {"ImageProjectiveTransformV2", projectiveTransform},
      {"ImageProjectiveTransformV3", projectiveTransform},
  };
  return kTable;
}

}  // namespace sigrun::ops
