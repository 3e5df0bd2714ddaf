"""Ops that reshape, make, join, slice, pad and rearrange tensors."""

import numpy as np
import tensorflow as tf
from harness import Case, bools, const, floats, ints, rng, strings
from tensorflow.compiler.tf2xla.python import xla


def of_each_size(*shape):
    """A tensor for each size of element, and one of strings."""
    yield floats(shape)
    yield bools(shape)
    yield ints(shape, low=-999, high=999, dtype=np.int16)
    yield ints(shape, low=-(2**60), high=2**60, dtype=np.int64)
    yield floats(shape, dtype=np.complex128)
    yield strings(np.char.multiply(ints(shape, high=99).astype(str), 7))


def shapes():
    x = floats(2, 1, 3, 1)
    for op in ("Identity", "StopGradient", "PreventGradient", "Snapshot", "GuaranteeConst", "Rank"):
        yield Case(op, input=x)
    yield Case("DeepCopy", x=x)
    yield Case("IdentityN", input=[x, ["a"], 3])
    for shape in ([2, None, 3, None], None, [2, 1, 3], [2, 1, 4, 1]):
        yield Case("EnsureShape", input=x, shape=shape)
    for out_type in (tf.int32, tf.int64):
        yield Case("Shape", input=x, out_type=out_type)
        yield Case("Size", input=x, out_type=out_type)
        yield Case("ShapeN", input=[x, 1.0, floats(0, 2)], out_type=out_type)
    for shape in ([3, 2], [-1], const([1, -1, 2]), np.int64([6, 1]), [4, -1], [-1, -1], [5], [-2, -3]):
        yield Case("Reshape", tensor=x, shape=shape)
    for shape in ([0, -1], [-1, 3], [5, 0], [-1]):
        yield Case("Reshape", tensor=floats(0, 6), shape=shape)
    yield Case("Reshape", tensor=[["a"]], shape=np.int32([]))
    for axes in ([], [1], [-1, 1], [0], [4]):
        yield Case("Squeeze", input=x, axis=axes)
    for axis in (0, 4, -1, -5, [2], 5):
        yield Case("ExpandDims", input=x, axis=axis)
    for dtype in (tf.int32, tf.uint8, tf.float32, tf.int64, tf.complex64):
        yield Case("Bitcast", input=floats(3, 2), type=dtype)
    yield Case("Bitcast", input=ints(3), type=tf.int64)
    for a, b in (([2, 1, 3], [4, 1]), ([1, 3], [1, 3]), ([1, 1, 5], [1, 1]), (np.int32([]), [2, 0]), ([2], [3])):
        yield Case("BroadcastArgs", s0=a, s1=b)
        yield Case("BroadcastGradientArgs", s0=a, s1=b)
    for axis in (1, -2, 0):
        yield Case("ConcatOffset", concat_dim=axis, shape=[[2, 2, 7], [2, 3, 7], [2, 5, 7]])


def fills():
    for x in of_each_size(5, 14):
        yield Case("Fill", dims=[3, 7], value=x[0, 0, ...])
        yield Case("ZerosLike", x=x)
        if x.dtype != object:
            yield Case("OnesLike", x=x[:2])
    for dims in (np.int32([]), np.int64([2, 0]), const([300]), [-1]):
        yield Case("Fill", dims=dims, value=1.5)
    yield Case("Empty", shape=[2, 3], dtype=tf.float32, init=True)
    for start, limit, delta in ((0, 10, 3), (5, -5, -2), (3, 3, 1), (0, 1, 0), (2, 1, 1), (0.5, 30.0, 0.1)):
        yield Case("Range", start=start, limit=limit, delta=delta)
    yield Case("Range", start=np.int64(-(2**61)), limit=np.int64(2**61), delta=np.int64(2**59 + 1))
    yield Case("Range", start=np.float64(1), limit=np.float64(-1), delta=np.float64(-0.3))
    for num in (1, 2, 17, 0):
        yield Case("LinSpace", start=-1.0, stop=2.5, num=num)
    for axis in (-1, 0, 1, 2):
        yield Case("OneHot", indices=ints(2, 3, low=-1, high=6), depth=4, on_value=2.0, off_value=-1.0, axis=axis)
    yield Case("OneHot", indices=np.uint8(1), depth=const(3), on_value="on", off_value="off")
    yield Case("OneHot", indices=np.int64([2**40, 1]), depth=2, on_value=True, off_value=False)
    for depth in (0, -1):
        yield Case("OneHot", indices=[0], depth=depth, on_value=1, off_value=0)


