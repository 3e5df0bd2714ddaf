"""Calls, branches and loops, as TF2 functions and as TF1's Switch and Merge."""

import numpy as np
import tensorflow as tf
from harness import Case, bools, const, floats, frames, ints, strings
from tensorflow.python.framework import convert_to_constants, function
from tensorflow.python.ops import gen_nn_ops

v1 = tf.compat.v1
raw = tf.raw_ops


def lowered(build):
    """The TF2 graph after TensorFlow's own lowering to Switch and Merge, as the TF.js converter leaves it."""

    def imported(*operands):
        traced = tf.function(build, autograph=False)
        concrete = traced.get_concrete_function(*(tf.TensorSpec(x.shape, x.dtype) for x in operands))
        frozen = convert_to_constants.convert_variables_to_constants_v2(concrete, lower_control_flow=True)
        feeds = {placeholder.name: operand for placeholder, operand in zip(frozen.inputs, operands, strict=True)}
        return tf.import_graph_def(frozen.graph.as_graph_def(), feeds, [output.name for output in frozen.outputs])

    return imported


def two_results(p, x):
    def taken():
        shared = x * 3
        return shared + 1, shared - 1

    first, second = tf.cond(p, taken, lambda: (-x, tf.constant([7.0])))
    return tf.square(first), second


def nested(p, q, x):
    return tf.cond(p, lambda: tf.cond(q, lambda: x + 1, lambda: x + 2), lambda: tf.cond(q, lambda: x * 2, lambda: x))


def one_predicate(p, q, x):
    y = tf.cond(p, lambda: tf.cond(p, lambda: x + 1, lambda: x + 2), lambda: x + 3)
    return tf.cond(p, lambda: y * x, lambda: tf.cond(q, lambda: y, lambda: x))


def guarded_gather(p, x):
    return tf.cond(p, lambda: tf.gather(x, tf.size(x) - 1), lambda: tf.gather(x, tf.size(x)))


def collatz(n):
    def step(n, steps):
        return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1

    return tf.while_loop(lambda n, _: n > 1, step, [n, 0])


def nested_loops(n, x):
    def outer(i, total):
        return i + 1, tf.while_loop(lambda j, _: j < i, lambda j, t: (j + 1, t + x), [0, total])[1]

    return tf.while_loop(lambda i, _: i < n, outer, [0, tf.zeros_like(x)])[1]


def loop_in_branch(n, x):
    return tf.cond(n > 2, lambda: nested_loops(n, x), lambda: -x)


def growing(n, x):
    shapes = [tf.TensorShape([]), tf.TensorShape([None])]
    return tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, tf.concat([y, x], 0)), [0, x], shapes)[1]


def scan(n, x):
    return tf.scan(lambda total, item: total * 0.5 + item, x), tf.map_fn(lambda item: item * tf.cast(n, tf.float32), x)


def three_ways(index, x):
    return tf.switch_case(index, [lambda: x + 1, lambda: x * x, lambda: tf.zeros([2])])


def programs():
    for p in (True, False):
        yield two_results, p, floats(3)
        yield guarded_gather, p, floats(3)
        for q in (True, False):
            yield nested, p, q, floats(2)
            yield one_predicate, p, q, floats(2)
    for n in (0, 4):
        for build in (nested_loops, loop_in_branch, growing, scan):
            yield build, n, floats(3)
    yield collatz, 27
    yield collatz, const(6)
    yield two_results, const(False), floats(3)


def stateful(build):
    """The same with a side effect in each function, which gives If, Case and While in place of the stateless ops."""

    def checked(value):
        with tf.control_dependencies([raw.Assert(condition=tf.size(value) > 0, data=["empty"])]):
            return tf.identity(value)

    return lambda *operands: build(checked, *operands)


