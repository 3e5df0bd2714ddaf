"""Pooling, normalisation, patches, three-dimensional convolutions and recurrent cells.

TensorFlow has no CPU kernels for explicit padding and most channels-first layouts: see tests/ops/nn/layouts_test.cc.
"""

import itertools

import numpy as np
from harness import Case, const, floats, ints

PADDINGS = ("SAME", "VALID")


def spatial(*sizes):
    return [1, *sizes, 1]


def pool_cases():
    windows = [
        ((2, 2), (2, 2)),
        ((3, 3), (2, 2)),
        ((3, 3), (1, 1)),
        ((4, 2), (3, 1)),
        ((1, 5), (1, 4)),
        ((1, 1), (2, 3)),
    ]
    channel_counts = itertools.cycle([1, 3, 17, 4, 2])
    for (size, stride), padding in itertools.product(windows, PADDINGS):
        window = {"ksize": spatial(*size), "strides": spatial(*stride), "padding": padding}
        image = floats(2, 5, 7, next(channel_counts))
        yield Case("MaxPool", input=image, **window)
        yield Case("AvgPool", value=image, **window)
    window = {"ksize": spatial(3, 2), "strides": spatial(2, 2), "padding": "SAME"}
    for dtype in (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.int64, np.float64):
        yield Case("MaxPool", input=ints(1, 4, 5, 3, low=-100, high=100, dtype=dtype), **window)
    yield Case("AvgPool", value=floats(2, 4, 5, 3, dtype=np.float64), **window)
    special = np.float32([np.nan, 1, -np.inf, -np.inf, 2, np.nan, np.inf, 0]).reshape(1, 1, 8, 1)
    pairs = {"ksize": spatial(1, 2), "strides": spatial(1, 2), "padding": "VALID"}
    yield Case("MaxPool", input=special, **pairs)
    yield Case("AvgPool", value=special, **pairs)
    yield Case("MaxPoolV2", input=floats(1, 5, 5, 2), **window)
    yield Case("MaxPool", input=floats(0, 4, 4, 2), **window)
    yield Case("MaxPool", input=floats(4, 4, 2), **window)
    yield Case("AvgPool", value=floats(1, 3, 2, 5), ksize=spatial(9, 9), strides=spatial(1, 1), padding="SAME")
    yield Case("AvgPool", value=floats(1, 2, 2, 1), ksize=spatial(9, 9), strides=spatial(1, 1), padding="VALID")
    for size in (3, 4):
        yield Case("MaxPool", input=floats(2, 2, 2, 6), ksize=[1, 1, 1, size], strides=[1, 1, 1, size], padding="VALID")
    yield Case("MaxPoolV2", input=floats(2, 2, 2, 1), ksize=[2, 1, 1, 1], strides=[2, 1, 1, 1], padding="VALID")
    yield Case("MaxPoolV2", input=floats(1, 2, 2, 1), ksize=spatial(0, 1), strides=spatial(1, 1), padding="VALID")

    for padding, with_batch in zip(PADDINGS, (False, True), strict=True):
        ties = ints(2, 5, 4, 3, high=3, dtype=np.float32)
        yield Case("MaxPoolWithArgmax", input=ties, **window | {"padding": padding}, include_batch_in_index=with_batch)
    yield Case("MaxPoolWithArgmax", input=ints(2, 4, 4, 2), **window)
    yield Case("MaxPoolWithArgmax", input=special, **pairs)

    for (size, stride), padding in itertools.product([((2, 2, 2), (2, 2, 2)), ((3, 1, 2), (1, 2, 1))], PADDINGS):
        volume = floats(2, 4, 3, 5, next(channel_counts))
        for op in ("MaxPool3D", "AvgPool3D"):
            yield Case(op, input=volume, ksize=spatial(*size), strides=spatial(*stride), padding=padding)


def batch_norm(op, shape, data_format="NHWC", **attributes):
    channels = shape[data_format.index("C")]
    operands = {name: floats(channels) for name in ("scale", "offset", "mean")} | {"variance": floats(channels, low=0)}
    return Case(op, x=floats(shape, low=2, high=5), data_format=data_format, **operands | attributes).outputs(0, 1, 2)


def normalization_cases():
    for is_training in (False, True):
        for op in ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"):
            yield batch_norm(op, (2, 3, 2, 5), is_training=is_training)
        for shape, data_format in [((2, 3, 5, 4), "NCHW"), ((2, 2, 2, 2, 19), "NDHWC"), ((2, 3, 2, 1, 2), "NCDHW")]:
            yield batch_norm("FusedBatchNormV3", shape, data_format, is_training=is_training, epsilon=0.01)
    nothing = np.float32([])
    yield batch_norm("FusedBatchNormV3", (1, 3, 40, 1), "NCHW", mean=nothing, variance=nothing).named("layer norm")
    yield batch_norm("FusedBatchNormV3", (3, 2, 2, 3), exponential_avg_factor=0.25)
    yield batch_norm("FusedBatchNormV3", (1, 1, 1, 3))
    yield batch_norm("FusedBatchNormV3", (0, 2, 2, 3))
    yield batch_norm("FusedBatchNormV3", (1, 2, 2, 3), scale=floats(2))
    yield batch_norm("FusedBatchNormV3", (1, 2, 2, 3), mean=nothing, is_training=False)

    yield Case("LRN", input=floats(1, 2, 2, 13))
    for radius, beta in [(0, 1.0), (2, 0.75), (20, 0.3)]:
        yield Case("LRN", input=floats(2, 1, 3, 7), depth_radius=radius, bias=2.0, alpha=0.5, beta=beta)
    yield Case("LRN", input=floats(2, 3))


