// Padding, and trading blocks of space for batch or depth.
#include <algorithm>

#include "ops/array/copy_plan.h"
#include "ops/array/operands.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

/// What is added to, or cropped from, the two ends of each axis.
struct Margins {
  Shape before;
  Shape after;

  Margins(const Tensor& pairs, int axisCount) {
    requireShape(pairs, {axisCount, 2}, "the paddings");
    const std::vector<int64_t> amounts = pairs.toIntegers();
    for (size_t i = 0; i < amounts.size(); ++i) {
      require(amounts[i] >= 0, "paddings cannot be negative, got ", amounts);
      (i % 2 == 0 ? before : after).append(amounts[i]);
    }
  }

  int64_t total(int axis) const { return before[axis] + after[axis]; }
};

/// Copies input 0 into the middle of the output, then calls `addMargin(slab, axis, begin)` for each margin. `slab`
/// has the margin's size, and goes from the output to itself, at 0 on `axis`. It takes in the margins of later axes,
/// which are written by then.
Computation padWith(PrepareContext& op, FunctionRef<void(CopyPlan&, CopyPattern, int, int64_t)> addMargin) {
  const Shape& inner = op.input(0).shape();
  const Margins margins(op.value(1), inner.rank());
  Shape outer;
  for (int axis = 0; axis < inner.rank(); ++axis) outer.append(inner[axis] + margins.total(axis));
  if (outer == inner) {
    op.declareView(0, 0, outer);
    return {};
  }
  CopyPlan plan(op, op.input(0).dtype());
  plan.declare(outer);
  CopyPattern middle = CopyPattern::box(inner, inner, outer);
  for (int axis = 0; axis < inner.rank(); ++axis) middle.writeFrom(axis, margins.before[axis]);
  plan.copy(0, middle);

  CopyPattern slab = CopyPattern::box(inner, outer, outer);
  slab.fromOffset = slab.toOffset = middle.toOffset;
  for (int axis = inner.rank() - 1; axis >= 0; --axis) {
    const int64_t before = margins.before[axis];
    slab.readFrom(axis, -before).writeFrom(axis, -before);
    for (const bool isBefore : {true, false}) {
      slab.axes[axis].count = isBefore ? before : margins.after[axis];
      if (slab.axes[axis].count > 0) addMargin(plan, slab, axis, isBefore ? 0 : before + inner[axis]);
    }
    slab.axes[axis].count = outer[axis];
  }
  return plan.finish();
}

Computation pad(PrepareContext& op) {
  const int value = op.inputCount() > 2 ? 2 : CopyPlan::kZero;
  if (value >= 0) requireRank(op.input(value), 0, "constant_values");
  return padWith(op, [&](CopyPlan& plan, CopyPattern slab, int axis, int64_t begin) {
    plan.fill(value, slab.writeFrom(axis, begin));
  });
}

Computation mirrorPad(PrepareContext& op) {
  const std::string_view mode = op.attrs().text("mode");
  requireValidModel(mode == "REFLECT" || mode == "SYMMETRIC", "unknown mode ", mode);
  const int skipped = mode == "REFLECT" ? 1 : 0;
  return padWith(op, [&](CopyPlan& plan, CopyPattern slab, int axis, int64_t begin) {
    const int64_t width = slab.axes[axis].count;
    require(width <= op.input(0).dim(axis) - skipped, "a ", mode, " padding of ", width, " is too wide for axis ", axis,
            " of ", op.input(0));
    const int64_t mirrored = begin == 0 ? 2 * width - 1 + skipped : begin - 1 - skipped;
    plan.copy(CopyPlan::kOutput, slab.readFrom(axis, mirrored, -1).writeFrom(axis, begin));
  });
}

/// How a tensor `space` lies in `batch`, once its axes from 1 on are padded and cut into blocks.
class BatchBlocks {
 public:
  /// The first versions of the ops have square blocks, given by an attribute.
  explicit BatchBlocks(PrepareContext& op)
      : block_(op.inputCount() == 2 ? squareBlock(op) : shapeIn(op.value(1))),
        margins_(op.value(op.inputCount() - 1), block_.rank()) {
    requireRankAtLeast(op.input(0), block_.rank() + 1, "the input");
    require(block_.elementCount() > 0, "block sizes must be positive, got ", block_);
  }

  Shape batchShape(const Shape& space) const {
    Shape batch = Shape(space).set(0, space[0] * block_.elementCount());
    for (int i = 0; i < block_.rank(); ++i) {
      const int64_t padded = space[i + 1] + margins_.total(i);
      require(padded % block_[i] == 0, "a padded size of ", padded, " is not a multiple of the block size ", block_[i]);
      batch.set(i + 1, padded / block_[i]);
    }
    return batch;
  }

  Shape spaceShape(const Shape& batch) const {
    require(batch[0] % block_.elementCount() == 0, "a batch of ", batch[0], " is not made of blocks of ", block_);
    Shape space = Shape(batch).set(0, batch[0] / block_.elementCount());
    for (int i = 0; i < block_.rank(); ++i) space.set(i + 1, batch[i + 1] * block_[i] - margins_.total(i));
    return space;
  }

  /// Calls `visit` with patterns that together copy `space` to `batch`.
  void forEachPattern(const Shape& space, const Shape& batch, FunctionRef<void(CopyPattern)> visit) const {
    if (space.elementCount() == 0) return;
    divide(0, CopyPattern::box(space, space, batch), batch.elementCount(), visit);
  }

