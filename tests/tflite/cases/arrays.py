"""The ops that make, move and select elements."""

import numpy as np
from case import bools, const, floats, ints, op, quantize_weights, weights
from model_writer import options
from tensorflow.lite.python.schema_py_generated import TensorType

FLOAT = [np.float32]


def moving(name, *inputs, modes="int8", **rest):
    return op(name, *inputs, modes=modes, same_scale=True, **rest)


def shapes():
    yield from moving("SHAPE", floats(2, 3), options=options("Shape", outType=TensorType.INT64), outputs=[np.int64])
    yield from moving("RANK", floats(2, 3), outputs=[np.int32])
    yield from op("BROADCAST_ARGS", np.int32([2, 1, 3]), np.int32([4, 1]))
    yield from moving("RESHAPE", floats(2, 6), const([3, -1]))
    yield from op("RESHAPE", floats(2, 6), options=options("Reshape", newShape=[4, 3]))
    yield from op("RESHAPE", floats(1, 1), options=options("Reshape", newShape=[0]))
    yield from moving("EXPAND_DIMS", floats(2, 3), const([-1]))
    yield from moving("SQUEEZE", floats(1, 3, 1), options=options("Squeeze", squeezeDims=[2]))
    yield from op("BITCAST", ints(2, 3, high=100000), outputs=[np.uint8])


def making():
    yield from op("FILL", np.int32([2, 3]), floats(), outputs=FLOAT, modes="int8", same_scale=True)
    yield from op("ZEROS_LIKE", floats(2, 3))
    yield from op("RANGE", const(2), np.array(11, np.int32), const(3))
    yield from op(
        "ONE_HOT",
        ints(2, 3, high=5),
        const(4),
        const(2.0),
        const(-1.0),
        options=options("OneHot", axis=1),
        outputs=FLOAT,
    )
    yield from op("MATRIX_DIAG", floats(2, 3))
    yield from moving("MATRIX_SET_DIAG", floats(2, 3, 4), floats(2, 3))


def joining_and_cutting():
    along_last = options("Concatenation", axis=-1)
    yield from moving("CONCATENATION", floats(2, 3), floats(2, 1), options=along_last, modes="int8 int16")
    yield from op("CONCATENATION", floats(2, 3), floats(2, 4) * 3, options=along_last, modes="uint8")
    yield from moving("PACK", floats(2, 3), floats(2, 3), options=options("Pack", valuesCount=2, axis=1))
    yield from moving("UNPACK", floats(2, 3), options=options("Unpack", num=3, axis=1), outputs=FLOAT * 3)
    yield from moving("SPLIT", const([1]), floats(2, 6), options=options("Split", numSplits=2), outputs=FLOAT * 2)
    settings = options("SplitV", numSplits=2)
    yield from moving("SPLIT_V", floats(2, 6), const([2, -1]), const(1), options=settings, outputs=FLOAT * 2)
    yield from moving("SLICE", floats(3, 5), const([1, 2]), const([-1, 2]))
    for begin, end, strides, fields in (
        ([1, 0, -1], [0, 3, 0], [1, 2, -1], {"endMask": 5}),
        ([0, 0, 1], [0, 0, 2], [1, 1, 1], {"ellipsisMask": 1, "newAxisMask": 2, "shrinkAxisMask": 4}),
        ([1, 1, 2], [2, 2, 3], [1, 1, 1], {"offset": True}),
    ):
        operands = floats(3, 4, 5), const(begin), const(end), const(strides)
        yield from moving("STRIDED_SLICE", *operands, options=options("StridedSlice", **fields))
    yield from moving("DYNAMIC_UPDATE_SLICE", floats(4, 5), floats(2, 2), np.int32([-1, 4]))


def rearranging():
    paddings = const([[1, 0], [2, 1]])
    yield from moving("PAD", floats(2, 3, low=-0.3), paddings, modes="int8 uint8 int16")
    yield from moving("PADV2", floats(2, 3), paddings, const([0.5]))
    for mode in (0, 1):
        yield from moving("MIRROR_PAD", floats(2, 3), paddings, options=options("MirrorPad", mode=mode))
    yield from moving("TILE", floats(2, 3), const([2, 2]))
    yield from moving("BROADCAST_TO", floats(1, 3), const([2, 2, 3]))
    yield from moving("TRANSPOSE", floats(2, 3, 4), const([2, 0, 1]))
    yield from moving("REVERSE_V2", floats(2, 3), const([1]))
    settings = options("ReverseSequence", seqDim=1, batchDim=0)
    yield from op("REVERSE_SEQUENCE", floats(2, 4, 2), np.int32([3, 2]), options=settings)
    yield from moving("SPACE_TO_DEPTH", floats(1, 4, 2, 3), options=options("SpaceToDepth", blockSize=2))
    yield from moving("DEPTH_TO_SPACE", floats(1, 2, 1, 8), options=options("DepthToSpace", blockSize=2))
    yield from moving("SPACE_TO_BATCH_ND", floats(1, 3, 3, 2, low=-0.3), const([2, 2]), paddings)
    yield from moving("BATCH_TO_SPACE_ND", floats(4, 2, 3, 2), const([2, 2]), paddings)


def selecting():
    yield from moving("GATHER", floats(3, 5, 2), ints(4, high=5), options=options("Gather", axis=1))
    settings = options("Gather", axis=1, batchDims=1)
    yield from moving("GATHER", floats(3, 5), ints(3, 2, high=5, dtype=np.int64), options=settings)
    yield from moving("GATHER_ND", floats(3, 4, 2), ints(5, 2, high=3))
    for table in (weights(6, 4), *(quantize_weights(weights(6, 4, axis=axis), "int8") for axis in (0, None))):
        yield from op("EMBEDDING_LOOKUP", ints(5, high=6), table, outputs=FLOAT)
    operands = np.int32([9, -3, 4, 5, 20]), const([-3, 5, 9]), const(floats(3, 2))
    yield from op("HASHTABLE_LOOKUP", *operands, outputs=[np.float32, np.uint8])
    yield from op("SCATTER_ND", np.int32([[3], [1], [3]]), floats(3, 2), const([4, 2]), outputs=FLOAT)
    operands = np.int32([[0, 1], [2, 0]]), const([3, 2]), floats(2), const(0.5)
    yield from moving("SPARSE_TO_DENSE", *operands, options=options("SparseToDense"), outputs=FLOAT)
    yield from moving("SELECT", bools(4), floats(4, 3), floats(4, 3), outputs=FLOAT)
    yield from moving("SELECT_V2", bools(4, 1), floats(3), floats(4, 3), outputs=FLOAT)
    yield from op("WHERE", bools(3, 4), outputs=[np.int64])
    yield from op("UNIQUE", np.round(floats(12) * 2) + 5, options=options("Unique"), outputs=[np.float32, np.int32])


def cases():
    for group in (shapes, making, joining_and_cutting, rearranging, selecting):
        yield from group()
