// Fourier transforms over the last one to three axes, one axis at a time.
#include <algorithm>
#include <cstring>

#include "ops/signal/fourier_transform.h"
#include "ops/signal/tables.h"

namespace sigrun::ops {
namespace {

using Pair = FourierTransform::Pair;

bool isSinglePrecision(DataType dtype) { return dtype == DataType::kFloat || dtype == DataType::kComplex64; }

/// The lines of a tensor along one axis, as offsets in real numbers: a complex element counts as two.
struct Lines {
  Lines(const Tensor& tensor, int axis)
      : parts(isComplex(tensor.dtype()) ? 2 : 1),
        length(tensor.dim(axis)),
        inner(tensor.shape().product(axis + 1, tensor.rank())) {}

  size_t start(size_t line) const { return (line / inner * length * inner + line % inner) * parts; }
  /// From the first number of a line to its `index`th.
  size_t offset(size_t index) const { return parts == 1 ? index * inner : (index & ~size_t{1}) * inner + (index & 1); }

  size_t parts;
  size_t length;
  size_t inner;
};

/// Fills what the lines do not with zeros.
template <typename T>
void readLines(const Tensor& tensor, Lines lines, size_t first, size_t second, std::span<Pair> to) {
  const T* a = reinterpret_cast<const T*>(tensor.bytes()) + lines.start(first);
  const T* b = reinterpret_cast<const T*>(tensor.bytes()) + lines.start(second);
  const size_t count = std::min(to.size(), lines.length * lines.parts);
  for (size_t i = 0; i < count; ++i) {
    const size_t offset = lines.inner == 1 ? i : lines.offset(i);
    to[i] = Pair{a[offset], b[offset]};
  }
  std::fill(to.begin() + count, to.end(), Pair(0));
}

template <typename T>
void writeLines(std::span<const Pair> from, double scale, Tensor& tensor, Lines lines, size_t first, size_t second) {
  T* a = reinterpret_cast<T*>(tensor.mutableBytes()) + lines.start(first);
  T* b = reinterpret_cast<T*>(tensor.mutableBytes()) + lines.start(second);
  for (size_t i = 0; i < from.size(); ++i) {
    const size_t offset = lines.inner == 1 ? i : lines.offset(i);
    const Pair scaled = from[i] * scale;
    a[offset] = static_cast<T>(scaled[0]);
    b[offset] = static_cast<T>(scaled[1]);
  }
}

struct AxisStep {
  int axis;
  std::shared_ptr<FourierTransform> transform;
  TensorType result;