def switch_and_merge():
    def with_index(p, x):
        otherwise, taken = raw.Switch(data=x, pred=p)
        return raw.Merge(inputs=[taken * 2, otherwise - 1])

    def crossed(p, q, x):
        """Switches that do not nest, as Grappler leaves them."""
        (not_p, is_p), (not_q, is_q) = (raw.Switch(data=x, pred=predicate) for predicate in (p, q))
        inner = raw.Merge(inputs=[is_q * 2 + is_p, is_p - not_q * 3]).output
        return raw.Merge(inputs=[not_p, inner]).output

    def asserted(p):
        with frames(), tf.control_dependencies([v1.Assert(p, ["failed with", [1.5, 2.5]])]):
            return tf.identity(p)

    for p in (True, False):
        yield Case.of(with_index, p, floats(2))
        yield Case.of(asserted, p)
        yield Case.of(lambda p, x: raw.Switch(data=x, pred=p)[1] + 1, p, floats(2)).named("fetched in a branch")
        for q in (True, False):
            yield Case.of(crossed, p, q, floats(2))
    yield Case("Merge", inputs=[floats(2)])


def calls():
    inner = tf.function(lambda x: tf.math.top_k(x, 2))
    parts = tf.function(lambda x: (*inner(x), *tf.unique_with_counts(x), *tf.split(x, 2), x))
    yield Case.of(parts, floats(4), covers=["PartitionedCall"])
    yield Case.of(stateful(lambda checked, x: tf.function(checked)(x)), floats(2), covers=["StatefulPartitionedCall"])

    def old_style(x):
        pair = function.Defun(tf.float32, func_name="Pair")(lambda y: (y + 1, y * 2))
        return function.Defun(tf.float32, func_name="Difference")(lambda y: tf.subtract(*pair(y)))(x)

    yield Case.of(old_style, floats(3)).named("a function's name as an op")


def fused(op, product, steps, *operands, **attrs):
    """Records the plain ops, since TensorFlow lacks kernels for some of the fused ones, then writes the fused node."""

    def build(x, weights, *arguments):
        y, rest = product(x, weights), list(arguments)
        for step in steps:
            if step == "BiasAdd":
                y = tf.nn.bias_add(y, rest.pop(0))
            elif step == "Prelu":
                y = tf.nn.relu(y) - rest.pop(0) * tf.nn.relu(-y)
            elif step == "LeakyRelu":
                y = gen_nn_ops.leaky_relu(y, attrs["leakyrelu_alpha"])
            elif step == "FusedBatchNorm":
                y = v1.nn.fused_batch_norm(y, *rest[:4], epsilon=attrs["epsilon"], is_training=False)[0]
            else:
                y = getattr(raw, step)(**{"x" if step in ("Sigmoid", "Tanh") else "features": y})
        return tf.identity(y, "fused")

    def rewrite(graph_def):
        nodes = {node.name: node for node in graph_def.node}
        plain = next(node for node in graph_def.node if node.op in op)
        target = nodes["fused"]
        target.op = op
        target.input[:] = [node.name for node in graph_def.node[: len(operands)]]
        for name, value in plain.attr.items():
            target.attr[name].CopyFrom(value)
        target.attr["fused_ops"].list.s[:] = [step.encode() for step in steps]
        target.attr["num_args"].i = len(operands) - 2
        for name, value in attrs.items():
            target.attr[name].f = value

    return Case.of(build, *operands, covers=[op, *steps]).rewritten(rewrite).named("+".join(steps))


