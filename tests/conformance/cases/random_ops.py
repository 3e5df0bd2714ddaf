"""Random ops. With a seed they give TensorFlow's numbers, on the second call too."""

import numpy as np
import tensorflow as tf
from harness import Case, const, floats

SEEDS = {"seed": 87654321, "seed2": -5}
STATE = {"key": np.uint64([2**63 + 9]), "counter": np.uint64([2**64 - 2, 3]), "alg": 1}
LOGITS = np.float32([[0, 1, -np.inf, 0.5], [9, 9, 9, np.nan]])


def from_generator(state):
    handle = tf.raw_ops.VarHandleOp(dtype=tf.int64, shape=[3], shared_name="generator")
    with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=handle, value=state)]):
        before = tf.raw_ops.RngReadAndSkip(resource=handle, alg=1, delta=np.uint64(5))
    with tf.control_dependencies([before]):
        return before, tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.int64)


def cases():
    yield Case.of(from_generator, np.int64([-7, 2, 9]))
    for op, stateless, bounds in [
        ("RandomUniform", "StatelessRandomUniform", (0, 1)),
        ("RandomStandardNormal", "StatelessRandomNormal", (None, None)),
        ("TruncatedNormal", "StatelessTruncatedNormal", (-2, 2)),
    ]:
        for dtype in [tf.float32, tf.float64]:
            yield Case(op, shape=const([3, 15]), dtype=dtype, **SEEDS)
            yield Case(stateless, shape=np.int64([11]), seed=[-1, 2], dtype=dtype)
            yield Case(stateless + "V2", shape=[13], dtype=dtype, **STATE)
        yield Case(op, shape=[4000], dtype=tf.float32, seed=1).random(*bounds)
        yield Case(op, shape=[2, 0], dtype=tf.float32)
        yield Case(op, shape=[-1], dtype=tf.float32)
    for dtype in [tf.half, tf.bfloat16]:
        yield Case("RandomUniform", shape=[9], dtype=dtype, **SEEDS)
    yield Case("RandomStandardNormal", shape=[9], dtype=tf.half, **SEEDS)
    yield Case("StatelessRandomUniform", shape=[2], seed=[1, 2, 3])

    for dtype in [np.int32, np.int64]:
        for low, high in [(-3, 10), (np.iinfo(dtype).min, np.iinfo(dtype).max), (4, 4)]:
            limits = {"shape": [7], "minval": dtype(low), "maxval": dtype(high)}
            yield Case("RandomUniformInt", **limits, **SEEDS)
            yield Case("StatelessRandomUniformInt", seed=np.int64([2**40, 1]), **limits)
            yield Case("StatelessRandomUniformIntV2", **limits, **STATE)
    yield Case("RandomUniformInt", shape=[4000], minval=-2, maxval=5, seed=1).random(-2, 4)

    yield Case("Multinomial", logits=LOGITS, num_samples=9, **SEEDS)
    yield Case("Multinomial", logits=LOGITS.astype(np.float64), num_samples=2, output_dtype=tf.int32, **SEEDS)
    yield Case("Multinomial", logits=floats(3), num_samples=2)
    yield Case("StatelessMultinomial", logits=LOGITS, num_samples=9, seed=[1, 2])
    for value in [floats(10), floats(5, 2), floats(1, 3), floats(), ["a", "b", "c", "d"]]:
        yield Case("RandomShuffle", value=value, **SEEDS)

    yield Case("StatelessRandomGetKeyCounter", seed=[7, -8])
    yield Case("StatelessRandomGetKeyCounterAlg", seed=np.int64([7, 2**50]))
    yield Case("StatelessRandomGetAlg")
    yield Case.of(lambda seed: tf.random.stateless_normal([5], seed), [3, 4], covers=["StatelessRandomNormalV2"])