def joins():
    for x in of_each_size(2, 3, 4):
        yield Case("Pack", values=[x, x[::-1]], axis=-1)
        yield Case("ConcatV2", values=[x, x[..., :1], x[..., :0], x[..., 1:]], axis=const(-1))
        yield Case("Unpack", value=x, num=3, axis=1)
    x = floats(4, 6, 2)
    for axis in (0, 1, -1, 4):
        yield Case("Pack", values=[x, -x, x + 1], axis=axis)
        yield Case("ConcatV2", values=[x, -x], axis=axis)
        yield Case("Concat", values=[x, -x], concat_dim=axis)
        yield Case("Split", value=x, axis=axis, num_split=2)
        yield Case("SplitV", value=x, size_splits=[1, 0, -1], axis=axis, num_split=3)
    yield Case("Pack", values=[1, const(2), 3])
    yield Case("Pack", values=[x], axis=2)
    yield Case("Pack", values=[x, x[:2]])
    yield Case("ConcatV2", values=[x[:0], x], axis=np.int64(0))
    yield Case("ConcatV2", values=[x[:0], x[:0]], axis=1)
    yield Case("ConcatV2", values=[x, x[:2]], axis=1)
    yield Case("Unpack", value=x, num=4).outputs(2)
    yield Case("Unpack", value=x, num=3)
    yield Case("Split", value=x, axis=1, num_split=4)
    for sizes in ([1, 3], [1, 2], [-1, -1], [5, -1]):
        yield Case("SplitV", value=x, size_splits=np.int64(sizes), axis=0, num_split=2)


def slices():
    for x in of_each_size(3, 4, 5):
        yield Case("Slice", input=x, begin=[1, 0, 2], size=[2, -1, 2])
        yield Case("StridedSlice", input=x, begin=const([2, 0, -1]), end=const([0, 4, 0]), strides=const([-1, 2, -2]))
    x = floats(3, 4, 5, 2)
    for begin, size in (([1, 0, 0, 0], [2, -1, -1, 2]), ([3, 0, 0, 0], [-1, 1, 1, 1]), ([2, 0, 0, 0], [2, 1, 1, 1])):
        yield Case("Slice", input=x, begin=begin, size=size)
    for _ in range(80):
        n = rng.randint(0, 5)
        spec = {
            "begin": ints(n, low=-4, high=4),
            "end": ints(n, low=-7, high=7),
            "strides": np.int32(rng.choice([1, 1, 1, 1, 2, 3, -1, -2], n)),
            "begin_mask": rng.randint(16),
            "end_mask": rng.randint(16),
            "ellipsis_mask": int(rng.choice([0, 0, 1, 2, 4, 8])),
            "new_axis_mask": rng.randint(16) & rng.randint(16),
            "shrink_axis_mask": rng.randint(16) & rng.randint(16),
        }
        yield Case("StridedSlice", input=x, **spec)
    for stride in (2**62, -(2**62), 0):
        yield Case("StridedSlice", input=x, begin=np.int64([1]), end=np.int64([stride]), strides=np.int64([stride]))
    yield Case("StridedSlice", input=[1, 2], begin=[0, 0], end=[1, 1], strides=[1, 1])
    spec = {"begin": [1, 3, 0], "end": [2, 0, 5], "strides": [1, -2, 2], "shrink_axis_mask": 1}
    for value in (floats(2, 3, 2), floats(3, 1), floats(), floats(4)):
        yield Case("TensorStridedSliceUpdate", input=x, value=value, **spec)
    # These have kernels only within compiled functions.
    take = tf.function(lambda whole, start: xla.dynamic_slice(whole, start, [2, 3]), jit_compile=True)
    update = tf.function(xla.dynamic_update_slice, jit_compile=True)
    for start in ([1, 2], [-1, 9]):
        yield Case.of(take, floats(4, 6), start)
        yield Case.of(update, floats(4, 6), floats(2, 3), np.int64(start))
    for dy in (floats(2, 3, 2), floats(3, 2, 2)):
        yield Case("StridedSliceGrad", shape=x.shape, dy=dy, **spec)


def rearrangements():
    for x in of_each_size(5, 2, 6):
        yield Case("Transpose", x=x, perm=const([2, 1, 0]))
        yield Case("Tile", input=x[:2, :, :3], multiples=[2, 1, 3])
        yield Case("BroadcastTo", input=x[:, :, :1], shape=[2, 5, 2, 9])
        yield Case("ReverseV2", tensor=x, axis=[0, -1])
        yield Case("Roll", input=x, shift=[2, -7, 1], axis=[0, -1, 0])
    for perm in ([0, 3, 1, 2], [0, 2, 3, 1], [0, 2, 1, 3], [1, 0, 2, 3], [0, 1, 1, 2], [0, 1], [0, 1, 2, 4]):
        yield Case("Transpose", x=floats(1, 5, 7, 3), perm=perm)
    yield Case("Transpose", x=floats(2, 3, 2, 3, 2, 2), perm=np.int64([4, 1, 5, 0, 3, 2]))
    yield Case("Transpose", x=floats(2, 0), perm=[1, 0])
    for dtype in (np.float32, np.complex64):
        yield Case("ConjugateTranspose", x=floats(2, 3, dtype=dtype), perm=[1, 0])
    for multiples in ([1, 1], [0, 2], np.int64([3, 1]), [-1, 1], [2]):
        yield Case("Tile", input=floats(2, 3), multiples=multiples)
    for shape in ([1, 1, 3], [0, 3], [4, 3], [3], [1, 4]):
        yield Case("BroadcastTo", input=floats(1, 3), shape=shape)
    yield Case("Reverse", tensor=floats(2, 3, 2), dims=[False, True, True])
    for axis in (np.int32([]), [1, -1], [2]):
        yield Case("ReverseV2", tensor=floats(2, 3), axis=axis)
    yield Case("Roll", input=ints(7), shift=-9, axis=0)
    yield Case("Roll", input=ints(0, 2), shift=1, axis=0)
    for batch_dim, seq_dim in ((0, 1), (1, 0), (2, 0)):
        x = floats(4, 4, 4, 2)
        yield Case("ReverseSequence", input=x, seq_lengths=[0, 4, 1, 3], batch_dim=batch_dim, seq_dim=seq_dim)
    yield Case("ReverseSequence", input=floats(2, 3), seq_lengths=np.int64([1, 4]), seq_dim=1)


