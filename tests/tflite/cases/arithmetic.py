"""Element-wise ops, activations, reductions and random numbers."""

import numpy as np
from case import bools, case_of, const, floats, ints, op, output, quantize
from model_writer import Operand, Operator, options
from tensorflow.lite.python.schema_py_generated import TensorType

RELU, RELU6 = 1, 3


def conversions():
    def stored(dtype, scale, zero_point):
        return quantize(Operand("input", floats(40)), dtype, scale, zero_point)

    for dtype, scale, zero_point in ((np.int8, 0.006, -9), (np.uint8, 0.007, 130), (np.int16, 4e-5, 0)):
        result = quantize(output(), dtype, scale, zero_point)
        yield from op("QUANTIZE", floats(37), outputs=[result], check={"absolute": 1})
        yield from op("QUANTIZE", stored(np.int8, 0.01, 3), outputs=[result], check={"absolute": 1})
        yield from op("DEQUANTIZE", stored(dtype, scale, zero_point), outputs=[np.float32])
    per_channel = quantize(Operand("input", floats(2, 3, 4), axis=1), np.int8, [0.01, 0.02, 0.03], [0, 1, -2])
    yield from op("DEQUANTIZE", per_channel, outputs=[np.float32])
    yield from op("FAKE_QUANT", floats(20), options=options("FakeQuant", min=-0.6, max=0.8, numBits=8))
    for source, target in (
        (floats(8) * 9, np.int32),
        (ints(8), np.float32),
        (ints(8, high=2), bool),
        (bools(8), np.int64),
    ):
        yield from op("CAST", source, outputs=[target])


def binary():
    for name, kind in (("ADD", "Add"), ("SUB", "Sub"), ("MUL", "Mul")):
        for left, right, activation in (((2, 3, 7), (2, 3, 7), 0), ((2, 3, 7), (7,), RELU), ((2, 1, 5), (3, 1), RELU6)):
            settings = options(kind, fusedActivationFunction=activation)
            yield from op(name, floats(*left) * 4, floats(*right) * 3, options=settings, modes="int8 uint8 int16")
        yield from op(name, ints(9, low=-4), ints(9, low=-4), options=options(kind, fusedActivationFunction=RELU6))
    yield from op("DIV", floats(3, 4), floats(4, low=0.5, high=2), options=options("Div"), modes="uint8")
    yield from op("DIV", ints(9, low=-20, high=20), ints(9, low=1), options=options("Div"))
    yield from op("ADD_N", floats(2, 3), floats(2, 3), floats(2, 3))
    for name in ("FLOOR_DIV", "FLOOR_MOD"):
        yield from op(name, floats(9) * 5, floats(9, low=0.5))
        yield from op(name, ints(9, low=-20, high=20), const(-3))
    yield from op("POW", floats(2, 4, low=0.1), floats(4))
    yield from op("ATAN2", floats(8), floats(8))
    yield from op("SQUARED_DIFFERENCE", floats(3, 5), floats(5), modes="int8")
    yield from op("PRELU", floats(1, 3, 3, 4), const(floats(1, 1, 4)), modes="int8 uint8")
    for name in ("MAXIMUM", "MINIMUM"):
        yield from op(name, floats(3, 5), floats(5), modes="int8 uint8 int16", same_scale=True)
    for name in ("BITWISE_XOR", "RIGHT_SHIFT"):
        yield from op(name, ints(8, low=-500, high=500), ints(8))
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        operands = np.round(floats(4, 5) * 2), np.round(floats(5) * 2)
        yield from op(name, *operands, outputs=[bool], modes="int8", same_scale=True)
    for name in ("LOGICAL_AND", "LOGICAL_OR"):
        yield from op(name, bools(3, 4), bools(4))
    yield from op("LOGICAL_NOT", bools(6))


