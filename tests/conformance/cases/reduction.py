"""Reductions, scans and softmax."""

import itertools

import numpy as np
import tensorflow as tf
from harness import Case, bools, const, floats, ints

NO_AXES = np.zeros(0, np.int32)
AWKWARD = np.float32([[1, np.nan, 3], [np.inf, 1, -np.inf], [-np.inf] * 3, [2, 2, 1], [1e4, -1e4, 0]])


def reduction_cases():
    for op in ["Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm"]:
        for axis in [-1, 0, [1, 2], [0, 2], [3, 1], [0, 1, 2, 3], NO_AXES]:
            yield Case(op, input=floats(2, 3, 4, 19, low=0.5, high=1.5), axis=const(axis)).named(f"axes {axis}")
        yield Case(op, input=floats(3, 1, 5), axis=np.int64([-2]), keep_dims=True)
        yield Case(op, input=floats(3, 1, 5), axis=[0, 2], keep_dims=True)
        yield Case(op, input=floats(), axis=NO_AXES)
        for axis in [0, 1]:
            yield Case(op, input=AWKWARD, axis=axis)
            yield Case(op, input=floats(0, 2), axis=axis)
        yield Case(op, input=floats(3, 4, dtype=np.float64), axis=0)
        for dtype in [np.int32, np.int64] if op == "EuclideanNorm" else [np.int8, np.uint8, np.int32, np.uint64]:
            yield Case(op, input=ints(3, 4, 2, low=-100, high=100, dtype=dtype), axis=[0, 2]).named(dtype.__name__)
            yield Case(op, input=ints(0, 2, dtype=dtype), axis=0).named(f"empty {dtype.__name__}")
        if op not in ("Max", "Min"):
            yield Case(op, input=floats(3, 4, dtype=np.complex64), axis=1)
    yield Case("Sum", input=floats(2, 3), axis=2)
    yield Case("Sum", input=floats(2, 3), axis=[1, -1])
    yield Case("Mean", input=floats(300, 3), axis=0)
    yield Case("Mean", input=np.int32([2**31 - 1] * 3), axis=0)
    for op in ["All", "Any"]:
        for axis in [0, -1, [0, 2]]:
            yield Case(op, input=bools(2, 9, 2), axis=axis)
        yield Case(op, input=bools(2, 0), axis=1, keep_dims=True)
    for values in [floats(3, 7), floats(), floats(0), floats(5, dtype=np.float64)]:
        yield Case("L2Loss", t=values)
    for data_format in ["NHWC", "NCHW"]:
        yield Case("BiasAddGrad", out_backprop=floats(2, 3, 4, 5), data_format=data_format)


def arg_cases():
    for op in ["ArgMax", "ArgMin"]:
        for dtype, axis in itertools.product([np.float32, np.float64, np.int32, np.uint8, np.bool_], [-1, 1]):
            yield Case(op, input=ints(2, 5, 21, high=4, dtype=dtype), dimension=axis).named(f"ties {dtype.__name__}")
        yield Case(op, input=floats(70), dimension=np.int64(0), output_type=tf.int32)
        for axis in [0, 1]:
            yield Case(op, input=AWKWARD, dimension=axis)
            yield Case(op, input=floats(0, 2), dimension=axis)
        yield Case(op, input=floats(2), dimension=1)


def scan_cases():
    for op in ["Cumsum", "Cumprod", "CumulativeLogsumexp"]:
        for axis, exclusive, reverse in itertools.product([1, -1], [False, True], [False, True]):
            yield Case(op, x=floats(2, 4, 3), axis=axis, exclusive=exclusive, reverse=reverse)
        yield Case(op, x=floats(5, dtype=np.float64), axis=0)
        yield Case(op, x=floats(2, 0), axis=1)
        yield Case(op, x=floats(2), axis=1)
    for op, dtype in itertools.product(["Cumsum", "Cumprod"], [np.int8, np.int32, np.int64, np.complex64]):
        yield Case(op, x=ints(2, 5, low=-90, high=90, dtype=dtype), axis=1)
    yield Case("CumulativeLogsumexp", x=np.float32([-np.inf, -np.inf, 1000, 1000, -5]), axis=0)


def softmax_cases():
    for op in ["Softmax", "LogSoftmax"]:
        for shape in [(1,), (20, 2), (2, 3, 21), (2, 600), (0, 3), (3, 0)]:
            yield Case(op, logits=floats(shape, low=-9, high=9))
        yield Case(op, logits=np.float32([[0, -1e9, 1], [-np.inf, 0, 1], [500, 400, 499]]))
        for dtype in [np.float32, np.float64]:
            yield Case(op, logits=AWKWARD.astype(dtype))
        yield Case(op, logits=floats(2, 5, dtype=np.float64))
    for dtype in [np.float32, np.float64]:
        for labels in [(3, 5), (1, 5)]:
            features = floats(3, 5, dtype=dtype)
            yield Case("SoftmaxCrossEntropyWithLogits", features=features, labels=floats(labels, low=0, dtype=dtype))
        yield Case("SparseSoftmaxCrossEntropyWithLogits", features=floats(3, 5, dtype=dtype), labels=[4, 0, 2])
    yield Case("SoftmaxCrossEntropyWithLogits", features=floats(3), labels=floats(3))
    yield Case("SparseSoftmaxCrossEntropyWithLogits", features=np.float32([[0, -np.inf, 1]]), labels=np.int64([2]))
    yield Case("SparseSoftmaxCrossEntropyWithLogits", features=floats(2, 3), labels=[0, 3])
    yield Case("SparseSoftmaxCrossEntropyWithLogits", features=floats(2, 3), labels=[0])


def cases():
    for group in [reduction_cases, arg_cases, scan_cases, softmax_cases]:
        yield from group()