def spatial():
    paddings = [[1, 0], [2, 1], [0, 2]]
    for x in of_each_size(2, 3, 4):
        yield Case("PadV2", input=x, paddings=const(paddings), constant_values=x[1, 1, 1, ...])
        yield Case("Pad", input=x, paddings=paddings)
        yield Case("MirrorPad", input=x, paddings=paddings, mode="REFLECT")
    for paddings in ([[0, 0], [0, 0]], [[2, 2], [3, 3]], np.int64([[0, 0], [0, 9]]), [[-1, 0], [0, 0]], [[1, 1]]):
        yield Case("Pad", input=floats(2, 3), paddings=paddings)
        for mode in ("REFLECT", "SYMMETRIC"):
            yield Case("MirrorPad", input=floats(2, 3), paddings=paddings, mode=mode)
    yield Case("PadV2", input=floats(0, 3), paddings=[[1, 1], [0, 1]], constant_values=7.0)
    for block, margins in (
        ([2, 3], [[0, 0], [0, 0]]),
        ([2, 3], [[1, 3], [2, 1]]),
        ([6], [[1, 1]]),
        ([1, 2, 3], [[0, 1], [1, 1], [0, 1]]),
        ([3, 2], [[0, 0], [0, 0]]),
    ):
        yield Case("SpaceToBatchND", input=floats(2, 4, 6, 2), block_shape=const(block), paddings=margins)
        yield Case("BatchToSpaceND", input=floats(12, 3, 2, 1), block_shape=const(block), crops=margins)
    yield Case("BatchToSpaceND", input=floats(2, 1), block_shape=const([2]), crops=[[2, 1]])
    yield Case("SpaceToBatch", input=ints(1, 3, 4, 2), paddings=[[1, 0], [1, 1]], block_size=2)
    yield Case("BatchToSpace", input=ints(4, 3, 2, 2), crops=[[1, 0], [1, 1]], block_size=2)
    for size in (2, 3, 4):
        yield Case("SpaceToDepth", input=floats(2, 6, 6, 2), block_size=size)
        yield Case("DepthToSpace", input=floats(1, 2, 3, 36), block_size=size)
    yield Case("DepthToSpace", input=ints(1, 3, 5, 4, dtype=np.uint8), block_size=2)


def diagonals():
    for x in (floats(3), ints(2, 3), floats(0)):
        yield Case("Diag", diagonal=x)
        yield Case("MatrixDiag", diagonal=x)
    for x in (floats(3, 3), ints(2, 3, 2, 3), floats(2, 3)):
        yield Case("DiagPart", input=x)
        yield Case("MatrixDiagPart", input=x)
    x = floats(2, 3, 4)
    yield Case("MatrixSetDiag", input=x, diagonal=floats(2, 3))
    for version, align in [("V2", {})] + [("V3", {"align": a}) for a in ("RIGHT_LEFT", "LEFT_RIGHT", "RIGHT_RIGHT")]:
        for k, packed in ((0, (2, 3)), (-1, (2, 2)), ([-2, 3], (2, 6, 3)), ([2, 3], (2, 2, 2))):
            diagonal = floats(packed)
            yield Case("MatrixDiagPart" + version, input=x, k=k, padding_value=9.0, **align)
            yield Case("MatrixSetDiag" + version, input=x, diagonal=diagonal, k=k, **align)
            rows, columns = ((-1, -1), (3, 4), (3, -1))[rng.randint(3)]
            sizes = {"num_rows": rows, "num_cols": columns}
            yield Case("MatrixDiag" + version, diagonal=diagonal, k=k, padding_value=9.0, **sizes, **align)
    for k in (4, [1, 0]):
        yield Case("MatrixDiagPartV3", input=x, k=k, padding_value=0.0)
    yield Case("MatrixDiagV3", diagonal=[1, 2], k=0, num_rows=3, num_cols=3, padding_value=0)
    for lower, upper in ((-1, 0), (0, -1), (1, 2), (0, 0), (-1, -1), (6, 0)):
        yield Case("MatrixBandPart", input=x, num_lower=lower, num_upper=upper)
        yield Case("MatrixBandPart", input=bools(5, 2), num_lower=lower, num_upper=upper)


def cases():
    for group in (shapes, fills, joins, slices, rearrangements, spatial, diagonals):
        yield from group()
