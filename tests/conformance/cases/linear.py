"""Convolutions, matrix products, and the fusions around them."""

import numpy as np
import tensorflow as tf
from harness import Case, const, floats, ints


def complexes(*shape):
    return (floats(*shape) + 1j * floats(*shape)).astype(np.complex64)


def convolution_cases():
    for padding in ("SAME", "VALID"):
        for size, strides, dilations in [((3, 3), (1, 1), (1, 1)), ((2, 4), (2, 3), (1, 1)), ((3, 2), (1, 1), (2, 3))]:
            window = {"strides": [1, *strides, 1], "padding": padding, "dilations": [1, *dilations, 1]}
            for wrap in (const, np.asarray):
                yield Case("Conv2D", input=floats(2, 7, 8, 3), filter=wrap(floats(*size, 3, 5)), **window)
        for stride, multiplier in [(1, 1), (2, 1), (2, 3)]:
            window = {"strides": [1, stride, stride, 1], "padding": padding}
            yield Case("DepthwiseConv2dNative", input=floats(1, 8, 9, 5), filter=floats(3, 3, 5, multiplier), **window)
    plain = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    explicit = {"strides": [1, 2, 2, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 3, 0, 1, 2, 0, 0]}
    yield Case("Conv2D", input=floats(1, 5, 5, 2), filter=floats(2, 2, 2, 3), **explicit)
    yield Case("DepthwiseConv2dNative", input=floats(1, 5, 5, 2), filter=floats(2, 2, 2, 1), **explicit)
    yield Case("Conv2D", input=floats(1, 5, 5, 6), filter=const(floats(3, 3, 2, 9)), **plain).named("groups")
    yield Case("Conv2D", input=floats(1, 5, 5, 4), filter=const(floats(3, 3, 1, 8)), **plain).named("a group a channel")
    yield Case("Conv2D", input=floats(1, 8, 8, 16), filter=const(floats(3, 3, 16, 16)), **plain).named("Winograd")
    yield Case("Conv2D", input=floats(0, 5, 5, 2), filter=floats(3, 3, 2, 4), **plain)
    yield Case(
        "Conv2D", input=floats(1, 4, 4, 2, dtype=np.float64), filter=floats(3, 3, 2, 3, dtype=np.float64), **plain
    )
    yield Case("Conv2D", input=ints(1, 4, 4, 2), filter=ints(3, 3, 2, 3), **plain)
    yield Case("Conv2D", input=floats(1, 4, 4, 5), filter=floats(3, 3, 2, 4), **plain)
    yield Case("Conv2D", input=floats(4, 4, 2), filter=floats(3, 3, 2, 4), **plain)


def transposed_cases():
    for padding, size, stride, side in [("SAME", 3, 2, 4), ("SAME", 4, 2, 4), ("VALID", 2, 3, 3), ("VALID", 3, 1, 6)]:
        shared = {
            "strides": [1, stride, stride, 1],
            "padding": padding,
            "input_sizes": [2, 8, 8, 3],
            "out_backprop": floats(2, side, side, 6),
        }
        yield Case("Conv2DBackpropInput", filter=const(floats(size, size, 3, 6)), **shared)
        yield Case("DepthwiseConv2dNativeBackpropInput", filter=floats(size, size, 3, 2), **shared)
    for sizes, dtype in [([5, 6], np.float32), ([1, 9, 9, 2], np.float32), ([1, 5, 6, 2], np.float64)]:
        operands = {"filter": floats(3, 3, 2, 4, dtype=dtype), "out_backprop": floats(1, 3, 3, 4, dtype=dtype)}
        yield Case("Conv2DBackpropInput", input_sizes=sizes, strides=[1, 2, 2, 1], padding="SAME", **operands)


def tiling_transposed_cases():
    """The kernel is as large as the stride."""

    def layer(x, kernel, bias, residual):
        sums = tf.nn.conv2d_transpose(x, kernel, residual.shape, kernel.shape[:2].as_list(), "VALID")
        return tf.nn.relu(sums + bias + residual)

    for height, width, channels, depth in ((2, 2, 1, 16), (2, 3, 7, 5), (1, 4, 9, 1)):
        for given in (const, lambda kernel: kernel):
            operands = floats(2, 3, 5, depth), given(floats(height, width, channels, depth)), const(floats(channels))
            yield Case.of(layer, *operands, floats(2, 3 * height, 5 * width, channels))