 private:
  static Shape squareBlock(const PrepareContext& op) {
    requireRank(op.input(0), 4, "the input");
    const int64_t side = op.attrs().integer("block_size");
    return {side, side};
  }

  /// Cuts axis i + 1 into a part of a block, whole blocks, and a part of a block. Each becomes two axes: the block,
  /// and the place in it, which picks one of the equal shares of `share` elements of the batch.
  void divide(int i, const CopyPattern& pattern, int64_t share, FunctionRef<void(CopyPattern)> visit) const {
    if (i == block_.rank()) return visit(pattern);
    const kernels::CopyAxis axis = pattern.axes[i + 1];
    const int64_t side = block_[i];
    share /= side;
    for (int64_t done = 0; done < axis.count;) {
      const int64_t padded = done + margins_.before[i];
      const int64_t places = std::min(side - padded % side, axis.count - done);
      const int64_t blocks = places == side ? (axis.count - done) / side : 1;
      CopyPattern part = pattern;
      part.axes[i + 1].count = blocks;
      part.readFrom(i + 1, done, side).writeFrom(i + 1, padded / side);
      part.axes.push_back({places, axis.fromStride, share});
      part.toOffset += padded % side * share;
      divide(i + 1, part, share, visit);
      done += blocks * places;
    }
  }

  Shape block_;
  Margins margins_;
};

Computation spaceToBatch(PrepareContext& op) {
  const BatchBlocks blocks(op);
  const Shape& space = op.input(0).shape();
  const Shape batch = blocks.batchShape(space);
  CopyPlan plan(op, op.input(0).dtype());
  plan.declare(batch);
  if (batch.elementCount() != space.elementCount()) plan.fillAll(CopyPlan::kZero);
  blocks.forEachPattern(space, batch, [&](CopyPattern pattern) { plan.copy(0, std::move(pattern)); });
  return plan.finish();
}

Computation batchToSpace(PrepareContext& op) {
  const BatchBlocks blocks(op);
  const Shape& batch = op.input(0).shape();
  const Shape space = blocks.spaceShape(batch);
  CopyPlan plan(op, op.input(0).dtype());
  plan.declare(space);
  blocks.forEachPattern(space, batch, [&](CopyPattern pattern) { plan.copy(0, pattern.invert()); });
  return plan.finish();
}

/// The attributes and input of SpaceToDepth and DepthToSpace. Both are transposes, once the blocks are axes.
struct DepthBlocks {
  int64_t side;
  bool isChannelsFirst;
  int64_t batch, height, width, channels;

  explicit DepthBlocks(const PrepareContext& op) : side(op.attrs().integer("block_size")) {
    const std::string_view format = op.attrs().text("data_format", "NHWC");
    requireSupported(format == "NHWC" || format == "NCHW", "data_format ", format, " is not supported");
    require(side >= 1 && side <= UINT16_MAX, "block_size cannot be ", side);
    const TensorType& input = op.input(0);
    requireRank(input, 4, "the input");
    isChannelsFirst = format == "NCHW";
    batch = input.dim(0);
    height = input.dim(isChannelsFirst ? 2 : 1);
    width = input.dim(isChannelsFirst ? 3 : 2);
    channels = input.dim(isChannelsFirst ? 1 : 3);
  }

  Shape shapeOf(int64_t rows, int64_t columns, int64_t depth) const {
    return isChannelsFirst ? Shape{batch, depth, rows, columns} : Shape{batch, rows, columns, depth};
  }

  /// From space to depth, for this many blocks and channels of a pixel.
  CopyPattern pattern(int64_t rows, int64_t columns, int64_t depth) const {
    static constexpr int64_t kChannelsFirst[] = {0, 3, 5, 1, 2, 4};
    static constexpr int64_t kChannelsLast[] = {0, 1, 3, 2, 4, 5};
    return isChannelsFirst ? CopyPattern::transposition({batch, depth, rows, side, columns, side}, kChannelsFirst)
                           : CopyPattern::transposition({batch, rows, side, columns, side, depth}, kChannelsLast);
  }
};

Computation spaceToDepth(PrepareContext& op) {
  const DepthBlocks in(op);
  require(in.height % in.side == 0 && in.width % in.side == 0, "the height and width of ", op.input(0),
          " must be multiples of the block size ", in.side);
  const int64_t rows = in.height / in.side;
  const int64_t columns = in.width / in.side;
  return extractFrom(op, 0, in.shapeOf(rows, columns, in.channels * in.side * in.side),
                     in.pattern(rows, columns, in.channels));
}

Computation depthToSpace(PrepareContext& op) {
  const DepthBlocks in(op);
  const int64_t area = in.side * in.side;
  require(in.channels % area == 0, "the depth of ", op.input(0), " must be a multiple of ", area);
  return extractFrom(op, 0, in.shapeOf(in.height * in.side, in.width * in.side, in.channels / area),
                     in.pattern(in.height, in.width, in.channels / area).invert());
}

}  // namespace

OpTable spatialOps() {
  static constexpr OpDefinition kTable[] = {
      {"Pad", pad},
      {"PadV2", pad},
      {"MirrorPad", mirrorPad},
      {"SpaceToBatch", spaceToBatch},
      {"SpaceToBatchND", spaceToBatch},
      {"BatchToSpace", batchToSpace},
      {"BatchToSpaceND", batchToSpace},
      {"SpaceToDepth", spaceToDepth},
      {"DepthToSpace", depthToSpace},
  };
  return kTable;
}

}  // namespace sigrun::ops
