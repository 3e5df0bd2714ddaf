"""Convolutions, matrix products, pools and resizing."""

import numpy as np
from case import bias, case_of, const, floats, ints, op, output, quantize, quantize_weights, weights
from model_writer import Operand, Operator, options

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3


def window(name, padding=SAME, strides=(1, 1), activation=0, **fields):
    return options(
        name, padding=padding, strideH=strides[0], strideW=strides[1], fusedActivationFunction=activation, **fields
    )


def convolutions():
    dilated = {"dilationHFactor": 2, "dilationWFactor": 3}
    for image, kernel, settings, modes in [
        ((2, 7, 6, 3), (10, 3, 3, 3), window("Conv2D", SAME, (2, 1), RELU6), "int8 uint8 int16 int4 dynamic"),
        ((1, 5, 5, 20), (17, 1, 1, 20), window("Conv2D", VALID, activation=RELU), "int8 uint8 dynamic"),
        ((1, 9, 9, 2), (4, 2, 3, 2), window("Conv2D", SAME, activation=RELU_N1_TO_1, **dilated), "int8 uint8"),
        ((1, 6, 5, 6), (4, 3, 2, 3), window("Conv2D", VALID, (1, 2)), "int8"),
    ]:
        yield from op("CONV_2D", floats(*image), weights(*kernel), bias(kernel[0]), options=settings, modes=modes)
    for image, kernel, settings, modes in [
        ((2, 7, 6, 19), (1, 3, 3, 19), {"activation": RELU6}, "int8 uint8 int16 int4 dynamic"),
        ((1, 9, 8, 8), (1, 5, 5, 8), {"strides": (2, 2)}, "int8 uint8"),
        ((1, 9, 9, 3), (1, 2, 3, 6), {"padding": VALID, **dilated}, "int8 uint8"),
        ((1, 8, 8, 1), (1, 4, 3, 8), {"strides": (2, 2)}, "int8"),
    ]:
        settings = window("DepthwiseConv2D", depthMultiplier=kernel[3] // image[3], **settings)
        operands = floats(*image), weights(*kernel, axis=3), bias(kernel[3])
        yield from op("DEPTHWISE_CONV_2D", *operands, options=settings, modes=modes)
    for shape, settings, modes in [
        ([1, 8, 5, 5], window("TransposeConv", SAME, (2, 1), RELU), "int8 int16"),
        ([1, 9, 11, 5], window("TransposeConv", VALID, (2, 2)), "int8"),
    ]:
        operands = const(shape), weights(5, 3, 3, 4), floats(1, 4, 5, 4), bias(5)
        yield from op("TRANSPOSE_CONV", *operands, options=settings, outputs=[np.float32], modes=modes)
    volume = window("Conv3D", SAME, (2, 1), RELU, strideD=1)
    yield from op("CONV_3D", floats(1, 3, 5, 4, 2), weights(2, 3, 2, 2, 3), bias(3), options=volume)
    operands = const([1, 3, 6, 4, 3]), weights(2, 3, 2, 3, 2), floats(1, 3, 3, 4, 2), bias(3)
    yield from op("CONV_3D_TRANSPOSE", *operands, options=volume, outputs=[np.float32])


def padded_convolution():
    """The importer moves the padding into the window."""
    image = quantize(Operand("input", floats(1, 6, 6, 5)), np.int8, 0.01, -20)
    padded = quantize(output(shape=(1, 9, 7, 5)), np.int8, 0.01, -20)
    kernel = quantize_weights(weights(1, 3, 3, 5, axis=3), "int8")
    offsets = quantize(bias(5), np.int32, kernel.scales * 0.01, np.zeros(5, int))
    settings = window("DepthwiseConv2D", VALID, (2, 2), depthMultiplier=1)
    operators = [
        Operator("PAD", [image, const([[0, 0], [2, 1], [0, 1], [0, 0]])], [padded]),
        Operator("DEPTHWISE_CONV_2D", [padded, kernel, offsets], [quantize(output(), np.int8, 0.03, 4)], settings),
    ]
    return case_of(operators, note="after PAD", check={"absolute": 1})


def products():
    for rows, matrix, has_bias, fields, modes in [
        ((3, 40), weights(9, 40, axis=None), True, {"fusedActivationFunction": RELU}, "int8 uint8 int16 int4 dynamic"),
        ((2, 3, 2, 7), weights(5, 14), True, {}, "int8 dynamic"),
        ((2, 3, 33), weights(16, 33), False, {"keepNumDims": True}, "int8 dynamic"),
    ]:
        settings = options("FullyConnected", asymmetricQuantizeInputs=True, **fields)
        offsets = bias(len(matrix.value)) if has_bias else None
        yield from op("FULLY_CONNECTED", floats(*rows), matrix, offsets, options=settings, modes=modes)
    yield from op("FULLY_CONNECTED", floats(3, 8), floats(4, 8), None, options=options("FullyConnected"))
    for left, right, adjoints, modes in [
        (floats(2, 3, 5), floats(2, 5, 4), (False, False), "int8 int16"),
        (floats(2, 1, 5, 3), floats(3, 4, 5), (True, True), "int8"),
        (floats(2, 3, 21), weights(21, 10, axis=None), (False, False), "int8 dynamic"),
        (floats(2, 3, 21), weights(10, 21, axis=None), (False, True), "int8 dynamic"),
    ]:
        settings = options("BatchMatMul", adjX=adjoints[0], adjY=adjoints[1], asymmetricQuantizeInputs=True)
        yield from op("BATCH_MATMUL", left, right, options=settings, modes=modes)
    left, right = (quantize(Operand("input", ints(2, 4, 4, low=-128, high=128)), np.int8, 1, 0) for _ in range(2))
    yield from op("BATCH_MATMUL", left, right, options=options("BatchMatMul"), outputs=[np.int32])


def cases():
    yield from convolutions()
    yield padded_convolution()
    yield from products()
    for settings in (
        window("Pool2D", SAME, (2, 1), filterHeight=3, filterWidth=2),
        window("Pool2D", VALID, (2, 2), RELU, filterHeight=2, filterWidth=2),
    ):
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            yield from op(name, floats(2, 5, 6, 3), options=settings, modes="int8 uint8 int16", same_scale="rounded")
        yield from op("L2_POOL_2D", floats(1, 5, 6, 3), options=settings)
    for corners, centres in ((False, False), (True, False), (False, True)):
        for name, kind in (("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")):
            settings = options(kind, alignCorners=corners, halfPixelCenters=centres)
            operands = floats(1, 4, 5, 3), const([7, 3])
            yield from op(name, *operands, options=settings, modes="int8 uint8", same_scale="rounded")