def product_cases():
    for left in (False, True):
        for right in (False, True):
            a = floats(4, 3).T.copy() if left else floats(4, 3)
            b = floats(3, 9).T.copy() if right else floats(3, 9)
            yield Case("MatMul", a=a, b=b, transpose_a=left, transpose_b=right)
            yield Case("MatMul", a=a, b=const(b), transpose_a=left, transpose_b=right)
            yield Case("MatMul", a=const(a), b=b, transpose_a=left, transpose_b=right)
            yield Case("BatchMatMulV2", x=complexes(2, 3, 3), y=complexes(3, 3), adj_x=left, adj_y=right)
    yield Case("MatMul", a=floats(2, 0), b=floats(0, 3))
    yield Case("MatMul", a=floats(0, 2), b=floats(2, 3))
    yield Case("MatMul", a=floats(2, 3), b=floats(4, 3))
    yield Case("MatMul", a=floats(2, 1), b=floats(4, 3))
    yield Case("MatMul", a=np.array([[np.inf, 1], [np.nan, 0]], np.float32), b=np.array([[0, 1], [1, 1]], np.float32))
    yield Case("MatMul", a=floats(3, 4, dtype=np.float64), b=floats(4, 2, dtype=np.float64))
    yield Case("MatMul", a=ints(3, 4, low=-(2**30), high=2**30), b=ints(4, 2))
    yield Case("MatMul", a=ints(3, 4, high=2**55, dtype=np.int64), b=ints(4, 2, dtype=np.int64))
    yield Case("BatchMatMul", x=floats(2, 3, 4), y=floats(2, 4, 5))
    yield Case("BatchMatMulV2", x=floats(2, 1, 3, 1, 2, 4), y=floats(2, 1, 3, 4, 2))
    yield Case("BatchMatMulV2", x=floats(2, 3, 2, 4), y=const(floats(3, 4, 9)))
    yield Case("BatchMatMulV2", x=floats(2, 3, 4), y=floats(3, 4, 5))
    bytes_ = {"low": -128, "high": 128, "dtype": np.int8}
    yield Case("BatchMatMulV3", x=ints(2, 3, 4, **bytes_), y=ints(4, 2, **bytes_), Tout=tf.int32)


def einsum_cases():
    sizes = dict(zip("abcde", (2, 3, 4, 5, 3), strict=True))
    equations = (
        "abc,cde->abde abcd,cde->abe aecd,abcd->acbe acbe,aecd->abcd abcd,ebcd->aebc ab,cd->cadb a,a-> ab,b->a "
        "abc,dca->bd ab,cd->ac aab,bc->ca abc,dce->abde ...c,cd->...d a...,...a->... abc->cab abc->b aa->a aa-> a->aa"
    )
    for equation in equations.split():
        terms = equation.split("->")[0].replace("...", "be").split(",")
        operands = [floats(*(sizes[label] for label in term)) for term in terms]
        yield Case("Einsum", inputs=operands, equation=equation)
        if len(operands) == 2:
            yield Case("Einsum", inputs=[operands[0], const(operands[1])], equation=equation)
    yield Case("Einsum", inputs=[floats(2, 1, 3), floats(4, 3)], equation="...a,...a->...")
    yield Case("Einsum", inputs=[ints(2, 3), ints(3, 2)], equation="ab,bc->ca")
    yield Case("Einsum", inputs=[floats(2, 3), floats(1, 2)], equation="ab,bc->ac")


def fusion_cases():
    def convolve(image, weights):
        return tf.nn.conv2d(image, weights, 1, "SAME")

    def normalized(image, weights, scale, offset, mean, variance, residual):
        padded = tf.pad(image, [[0, 0], [2, 0], [1, 1], [0, 0]])
        sums = tf.nn.conv2d(padded, weights, 1, "VALID")
        y = tf.compat.v1.nn.fused_batch_norm(sums, scale, offset, mean, variance, is_training=False)[0]
        return tf.nn.relu(y + residual)

    statistics = [const(floats(5, low=0.5)) for _ in range(4)]
    for residual in (floats(1, 4, 4, 5), floats(1, 1, 1, 5), floats(3, 1, 4, 4, 1)):
        yield Case.of(
            normalized, floats(1, 4, 4, 3), const(floats(3, 3, 3, 5)), *statistics, residual, covers=["Conv2D"]
        )

    def bottleneck(image, expand, spread, project, bias):
        wide = tf.nn.relu6(convolve(image, expand) + bias)
        wide = tf.nn.silu(tf.nn.depthwise_conv2d(wide, spread, [1, 1, 1, 1], "SAME") * bias - 0.5)
        return image + convolve(wide, project) / 2

    weights = [const(floats(1, 1, 2, 10)), const(floats(3, 3, 10, 1)), const(floats(1, 1, 10, 2)), const(floats(10))]
    for side in (5, 18):
        yield Case.of(bottleneck, floats(1, side, side, 2), *weights, covers=["DepthwiseConv2dNative"])

    def dense(x, weights, bias):
        return tf.tanh(tf.einsum("abc,cde->abde", x, weights) + bias)

    for shape in [(2, 5), (5,), (2, 1), (3, 2, 5)]:
        yield Case.of(dense, floats(1, 3, 4), const(floats(4, 2, 5)), const(floats(*shape)), covers=["Einsum"])
    yield Case.of(lambda x, w, b: x @ w + b, floats(3, 4), const(floats(4, 1)), const(floats(6)), covers=["MatMul"])
    yield Case.of(lambda x, w: (x @ w, w * x[0, 0]), floats(3, 4), const(floats(4, 9)), covers=["MatMul"])

    def wrapped_dense(x, weights, bias):
        return tf.nn.relu(tf.tensordot(x, weights, 1) + bias)

    def convolve_sequence(x, weights, bias):
        return tf.nn.relu(tf.nn.conv1d(x, weights, 1, "SAME") * bias + bias)

    for columns, shape in [(5, (5,)), (1, (5,)), (5, (1, 1, 5)), (5, (3, 1)), (5, (1, 1, 1, 5))]:
        x, bias = floats(2, 3, 4), const(floats(*shape))
        yield Case.of(wrapped_dense, x, const(floats(4, columns)), bias, covers=["MatMul"], declare_shapes=False)
        yield Case.of(convolve_sequence, x, const(floats(2, 4, columns)), bias, covers=["Conv2D"])


def cases():
    for group in (
        convolution_cases,
        transposed_cases,
        tiling_transposed_cases,
        product_cases,
        einsum_cases,
        fusion_cases,
    ):
        yield from group()