def unary():
    for name in ("NEG", "SIGN", "FLOOR", "CEIL", "ROUND", "SQUARE", "SIN", "COS"):
        yield from op(name, floats(3, 7) * 4)
    for name in ("ABS", "EXP", "RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "ELU", "HARD_SWISH"):
        yield from op(name, floats(5, 13) * 7, modes="int8")
    for name in ("SQRT", "RSQRT", "LOG"):
        yield from op(name, floats(5, 13, low=0.2, high=5), modes="int8")
    yield from op("LEAKY_RELU", floats(50), options=options("LeakyRelu", alpha=0.3), modes="int8 uint8 int16")
    for is_approximate in (False, True):
        yield from op("GELU", floats(50) * 3, options=options("Gelu", approximate=is_approximate), modes="int8")
    yield from op("LOGISTIC", floats(50) * 6, modes="int8 uint8", output_range=(0, 1))
    yield from op("TANH", floats(50) * 3, modes="int8 uint8", output_range=(-1, 1))
    yield from op("BUCKETIZE", floats(12), options=options("Bucketize", boundaries=[-0.5, 0, 0.3]), outputs=[np.int32])
    for beta in (1, 0.5):
        settings = options("Softmax", beta=beta)
        yield from op("SOFTMAX", floats(2, 3, 9) * 4, options=settings, modes="int8 uint8", output_range=(0, 1))
    yield from op("LOG_SOFTMAX", floats(3, 9) * 4, modes="int8", output_range=(-16, 0))
    yield from op("L2_NORMALIZATION", floats(3, 9), options=options("L2Norm"), modes="int8", output_range=(-1, 1))
    settings = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.7, beta=0.6)
    yield from op("LOCAL_RESPONSE_NORMALIZATION", floats(1, 2, 2, 7), options=settings)


def reductions():
    for axes, keeps in (([1, 2], True), ([-1], False)):
        settings = options("Reducer", keepDims=keeps)
        for name in ("SUM", "MEAN"):
            yield from op(name, floats(2, 3, 4, 5), const(axes), options=settings, modes="int8 uint8")
        yield from op("REDUCE_PROD", floats(2, 2, 1, 2), const(axes), options=settings, modes="int8")
        for name in ("REDUCE_MAX", "REDUCE_MIN"):
            yield from op(name, floats(2, 3, 4, 5), const(axes), options=settings, modes="int8", same_scale=True)
        for name in ("REDUCE_ANY", "REDUCE_ALL"):
            yield from op(name, bools(4, 2, 1, 2), const(axes), options=settings)
    for name, kind in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")):
        settings = options(kind, outputType=TensorType.INT64)
        yield from op(name, floats(3, 6, 2), const([1]), options=settings, outputs=[np.int64], modes="int8")
    yield from op("CUMSUM", floats(3, 5), const(1), options=options("Cumsum", exclusive=True, reverse=True))
    yield from op("TOPK_V2", floats(2, 9), const(3), outputs=[np.float32, np.int32], modes="int8", same_scale=True)
    yield from op("SEGMENT_SUM", floats(5, 2), np.int32([0, 0, 1, 2, 2]))
    for kind in ("SUM", "PROD", "MAX", "MIN"):
        yield from op(f"UNSORTED_SEGMENT_{kind}", floats(5, 2), np.int32([2, 0, -1, 2, 1]), const([3]))
    corners = floats(12, 2, low=0)
    operands = np.hstack([corners, corners + 0.5]), floats(12, low=0), const(3), const(0.3), const(0.1)
    yield from op("NON_MAX_SUPPRESSION_V4", *operands, outputs=[np.int32, np.int32])
    yield from op("NON_MAX_SUPPRESSION_V5", *operands, const(0.0), outputs=[np.int32, np.float32, np.int32])


def spectra():
    for name in ("REAL", "IMAG", "COMPLEX_ABS"):
        spectrum = output(np.complex64)
        transform = Operator("RFFT2D", [Operand("input", floats(2, 3, 7)), const([4, 8])], [spectrum])
        yield case_of([transform, Operator(name, [spectrum], [output()])])


def random_values():
    seeds = options("Random", seed=1, seed2=2)
    for name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
        yield from op(name, const([40, 100]), options=seeds, outputs=[np.float32], check={"random": True})
    yield from op("MULTINOMIAL", floats(1, 5), const(4000), options=seeds, outputs=[np.int64], check={"random": True})


def cases():
    for group in (conversions, binary, unary, reductions, spectra, random_values):
        yield from group()
