"""Segments, sparse and ragged tensors, and sets."""

import numpy as np
import tensorflow as tf
from harness import Case, bools, floats, ints, rng

HUGE = 2**40


def sparse(*shape, shuffled=False, dtype=np.float32):
    """Indices, values and dense shape, with about half of the places taken."""
    indices = np.argwhere(bools(shape))
    if shuffled:
        rng.shuffle(indices)
    return indices, floats(len(indices), low=-9, high=9, dtype=dtype), np.int64(shape)


def named(parts, *names):
    return dict(zip(names, parts, strict=True))


def segments():
    ids = [1, 1, 1, 3, 4, 4]
    for data in (floats(6, 5), ints(6, low=-9), floats(6, 2, 2, dtype=np.float64)):
        for op in ("Sum", "Mean", "Prod", "Min", "Max"):
            yield Case("Segment" + op, data=data, segment_ids=ids)
        for op in ("Sum", "Prod", "Min", "Max"):
            yield Case("UnsortedSegment" + op, data=data, segment_ids=np.int64([3, -1, 0, 3, 0, 1]), num_segments=5)
    for bad in ([0, 1, 0], [-1, 0, 0], [0, 1]):
        yield Case("SegmentSum", data=floats(3), segment_ids=bad)
    yield Case("SegmentMean", data=floats(0, 2), segment_ids=np.int32([]))
    yield Case("UnsortedSegmentSum", data=floats(2, 3, 2), segment_ids=ints(2, 3, high=3), num_segments=3)
    yield Case("UnsortedSegmentSum", data=floats(2), segment_ids=[0, 3], num_segments=3)
    for op in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
        for data in (floats(9, 7), floats(9, dtype=np.float64)):
            yield Case(op, data=data, indices=ints(6, high=9), segment_ids=ids)
        for count in (7, 4):
            picks = {"indices": ints(6, high=9, dtype=np.int64), "segment_ids": np.int64(ids)}
            yield Case(op + "WithNumSegments", data=floats(9, 2), num_segments=count, **picks)
        yield Case(op, data=floats(2, 2), indices=[2], segment_ids=[0])
        yield Case(op, data=floats(2, 2), indices=np.int32([]), segment_ids=np.int32([]))


def layouts():
    for shuffled in (False, True):
        indices, values, shape = parts = sparse(5, 2, 3, shuffled=shuffled)
        for validate in (False, True):
            dense = {"output_shape": shape, "default_value": 7.0, "validate_indices": validate}
            yield Case("SparseToDense", sparse_indices=indices, sparse_values=values, **dense)
        yield Case("SparseReorder", **named(parts, "input_indices", "input_values", "input_shape"))
        for rows in (5, 8, 2):
            yield Case(
                "SparseFillEmptyRows", indices=indices, values=values, dense_shape=[rows, 2, 3], default_value=7.0
            )
        for start, size in (([1, 0, 1], [3, 9, 2]), ([7, 0, 0], [1, 1, 1])):
            yield Case("SparseSlice", **named(parts, "indices", "values", "shape"), start=start, size=size)
        for axis, count in ((0, 3), (-1, 2), (1, 3)):
            yield Case("SparseSplit", **named(parts, "indices", "values", "shape"), split_dim=axis, num_split=count)
    for indices in (2, [0, 3], [4]):
        yield Case("SparseToDense", sparse_indices=indices, output_shape=[4], sparse_values="x", default_value="")
    words = {"indices": [[2, HUGE - 1], [0, 5]], "values": ["a", "b"]}
    yield Case("SparseFillEmptyRows", **words, dense_shape=[4, HUGE], default_value="?")
    for rows in (0, 2):
        yield Case(
            "SparseFillEmptyRows",
            indices=np.zeros((0, 1), np.int64),
            values=ints(0),
            dense_shape=[rows],
            default_value=1,
        )
    for new_shape in ([-1], [6, 5], [5, 2, 3], [3, -1, 2, 1], [7, -1], [-1, -1], [31]):
        yield Case("SparseReshape", input_indices=parts[0], input_shape=shape, new_shape=new_shape)
    yield Case("SparseReshape", input_indices=words["indices"], input_shape=[3, HUGE], new_shape=[-1, 6])
    yield Case("SparseReshape", input_indices=np.zeros((0, 2), np.int64), input_shape=[0, 3], new_shape=[-1, 1])
    for axis, other in ((0, (2, 4)), (1, (3, 2)), (-1, (3, 0)), (0, (3, 2))):
        lists = map(list, zip(sparse(3, 4), sparse(*other), sparse(3, 4), strict=True))
        yield Case("SparseConcat", **named(lists, "indices", "values", "shapes"), concat_dim=axis)


