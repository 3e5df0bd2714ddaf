"""Graphs that the passes turn into activations, normalisations and fused element-wise loops."""

import keras
import numpy as np
import tensorflow as tf
from harness import Case, bools, floats, ints

SLOPES = np.float32([-0.1, 0.5, 2])
ACTIVATIONS = {
    "clamps": lambda x: tf.minimum(tf.nn.relu(x), 2.0),
    "leaky maximum": lambda x: tf.maximum(0.1 * x, x),
    "swish": tf.nn.silu,
    "swish with another beta": lambda x: tf.nn.silu(x, 1.702),
    "hard sigmoid": keras.ops.hard_sigmoid,
    "hard sigmoid by clipping": lambda x: tf.clip_by_value(x * (1 / 6) + 0.5, 0.0, 1.0),
    "steeper hard sigmoid": lambda x: tf.clip_by_value(x * 0.2 + 0.5, 0.0, 1.0),
    "hard swish": keras.ops.hard_silu,
    "hard swish scaled last": lambda x: x * tf.nn.relu6(x + 3.0) * (1 / 6),
    "gelu by erfc": tf.nn.gelu,
    "gelu by erf": lambda x: 0.5 * x * (1.0 + tf.math.erf(x / 1.4142135)),
    "gelu by tanh": lambda x: tf.nn.gelu(x, approximate=True),
    "gelu by factored tanh": lambda x: 0.5 * x * (1.0 + tf.tanh(x * 0.7978845608 * (1.0 + 0.044715 * x * x))),
    "mish": lambda x: x * tf.tanh(tf.nn.softplus(x)),
    "prelu": lambda x: tf.nn.relu(x) + SLOPES * tf.nn.relu(-x),
    "prelu negated twice": lambda x: tf.nn.relu(x) + SLOPES * -tf.nn.relu(-x),
    "prelu by bounds": lambda x: tf.maximum(0.0, x) + SLOPES * tf.minimum(0.0, x),
    "prelu by magnitude": lambda x: tf.nn.relu(x) + SLOPES * (x - tf.abs(x)) * 0.5,
    "gate that is read twice": lambda x: [x * tf.sigmoid(x), tf.sigmoid(x)],
}


def normalizations(scale, offset):
    def moments(x, axes=(-1,)):
        mean = tf.reduce_mean(x, axes, keepdims=True)
        return mean, tf.reduce_mean(tf.math.squared_difference(x, mean), axes, keepdims=True)

    def by_division(x):
        mean, variance = moments(x)
        return scale * (x - mean) / tf.sqrt(variance + 1e-5) + offset

    def as_training_batch(x):
        rows = tf.reshape(x, [1, -1, len(scale), 1])
        ones = tf.fill(tf.shape(rows)[1:2], 1.0)
        zeros = tf.fill(tf.shape(rows)[1:2], 0.0)
        normalized = tf.compat.v1.nn.fused_batch_norm(rows, ones, zeros, epsilon=1e-3, data_format="NCHW")[0]
        return tf.reshape(normalized, tf.shape(x)) * scale + offset

    def softmax_by_steps(x):
        powers = tf.exp(x - tf.reduce_max(x, -1, keepdims=True))
        return powers / tf.reduce_sum(powers, -1, keepdims=True)

    return {
        "Keras 3": lambda x: keras.ops.layer_normalization(x, scale, offset, epsilon=1e-3),
        "tf.nn": lambda x: tf.nn.batch_normalization(x, *moments(x), offset, scale, 1e-12),
        "no scale or offset": lambda x: tf.nn.batch_normalization(x, *moments(x), None, None, 1e-3),
        "two axes": lambda x: tf.nn.batch_normalization(x, *moments(x, [-2, -1]), offset, scale, 1e-3),
        "middle axis": lambda x: tf.nn.batch_normalization(x, *moments(x, [1]), offset, scale, 1e-3),
        "division": by_division,
        "Keras 2": as_training_batch,
        "RMS": lambda x: keras.ops.rms_normalization(x, scale, epsilon=1e-6),
        "softmax": softmax_by_steps,
    }


def lstm_cell(gates, state, mask):
    enter, forget, candidate, leave = tf.split(gates, 4, axis=1)
    new_state = tf.sigmoid(forget) * state + tf.sigmoid(enter) * tf.tanh(candidate)
    return new_state, tf.where(mask, tf.sigmoid(leave) * tf.tanh(new_state), state)


def operands_of_many_shapes(x, row, column):
    per_row = tf.exp(row) + 1.0
    per_column = tf.math.rsqrt(tf.abs(column) + 0.5)
    return (x - per_row) * per_column, per_row, per_row * per_column


def read_midway(x):
    doubled = x * 2.0 + 1.0
    return tf.cos(doubled) - tf.reduce_sum(doubled, 0) * doubled


def long_chain(x):
    for step in range(30):
        x = tf.sin(x) + step / 30
    return x


def cases():
    for name, function in ACTIVATIONS.items():
        yield Case.of(function, floats(15, 3, low=-7, high=7), covers=["_Activation"]).named(name)
    for name, function in normalizations(floats(21), floats(21)).items():
        yield Case.of(function, floats(2, 3, 21, low=-1, high=4), covers=["_LayerNorm"]).named(name)

    for function, *operands in [
        (lstm_cell, floats(3, 20), floats(3, 5), bools(3, 1)),
        (operands_of_many_shapes, floats(2, 5, 7), floats(5, 1), floats(7)),
        (operands_of_many_shapes, floats(0, 5, 7), floats(5, 1), floats(1, 1, 1)),
        (lambda x, scale: tf.nn.relu(x * scale + [1.0, 0.0, -0.5]), floats(11, 3), floats(3)),
        (lambda x, y: [x * y, tf.nn.relu6(y + x * y), x * x + y * y], floats(5, 1), floats(5, 7)),
        (read_midway, floats(3, 4)),
        (long_chain, floats(9)),
        (lambda pixels: tf.cast(pixels, tf.float32) / 127.5 - [1.0, 0.9, 0.8], ints(9, 3, high=256, dtype=np.uint8)),
        (lambda x: tf.where(x > 0.0, x, 0.3 * tf.math.expm1(x)), floats(23)),
        (lambda a, b: tf.exp(a) + b, floats(2), floats(3)),
    ]:
        yield Case.of(function, *operands, covers=["_FusedElementwise"], declare_shapes=function is lstm_cell)
