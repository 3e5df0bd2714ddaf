"""Ops that gather, scatter, search and count."""

import numpy as np
import tensorflow as tf
from cases.array import of_each_size
from harness import Case, bools, const, floats, ints

NAN, INF = np.nan, np.inf


def gathers():
    for x in of_each_size(3, 4, 5):
        yield Case("GatherV2", params=x, indices=ints(2, 3, high=5), axis=const(-1))
        yield Case("GatherNd", params=x, indices=ints(4, 2, high=3, dtype=np.int64))
    x = floats(3, 4, 5)
    for axis, batch_dims in ((0, 0), (1, 0), (1, 1), (2, 1), (-1, -1), (2, 2), (3, 0)):
        yield Case("GatherV2", params=x, indices=ints(3, 4, high=3), axis=axis, batch_dims=batch_dims)
    for indices in (2, np.int32([]), np.int16([1]), [3], [-1], np.int64([2**32])):
        yield Case("GatherV2", params=const(x), indices=indices, axis=0)
    yield Case("GatherV2", params=x, indices=ints(2, 1, high=3), axis=1, batch_dims=1)
    yield Case("Gather", params=floats(5, 150), indices=[4, 0])
    for indices in ([1, 2, 3], [[[1]], [[2]]], ints(2, 0), ints(0, 2), [[0, 4]], [[0, 0, 0, 0]]):
        yield Case("GatherNd", params=x, indices=indices)
    yield Case("GatherNd", params=x, indices=[[0, 4], [1, 1], [-1, 0]], bad_indices_policy="IGNORE")


def scatters():
    indices = [[0, 1], [2, 0], [0, 1]]
    for dtype in (np.float32, np.float64, np.int32, np.int64, np.uint8):
        x, updates = ints(3, 2, 5, high=200, dtype=dtype), ints(3, 5, high=200, dtype=dtype)
        yield Case("ScatterNd", indices=indices, updates=updates, shape=[3, 2, 5])
        for op in ("Update", "Add", "Sub", "Min", "Max"):
            yield Case("TensorScatter" + op, tensor=x, indices=indices, updates=updates)
    yield Case("ScatterNd", indices=[[1], [1]], updates=[True, False], shape=[3])
    yield Case("ScatterNd", indices=[[1], [1]], updates=floats(2, dtype=np.complex64), shape=[3])
    yield Case("ScatterNd", indices=ints(0, 1), updates=floats(0), shape=[3])
    yield Case("ScatterNd", indices=[[3]], updates=[1.0], shape=[3])
    yield Case("ScatterNd", indices=[[3], [1]], updates=[1.0, 2.0], shape=[3], bad_indices_policy="IGNORE")
    yield Case("TensorScatterUpdate", tensor=const(["a", "b"]), indices=[[1]], updates=["c"])
    yield Case("TensorScatterAdd", tensor=const(floats(4)), indices=[[1]], updates=[1.0])
    yield Case("TensorScatterAdd", tensor=floats(4, 2), indices=[[1]], updates=[[1.0]])
    for condition in (
        bools(3, 2, 4),
        True,
        False,
        bools(0, 2),
        [0.0, -0.0, NAN, 2.0],
        np.int64([[0, 2**32]]),
        [1j, 0j],
    ):
        yield Case("Where", condition=condition)
    for x in of_each_size(2, 3, 2):
        yield Case("DynamicPartition", data=x, partitions=ints(2, 3, high=3), num_partitions=4)
    for partitions in (1, [0, 2], [0]):
        yield Case("DynamicPartition", data=floats(2), partitions=partitions, num_partitions=2)
    for op in ("DynamicStitch", "ParallelDynamicStitch"):
        yield Case(
            op, indices=[4, [[0, 2]], np.int32([]), [3, 1]], data=[ints(2), ints(1, 2, 2), ints(0, 2), ints(2, 2)]
        )
    yield Case("DynamicStitch", indices=[[0, 1], [1]], data=[["a", "b"], ["c"]])
    yield Case("DynamicStitch", indices=[[-1]], data=[[1.0]])
    for x in ([3, 0, 2, 1], np.int64([1, 0]), np.int32([]), [0, 0], [0, 2]):
        yield Case("InvertPermutation", x=x)
    for indices in (22, [22, 41, 0], [42]):
        yield Case("UnravelIndex", indices=indices, dims=[7, 2, 3])


