"""Resource variables, and TF1's reference variables."""

import numpy as np
import tensorflow as tf
from harness import Case, floats, frames, ints, strings

raw = tf.raw_ops


def handle_for(value):
    return raw.VarHandleOp(dtype=value.dtype, shape=None, shared_name="v")


def on_resource(op, initial, **arguments):
    """Gives what the op returns, or the variable before and after it."""
    names = [name for name, value in arguments.items() if isinstance(value, np.ndarray)]

    def build(value, *operands):
        handle = handle_for(value)
        with tf.control_dependencies([raw.AssignVariableOp(resource=handle, value=value)]):
            before = raw.ReadVariableOp(resource=handle, dtype=value.dtype)
        first = "ref" if "ScatterNd" in op or "Slice" in op else "input" if op == "VariableShape" else "resource"
        with tf.control_dependencies([before]):
            result = getattr(raw, op)(**{first: handle} | arguments | dict(zip(names, operands, strict=True)))
        if not isinstance(result, tf.Operation):
            return result
        with tf.control_dependencies([result]):
            return before, raw.ReadVariableOp(resource=handle, dtype=value.dtype)

    return Case.of(build, initial, *(arguments[name] for name in names), covers=[op], declare_shapes=False)


def on_reference(op, initial, **arguments):
    def build(value, *operands):
        variable = raw.Assign(ref=raw.VariableV2(shape=initial.shape, dtype=value.dtype), value=value)
        return getattr(raw, op)(ref=variable, **dict(zip(arguments, operands, strict=True)))

    return Case.of(build, initial, *arguments.values(), covers=[op], declare_shapes=False)


def indices(values, dtype=np.int32):
    return np.array(values, dtype)


def resources():
    table = floats(4, 3)
    for picked in (indices([[3, 0], [0, 1]]), indices(2, np.int64), indices([]), indices([4]), indices([-1])):
        yield on_resource("ResourceGather", table, indices=picked, dtype=tf.float32)
    yield on_resource("ResourceGather", floats(2, 4, 3), indices=ints(2, 5, high=4), dtype=tf.float32, batch_dims=1)
    yield on_resource("ResourceGather", strings(["a", "bc"]), indices=indices([1, 1]), dtype=tf.string)
    for picked in (indices([[3, 2], [0, 1]]), indices([[1]]), indices([[0, 3]])):
        yield on_resource("ResourceGatherNd", table, indices=picked, dtype=tf.float32)
    yield on_resource("VariableShape", table, out_type=tf.int64)
    yield on_resource("VarIsInitializedOp", table)
    yield on_resource("DisableCopyOnRead", table)
    for validate in (False, True):
        yield on_resource("AssignVariableOp", table, value=floats(2), validate_shape=validate)
    for op in ("AssignAddVariableOp", "AssignSubVariableOp"):
        yield on_resource(op, table, value=floats(4, 3))
        yield on_resource(op, ints(dtype=np.int64), value=ints(dtype=np.int64))
        yield on_resource(op, table, value=floats(3))
    for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
        op = f"ResourceScatter{kind}"
        yield on_resource(op, table, indices=indices([2, 0, 2]), updates=floats(3, 3, low=0.1))
        yield on_resource(op, ints(4, 2, low=-9), indices=indices([[3], [1]], np.int64), updates=ints(low=2))
        yield on_resource(op, table, indices=indices([4]), updates=floats(1, 3))
    yield on_resource("ResourceScatterUpdate", strings(["a", "b"]), indices=indices([1]), updates=strings(["long" * 9]))
    yield on_resource("ResourceScatterDiv", ints(2), indices=indices([1]), updates=indices([0]))
    for kind in ("Update", "Add", "Sub", "Min", "Max"):
        op = f"ResourceScatterNd{kind}"
        yield on_resource(op, table, indices=indices([[3, 2], [0, 1]]), updates=floats(2))
        yield on_resource(op, table, indices=indices([[4]]), updates=floats(1, 3))
    bounds = {"begin": indices([1, 2]), "end": indices([3, 0]), "strides": indices([1, -1])}
    yield on_resource("ResourceStridedSliceAssign", table, **bounds, value=floats(2, 3), end_mask=2)
    yield Case.of(lambda x: raw.ReadVariableOp(resource=handle_for(x), dtype=x.dtype) + x, floats(1)).named("no value")


def references():
    @frames()
    def counter(step):
        """Initialised by the first call, and one step on after each."""
        variable = raw.VariableV2(shape=[], dtype=tf.int32)
        return tf.cond(
            raw.IsVariableInitialized(ref=variable),
            lambda: raw.AssignAdd(ref=variable, value=step),
            lambda: raw.Assign(ref=variable, value=100),
        )

    @frames()
    def updated_in_loop(count):
        variable = raw.Assign(ref=raw.Variable(shape=[], dtype=tf.int32), value=1)

        def step(i):
            with tf.control_dependencies([raw.AssignAdd(ref=variable, value=i)]):
                return i + 1

        done = tf.while_loop(lambda i: i < count, step, [0], parallel_iterations=1)
        with tf.control_dependencies(tf.nest.flatten(done)):
            return tf.identity(variable)

    @frames()
    def carried_through_loop(count):
        variable = raw.RefIdentity(input=raw.Assign(ref=raw.VariableV2(shape=[], dtype=tf.int32), value=2))
        return tf.while_loop(lambda i, _: i < count, lambda i, v: (i + v, raw.RefIdentity(input=v)), [0, variable])

    yield Case.of(carried_through_loop, 5)
    yield Case.of(counter, 3)
    yield Case.of(updated_in_loop, 5)
    for op in ("Assign", "AssignAdd", "AssignSub"):
        yield on_reference(op, floats(2, 2), value=floats(2, 2))
        yield on_reference(op, floats(2, 2), value=floats(3))
    for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
        yield on_reference(f"Scatter{kind}", floats(4, 2), indices=indices([3, 1]), updates=floats(2, 2, low=0.1))
    for kind in ("Update", "Add", "Sub"):
        yield on_reference(f"ScatterNd{kind}", floats(4, 2), indices=indices([[3, 1]]), updates=floats(1))


def cases():
    yield from resources()
    yield from references()