def fused_ops():
    def convolve(x, weights):
        return tf.nn.conv2d(x, weights, 2, "SAME")

    def depthwise(x, weights):
        return raw.DepthwiseConv2dNative(input=x, filter=weights, strides=[1, 1, 1, 1], padding="VALID")

    def multiply(x, weights):
        return tf.matmul(x, weights, transpose_b=True)

    products = [
        ("_FusedConv2D", convolve, floats(1, 5, 4, 3), floats(3, 2, 3, 6)),
        ("FusedDepthwiseConv2dNative", depthwise, floats(1, 4, 4, 3), floats(3, 3, 3, 2)),
        ("_FusedDepthwiseConv2dNative", depthwise, floats(1, 4, 4, 6), floats(2, 2, 6, 1)),
        ("_FusedMatMul", multiply, floats(2, 5), floats(6, 5)),
    ]
    for op, product, x, weights in products:
        operands = x, const(weights), const(floats(6))
        yield fused(op, product, ["BiasAdd"], *operands)
        yield fused(op, product, ["BiasAdd", "Relu6"], *operands)
        yield fused(op, product, ["BiasAdd", "Prelu"], *operands, const(floats(6)))
        yield fused(op, product, ["BiasAdd", "LeakyRelu"], *operands, leakyrelu_alpha=0.3)
    for activation in ("Relu", "Elu", "Sigmoid", "Tanh"):
        yield fused(op, product, ["BiasAdd", activation], *operands)
    op, product, x, weights = products[0]
    statistics = (const(floats(6, low=0.5)) for _ in range(4))
    yield fused(op, product, ["FusedBatchNorm", "Relu"], x, const(weights), *statistics, epsilon=0.01)


def constants():
    """Each way in which a TensorProto holds its values."""
    dtypes = [tf.float32, tf.float64, tf.half, tf.bfloat16, tf.complex64, tf.complex128, tf.int8, tf.int16, tf.int32]
    dtypes += [tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64, tf.bool]
    for dtype in dtypes:
        values = ints(2, 3, low=-100, high=100).astype(dtype.as_numpy_dtype)

        def build(values=values, dtype=dtype):
            one = values[0, :1]
            return [tf.constant(values), tf.constant(one, shape=[2, 5]), v1.constant(values[0], shape=[7]), values[:0]]

        yield Case.of(build, covers=["Const"]).named(dtype.name)
    halves = np.array([0, -0.0, 6e-8, -6e-5, 65504, np.inf, -np.inf, np.nan, *floats(1500)], np.float16)
    yield Case.of(lambda: tf.constant(halves), covers=["Const"]).within(0)
    yield Case.of(lambda: [strings([b"a\0", b"", b"\xff"]), tf.constant("b", shape=[2, 2])], covers=["Const"])


def counted(bound, most, x):
    return tf.while_loop(lambda i, _: i < bound, lambda i, y: (i + 1, y * 2), [0, x], maximum_iterations=most)


def cases():
    for bound, most in ((3, 5), (5, 2), (-4, 3), (2, 0)):
        yield Case.of(counted, bound, most, floats(2))
    for build, *operands in programs():
        yield Case.of(build, *operands).named("functions")
        yield Case.of(frames()(build), *operands).named(f"{build.__name__} in frames")
        yield Case.of(lowered(build), *operands).named(f"{build.__name__} lowered")
    for index in (-1, 0, 1, 2, 3):
        yield Case.of(three_ways, index, floats(3))
        yield Case.of(lowered(three_ways), index, floats(3))
    for x in (floats(2), floats(0)):
        yield Case.of(stateful(lambda checked, p, x: tf.cond(p, lambda: checked(x), lambda: x)), True, x)
        yield Case.of(stateful(lambda checked, i, x: tf.switch_case(i, [lambda: x, lambda: checked(x)])), 1, x)
        yield Case.of(
            stateful(lambda checked, x: tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, checked(y)), [0, x])), x
        )
    yield from switch_and_merge()
    yield from calls()
    yield from fused_ops()
    yield from constants()

    yield Case("Assert", condition=True, data=[floats(2)])
    yield Case("Assert", condition=False, data=["no", ints(9), bools(2)], summarize=2)
    yield Case("Assert", condition=[True, True], data=["not a scalar"])
    yield Case("PrintV2", input="", end="")
    yield Case("Print", input=floats(2), data=[ints(1)], first_n=0)
    yield Case("NoOp")
    yield Case("PlaceholderWithDefault", input=floats(2), shape=[None])
