"""Custom and Flex ops. For those that the interpreter lacks, TensorFlow gives the expected results."""

import struct

import numpy as np
import tensorflow as tf
from case import bias, const, floats, op, weights
from flatbuffers import flexbuffers

SAME, VALID = 1, 2


def integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


def mediapipe():
    kernel, offsets = weights(3, 4, 3, 2), bias(3)
    for padding, name, shape in ((SAME, "SAME", [1, 8, 12, 3]), (VALID, "VALID", [1, 10, 13, 3])):

        def transposed(x, name=name, shape=shape):
            return [tf.nn.conv2d_transpose(x, kernel.value.transpose(1, 2, 0, 3), shape, 2, name) + offsets.value]

        operands = floats(1, 4, 6, 2), kernel, offsets
        yield from op("Convolution2DTransposeBias", *operands, options=integers(padding, 2, 2), reference=transposed)

    image = floats(1, 4, 5, 3) - 2
    maxima, flat = tf.nn.max_pool_with_argmax(image, 2, 2, "SAME")
    rows, columns, _ = np.unravel_index(flat, image.shape[1:])
    places = np.float32(rows % 2 * 2 + columns % 2)
    pool = integers(SAME, 2, 2, 2, 2, 0)
    yield from op(
        "MaxPoolingWithArgmax2D", image, options=pool, outputs=[np.float32] * 2, reference=lambda _: [maxima, places]
    )
    unpooled = np.zeros((1, 4, 6, 3), np.float32)
    unpooled[0, rows, columns, np.arange(3)] = maxima
    yield from op("MaxUnpooling2D", maxima.numpy(), places, options=pool, reference=lambda *_: [unpooled])


def detection():
    anchors = const(np.hstack([floats(30, 2, low=0), floats(30, 2, low=0.3, high=0.6)]))
    for is_per_class, classes_per_box in ((False, 1), (False, 2), (True, 1)):
        settings = {
            "max_detections": 4,
            "max_classes_per_detection": classes_per_box,
            "detections_per_class": 2,
            "use_regular_nms": is_per_class,
            "nms_score_threshold": 0.2,
            "nms_iou_threshold": 0.3,
            "num_classes": 3,
            **{"y_scale": 10.0, "x_scale": 10, "h_scale": 5.0, "w_scale": 4.0},
        }
        operands = floats(1, 30, 4), floats(1, 30, 4, low=0), anchors
        yield from op(
            "TFLite_Detection_PostProcess", *operands, options=flexbuffers.Dumps(settings), outputs=[np.float32] * 4
        )


def audio():
    settings = flexbuffers.Dumps({"window_size": 16, "stride": 8, "magnitude_squared": True})
    yield from op("AudioSpectrogram", floats(48, 1), options=settings)
    limits = {"upper_frequency_limit": 4000, "lower_frequency_limit": 20}
    settings = flexbuffers.Dumps({**limits, "filterbank_channel_count": 8, "dct_coefficient_count": 5})
    yield from op("Mfcc", floats(1, 2, 129, low=0.1), const([16000]), options=settings)


def flex():
    node = tf.compat.v1.NodeDef(name="product", op="Cumprod")
    node.attr["T"].type = tf.float32.as_datatype_enum
    node.attr["reverse"].b = True
    # The node is a string of arbitrary bytes, and the Python builder takes only text.
    settings = flexbuffers.Dumps([node.op, node.SerializeToString(deterministic=True).decode("ascii")])
    yield from op(
        "FlexCumprod",
        floats(2, 4),
        const(1),
        options=settings,
        reference=lambda x: [tf.math.cumprod(x, 1, reverse=True)],
    )


def cases():
    for group in (mediapipe, detection, audio, flex):
        yield from group()