def searches():
    for x in (floats(3, 40), ints(2, 2, 40, low=-3, high=3), ints(40, dtype=np.uint64), floats(40, dtype=np.float64)):
        for k in (0, 1, 7, 40, 41):
            yield Case("TopKV2", input=x, k=k)
        for reverse in (False, True):
            yield Case("NthElement", input=x, n=5, reverse=reverse)
    yield Case("TopKV2", input=[-INF, 0.0, INF, -1.0, 1e-30], k=const(4), index_type=tf.int64)
    yield Case("TopKV2", input=floats(0, 3), k=2)
    yield Case("NthElement", input=floats(3), n=3)
    predictions = [[1, 2, 2, 3.0], [1, 2, 2, 3], [NAN, 0, 0, 1], [0, 1, 2, INF], [0, 1, 2, 3], [4, 1, 2, 3]]
    yield Case("InTopKV2", predictions=predictions, targets=[1, 0, 3, 2, 7, 0], k=2)
    yield Case("InTopK", predictions=predictions, targets=np.int64([3, 2, 0, 3, -1, 0]), k=1)
    for op in ("LowerBound", "UpperBound"):
        yield Case(op, sorted_inputs=[[0, 1, 1, 2.5], [-INF, 0, 0, INF]], values=[[1, NAN, 3], [-0.0, INF, -INF]])
        yield Case(op, sorted_inputs=np.sort(ints(2, 9)), values=ints(2, 6, low=-1, high=11), out_type=tf.int64)
        yield Case(op, sorted_inputs=floats(1, 0), values=floats(1, 2))
        yield Case(op, sorted_inputs=floats(1, 2), values=floats(2, 2))
    for x in ([[-5.0, 0.0], [NAN, 0.1]], np.int64([10, 9, 2**40]), np.float64([0.1, 10]), np.int32([])):
        yield Case("Bucketize", input=x, boundaries=[0, 0.1, 10, 10])


def counts():
    for x in (
        ints(900, high=500, dtype=np.int64),
        [0.0, NAN, -0.0, 1.0, NAN],
        ["b", "", "b", "a"],
        np.int32([]),
        bools(5),
    ):
        yield Case("Unique", x=x)
        yield Case("UniqueWithCounts", x=x, out_idx=tf.int64)
    yield Case("Unique", x=ints(2, 2))
    for axis in ([0], [1], [-1], [3]):
        yield Case("UniqueV2", x=ints(6, 5, 1, high=2), axis=axis)
    yield Case("UniqueWithCountsV2", x=[["a", "b", "a"], ["c", "c", "c"]], axis=[1])
    yield Case("UniqueV2", x=ints(9), axis=np.int32([]))
    yield Case("ListDiff", x=ints(20), y=ints(5))
    yield Case("ListDiff", x=["a", "b", "a", "c"], y=["c", "d"], out_idx=tf.int64)
    yield Case("ListDiff", x=floats(3), y=floats(0))
    for weights in (floats(0), floats(12), ints(12, dtype=np.int64), floats(3)):
        yield Case("Bincount", arr=ints(12), size=7, weights=weights)
    yield Case("Bincount", arr=[-1], size=7, weights=floats(0))
    for shape in ((12,), (3, 4)):
        for weights, binary in ((floats(0), True), (ints(0), False), (floats(shape), False)):
            yield Case("DenseBincount", input=ints(shape), size=6, weights=weights, binary_output=binary)
    yield Case("HistogramFixedWidth", values=floats(5, 20, low=-2, high=2), value_range=[-1.0, 1.5], nbins=7)
    yield Case("HistogramFixedWidth", values=ints(30), value_range=[2, 8], nbins=4, dtype=tf.int64)
    yield Case("HistogramFixedWidth", values=[1.0], value_range=[1.0, 1.0], nbins=4)


def cases():
    for group in (gathers, scatters, searches, counts):
        yield from group()