def patch_cases():
    for (stride, rate), padding in itertools.product([((1, 1), (1, 1)), ((2, 3), (1, 1)), ((2, 1), (2, 3))], PADDINGS):
        window = {"strides": spatial(*stride), "rates": spatial(*rate), "padding": padding}
        yield Case("ExtractImagePatches", images=floats(2, 5, 6, 2), ksizes=spatial(3, 2), **window)
        yield Case("Dilation2D", input=floats(2, 5, 6, 3), filter=floats(3, 2, 3), **window)
    window = {"strides": spatial(1, 2), "rates": spatial(1, 1), "padding": "SAME"}
    for dtype in (np.uint8, np.int32, np.int64, np.float64):
        image = ints(1, 3, 4, 2, high=100, dtype=dtype)
        yield Case("ExtractImagePatches", images=image, ksizes=spatial(2, 2), **window)
        yield Case("Dilation2D", input=image, filter=ints(2, 2, 2, dtype=dtype), **window)
    yield Case("ExtractImagePatches", images=floats(0, 3, 3, 1), ksizes=spatial(2, 2), **window)
    yield Case("Dilation2D", input=floats(1, 3, 3, 2), filter=floats(2, 2, 3), **window)
    for padding in PADDINGS:
        volume = ints(2, 3, 4, 3, 2)
        yield Case(
            "ExtractVolumePatches", input=volume, ksizes=spatial(2, 3, 2), strides=spatial(1, 2, 2), padding=padding
        )


def convolution_cases():
    shape = [2, 4, 5, 3, 3]
    for stride, padding in itertools.product([(1, 1, 1), (2, 1, 3)], PADDINGS):
        window = {"strides": spatial(*stride), "padding": padding}
        reduction = (0, 0, 0) if padding == "SAME" else (1, 2, 1)
        grid = [-(-(size - less) // step) for size, less, step in zip(shape[1:4], reduction, stride, strict=True)]
        for wrap, dtype in [(const, np.float32), (np.asarray, np.float32 if padding == "SAME" else np.float64)]:
            weights = wrap(floats(2, 3, 2, 3, 9, dtype=dtype))
            yield Case("Conv3D", input=floats(shape, dtype=dtype), filter=weights, **window)
            gradient = floats(2, *grid, 9, dtype=dtype)
            yield Case(
                "Conv3DBackpropInputV2", input_sizes=const(shape), filter=weights, out_backprop=gradient, **window
            )
    window = {"strides": spatial(1, 1, 1), "padding": "SAME"}
    yield Case("Conv3D", input=floats(1, 9, 9, 9, 1), filter=floats(6, 6, 6, 1, 1), **window).named("several blocks")
    yield Case("Conv3D", input=floats(0, 2, 2, 2, 1), filter=floats(1, 1, 1, 1, 2), **window)
    yield Case("Conv3D", input=floats(1, 2, 2, 2, 3), filter=floats(1, 1, 1, 2, 2), **window)
    yield Case(
        "Conv3DBackpropInputV2", input_sizes=shape, filter=floats(1, 1, 1, 3, 2), out_backprop=floats(shape), **window
    )


def lstm_operands(*steps, inputs=3, units=5, wrap=np.asarray):
    states = {name: floats(2, units, low=-4, high=4) for name in ("cs_prev", "h_prev")}
    peepholes = {name: floats(units) for name in ("wci", "wcf", "wco")}
    weights = {"w": wrap(floats(inputs + units, 4 * units)), "b": floats(4 * units)}
    return {"x": floats(*steps, 2, inputs)} | states | peepholes | weights


def recurrent_cases():
    yield Case("LSTMBlockCell", **lstm_operands())
    yield Case("LSTMBlockCell", **lstm_operands(wrap=const), use_peephole=True, forget_bias=0.25, cell_clip=-1.0)
    yield Case("LSTMBlockCell", **lstm_operands() | {"b": floats(3)})
    for op in ("BlockLSTM", "BlockLSTMV2"):
        yield Case(op, seq_len_max=4, **lstm_operands(4))
        yield Case(op, seq_len_max=3, **lstm_operands(3, units=1, wrap=const), use_peephole=True, cell_clip=0.5)
        # Past the last step, TensorFlow sets only the two states.
        yield Case(op, seq_len_max=2, **lstm_operands(4)).outputs(1, 6)
    for wrap in (np.asarray, const):
        weights = {"w_ru": wrap(floats(8, 10)), "w_c": wrap(floats(8, 5)), "b_ru": floats(10), "b_c": floats(5)}
        yield Case("GRUBlockCell", x=floats(2, 3), h_prev=floats(2, 5), **weights)
    yield Case("GRUBlockCell", x=floats(2, 4), h_prev=floats(2, 5), **weights)

    for merges, blank, dtype in [
        (False, -1, np.float32),
        (True, -1, np.float32),
        (True, 0, np.float64),
        (True, 3, np.float32),
    ]:
        ties = ints(9, 3, 3, high=4, dtype=dtype)
        yield Case("CTCGreedyDecoder", inputs=ties, sequence_length=[9, 0, 5], merge_repeated=merges, blank_index=blank)
    yield Case("CTCGreedyDecoder", inputs=floats(2, 1, 3), sequence_length=[3])


def cases():
    for family in (pool_cases, normalization_cases, patch_cases, convolution_cases, recurrent_cases):
        yield from family()