def arithmetic():
    for dtype, thresh in ((np.float32, 0.0), (np.float32, 6.0), (np.int32, 4), (np.complex64, 6.0)):
        a = named(sparse(4, 5, dtype=dtype), "a_indices", "a_values", "a_shape")
        b = named(sparse(4, 5, dtype=dtype), "b_indices", "b_values", "b_shape")
        yield Case("SparseAdd", **a, **b, thresh=thresh)
        for shape in ((4, 5), (4, 4)):
            yield Case("SparseTensorDenseAdd", **a, b=floats(shape, high=9, dtype=dtype))
        for adjoint_a, adjoint_b, shape in ((0, 0, (5, 3)), (1, 0, (4, 40)), (0, 1, (2, 5)), (0, 0, (4, 3))):
            adjoints = {"adjoint_a": bool(adjoint_a), "adjoint_b": bool(adjoint_b)}
            yield Case("SparseTensorDenseMatMul", **a, b=floats(shape, high=9, dtype=dtype), **adjoints)
    parts = sparse(3, 2, 4, shuffled=True)
    operand = named(parts, "sp_indices", "sp_values", "sp_shape")
    yield Case("SparseSoftmax", **operand)
    for op in ("Add", "Mul", "Div"):
        for shape in ((3, 2, 4), (3, 1, 1), (4,), (), (3,)):
            yield Case("SparseDenseCwise" + op, **operand, dense=floats(shape))
    operand = named(parts, "input_indices", "input_values", "input_shape")
    for op in ("Sum", "Max", "SumSparse", "MaxSparse"):
        for axes, keep_dims in ((1, False), ([0, -1], True), ([0, 1, 2], False), ([3], False)):
            yield Case("SparseReduce" + op, **operand, reduction_axes=axes, keep_dims=keep_dims)
    for shape in ((9,), (3, 5)):
        indices = sparse(*shape)[0]
        operand = {"indices": indices, "values": ints(len(indices), high=5), "dense_shape": shape}
        for weights, binary in ((floats(0), True), (ints(0), False), (floats(len(indices)), False)):
            yield Case("SparseBincount", **operand, size=4, weights=weights, binary_output=binary)


def sets():
    a = named(sparse(3, 6, dtype=np.int64), "set1_indices", "set1_values", "set1_shape")
    b = named(sparse(3, 9, dtype=np.int64), "set2_indices", "set2_values", "set2_shape")
    for operation in ("a-b", "b-a", "intersection", "union"):
        how = {"set_operation": operation}
        yield Case("DenseToDenseSetOperation", set1=ints(2, 2, 5, low=-3, high=4), set2=ints(2, 2, 3, high=4), **how)
        yield Case("DenseToDenseSetOperation", set1=[["b", "é", "a", "b"]], set2=[["c", "b"]], **how)
        yield Case("DenseToSparseSetOperation", set1=ints(3, 5, dtype=np.int64), **b, **how)
        yield Case("SparseToSparseSetOperation", **a, **b, **how)
    yield Case("DenseToDenseSetOperation", set1=ints(2, 2), set2=ints(3, 2), set_operation="union")


def through_variants(levels, batched, output_rank, shape=None):
    def round_trip(values, *splits):
        encoded = tf.raw_ops.RaggedTensorToVariant(
            rt_nested_splits=splits[-levels:] if levels else [], rt_dense_values=values, batched_input=batched
        )
        return tf.raw_ops.RaggedTensorFromVariant(
            encoded_ragged=tf.reshape(encoded, shape) if shape else encoded,
            input_ragged_rank=-1,
            output_ragged_rank=output_rank,
            Tvalues=values.dtype,
        )

    return round_trip


def ragged():
    outer, inner = np.int64([0, 2, 2, 3, 5]), np.int64([0, 1, 4, 4, 6, 7])
    words = list("abcdefg")
    for indices in ([3, 0, 1, 0], [[0, 2], [3, 3]], np.int32([]), 3, [4]):
        operand = {"params_nested_splits": [outer, inner], "params_dense_values": floats(7, 2)}
        yield Case("RaggedGather", **operand, indices=indices, OUTPUT_RAGGED_RANK=1 + np.ndim(indices))
    for starts, limits, deltas in (([0, 5, 3], [4, 0, 3], [1, -2, 1]), (2, [5, 0], 1), (0.5, 2.0, [0.3]), (1, 3, 1)):
        yield Case("RaggedRange", starts=starts, limits=limits, deltas=deltas)
    yield Case("RaggedRange", starts=np.int64([1]), limits=np.int64([3]), deltas=np.int64(1), Tsplits=tf.int32)
    yield Case("RaggedRange", starts=[1], limits=[2], deltas=[0])
    yield Case("RaggedRange", starts=[1], limits=[2, 3], deltas=1)
    for splits, values in (([inner], words), ([outer, inner], floats(7, 2, 2)), ([[0]], ints(0)), ([[0, 3]], ints(2))):
        yield Case("RaggedTensorToSparse", rt_nested_splits=splits, rt_dense_values=values)

    row_ids = [np.int64(4), np.int64([0, 0, 2, 3, 3]), np.int64([0, 1, 1, 1, 3, 3, 4])]
    for types, tensors in (
        (["ROW_SPLITS"] * 2, [outer, inner]),
        (["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"], row_ids),
    ):
        partitions = {"row_partition_tensors": tensors, "row_partition_types": types}
        for shape in (-1, [-1, -1, -1], [6, 3, 4], [3, 1, 2], [2, 0, -1], [2, 2]):
            yield Case("RaggedTensorToTensor", shape=np.int64(shape), values=words, default_value="-", **partitions)
        for default in (floats(), floats(2), floats(3)):
            yield Case("RaggedTensorToTensor", shape=-1, values=floats(7, 2), default_value=default, **partitions)
    for weights, binary in ((floats(0), True), (ints(0), False), (floats(7), False)):
        yield Case(
            "RaggedBincount", splits=inner, values=ints(7, high=4), size=3, weights=weights, binary_output=binary
        )

    for arguments in ((2, False, 2), (2, True, 2), (1, True, 1), (2, True, 3, [2, 2]), (0, False, 0)):
        covers = ["RaggedTensorToVariant", "RaggedTensorFromVariant"]
        yield Case.of(through_variants(*arguments), floats(7, 2), outer, inner, covers=covers, declare_shapes=False)


def cases():
    for group in (segments, layouts, arithmetic, sets, ragged):
        yield from group()