  void run(const Tensor& input, Tensor& output) const {
    const Lines from(input, axis), to(output, axis);
    const auto read = isSinglePrecision(input.dtype()) ? readLines<float> : readLines<double>;
    const auto write = isSinglePrecision(output.dtype()) ? writeLines<float> : writeLines<double>;
    const double scale = transform->kind().isInverse ? 1.0 / transform->kind().length : 1;
    const size_t count = output.size() / to.length;
    for (size_t line = 0; line < count; line += 2) {
      const size_t partner = std::min(line + 1, count - 1);
      read(input, from, line, partner, transform->input());
      write(transform->run(), scale, output, to, line, partner);
    }
  }
};

/// `lengths` are those of the signal along the last axes. If it is real, the last of them has the half spectrum.
Computation prepareTransform(PrepareContext& op, const Shape& lengths, bool isInverse, bool isReal, DataType dtype) {
  const TensorType& input = op.input(0);
  const int firstAxis = input.rank() - lengths.rank();
  Shape shape = input.shape().slice(0, firstAxis).append(lengths);
  if (isReal && !isInverse && lengths[-1] != 0) shape.set(-1, lengths[-1] / 2 + 1);
  op.declareOutput(0, dtype, shape);
  if (shape.elementCount() == 0) return {};

  auto& cache = op.cached<FourierTransformCache>([] { return FourierTransformCache(); });
  const DataType spectrumType = isSinglePrecision(dtype) ? DataType::kComplex64 : DataType::kComplex128;
  std::vector<AxisStep> steps;
  Shape current = input.shape();
  for (int step = 0; step < lengths.rank(); ++step) {
    // The real axis comes next to the real data.
    const int index = isInverse ? step : lengths.rank() - 1 - step;
    const int axis = firstAxis + index;
    const FourierTransform::Kind kind{static_cast<int>(lengths[index]), isInverse,
                                      isReal && index == lengths.rank() - 1};
    steps.push_back({axis, cache.get(index, kind), TensorType(spectrumType, current.set(axis, shape[axis]))});
  }

  return [steps](RunContext& run) {
    Tensor data = run.input(0);
    if (data.size() == 0) {
      std::memset(run.output(0).mutableBytes(), 0, run.output(0).byteSize());
      return;
    }
    for (const AxisStep& step : steps) {
      Tensor result = &step == &steps.back() ? run.output(0) : Tensor(step.result);
      step.run(data, result);
      data = result;
    }
  };
}

void requireTransformable(const TensorType& input, int rank, bool isRealInput) {
  require(input.rank() >= rank, "the input must have a rank of at least ", rank, ", got shape ", input.shape());
  if (!(isRealInput ? isFloating(input.dtype()) : isComplex(input.dtype()))) failUnsupportedType(input.dtype());
}

Computation prepareComplex(PrepareContext& op, int rank, bool isInverse) {
  const TensorType& input = op.input(0);
  requireTransformable(input, rank, false);
  return prepareTransform(op, input.shape().slice(input.rank() - rank), isInverse, false, input.dtype());
}

Computation prepareReal(PrepareContext& op, int rank, bool isInverse) {
  const TensorType& input = op.input(0);
  requireTransformable(input, rank, !isInverse);
  require(op.input(1).shape() == Shape{rank}, "fft_length must have shape [", rank, "], got ", op.input(1).shape());
  const Shape lengths(op.value(1).toIntegers());
  for (int axis = -rank; axis < 0; ++axis) {
    const int64_t needed = isInverse && axis == -1 ? lengths[axis] / 2 + 1 : lengths[axis];
    require(input.dim(axis) == 0 || input.dim(axis) >= needed, "an input of shape ", input.shape(),
            " is too short for fft_length ", lengths);
  }
  const DataType dtype =
      isInverse ? op.attrs().type("Treal", DataType::kFloat) : op.attrs().type("Tcomplex", DataType::kComplex64);
  if (!(isInverse ? isFloating(dtype) : isComplex(dtype))) failUnsupportedType(dtype);
  return prepareTransform(op, lengths, isInverse, true, dtype);
}

constexpr bool kForward = false;
constexpr bool kInverse = true;

template <int kRank, bool kIsInverse>
Computation complexTransform(PrepareContext& op) {
  return prepareComplex(op, kRank, kIsInverse);
}

template <int kRank, bool kIsInverse>
Computation realTransform(PrepareContext& op) {
  return prepareReal(op, kRank, kIsInverse);
}

}  // namespace

OpTable fftOps() {
  static constexpr OpDefinition kTable[] = {
      {"FFT", complexTransform<1, kForward>},    {"FFT2D", complexTransform<2, kForward>},
      {"FFT3D", complexTransform<3, kForward>},  {"IFFT", complexTransform<1, kInverse>},
      {"IFFT2D", complexTransform<2, kInverse>}, {"IFFT3D", complexTransform<3, kInverse>},
      {"RFFT", realTransform<1, kForward>},      {"RFFT2D", realTransform<2, kForward>},
      {"RFFT3D", realTransform<3, kForward>},    {"IRFFT", realTransform<1, kInverse>},
      {"IRFFT2D", realTransform<2, kInverse>},   {"IRFFT3D", realTransform<3, kInverse>},
  };
  return kTable;
}

}  // namespace sigrun::ops
