"""What the files in cases/ describe their cases with. README.md is the manual."""

import contextlib
import inspect
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

# generate.py reseeds it for each family.
rng = np.random.RandomState(0)


def _shape_of(dims):
    return tuple(dims[0]) if len(dims) == 1 and not np.isscalar(dims[0]) else dims


def floats(*shape, low=-1.0, high=1.0, dtype=np.float32):
    """Uniform numbers. They have 11 significant bits, so that fixtures compress."""

    def draw():
        mantissa, exponent = np.frexp(rng.uniform(low, high, _shape_of(shape)))
        return np.clip(np.ldexp(np.round(mantissa * 2048) / 2048, exponent), low, high)

    is_complex = np.issubdtype(dtype, np.complexfloating)
    return np.asarray(draw() + 1j * draw() if is_complex else draw(), dtype)


def ints(*shape, low=0, high=10, dtype=np.int32):
    """Uniform integers in [low, high)."""
    return np.asarray(rng.randint(low, high, _shape_of(shape), np.int64)).astype(dtype)


def bools(*shape):
    return ints(*shape, high=2, dtype=np.bool_)


def strings(values):
    """An array of byte strings, from nested `str` or `bytes`. Unlike NumPy's own, it keeps trailing NULs."""
    array = np.array(values, dtype=object)
    return np.array([tf.compat.as_bytes(item) for item in array.flat], dtype=object).reshape(array.shape)


@dataclass
class _Constant:
    value: object


def const(value):
    """Marks an operand that is a constant of the graph, as weights and axes are in a saved model."""
    return _Constant(value)


def _to_array(value, dtype):
    """NumPy values keep their dtype. Python's get `dtype` if there is one, else float32, int32, bool or string."""
    has_bytes = any(isinstance(item, bytes) for item in tf.nest.flatten(value))
    kind = "S" if has_bytes else np.asarray(value).dtype.kind
    if kind in "OSU" or dtype == tf.string:
        return strings(value)
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    default = {"f": np.float32, "i": np.int32, "c": np.complex64, "b": np.bool_}[kind]
    return np.asarray(value, dtype.as_numpy_dtype if dtype else default)


class Operands:
    """Turns values into tensors of the default graph, and remembers what to feed them."""

    def __init__(self):
        self.feeds = {}

    def add(self, value, dtype=None, declare_shape=False):
        if isinstance(value, _Constant):
            return tf.constant(_to_array(value.value, dtype))
        array = _to_array(value, dtype)
        dtype = tf.as_dtype(array.dtype)
        if dtype.is_complex:
            return tf.complex(*(self.add(part, None, declare_shape) for part in (array.real, array.imag)))
        if dtype in (tf.half, tf.bfloat16):
            return tf.cast(self.add(array.astype(np.float32), None, declare_shape), dtype)
        placeholder = tf.compat.v1.placeholder(dtype, array.shape if declare_shape else None, name="in")
        self.feeds[placeholder.name] = array
        return placeholder


def input_names(op):
    """The keywords of `tf.raw_ops.<op>` for its inputs. A few differ from the names in the op's definition."""
    return list(inspect.signature(getattr(tf.raw_ops, op)).parameters)[: len(op_def_registry.get(op).input_arg)]


def _call_raw_op(op, arguments, operands):
    arguments = dict(arguments)
    for key, parameter in zip(input_names(op), op_def_registry.get(op).input_arg, strict=True):
        dtype = tf.as_dtype(parameter.type) if parameter.type else None
        if parameter.number_attr or parameter.type_list_attr:
            arguments[key] = [operands.add(item, dtype) for item in arguments[key]]
        else:
            arguments[key] = operands.add(arguments[key], dtype)
    return getattr(tf.raw_ops, op)(**arguments)


class Case:
    """One small graph and the values to run it on."""

    def __init__(self, op, /, **arguments):
        self.subject = op
        self.build = lambda operands: _call_raw_op(op, arguments, operands)
        self.covers = []
        self.note = ""
        self.check = {}
        self.kept_outputs = None
        self.rewrite = lambda graph_def: None

    @classmethod
    def of(cls, function, *values, covers=(), declare_shapes=True):
        """The graph that `function` builds from these operands."""
        case = cls("+".join(covers) or function.__name__)
        case.build = lambda operands: function(*(operands.add(value, None, declare_shapes) for value in values))
        case.covers = list(covers)
        return case

    def named(self, note):
        self.note = note
        return self

    def within(self, relative=0.0, absolute=0.0):
        self.check = {"relative": relative, "absolute": absolute}
        return self

    def random(self, low=None, high=None):
        self.check = {"random": True, "low": low, "high": high}
        return self

    def rewritten(self, rewrite):
        self.rewrite = rewrite
        return self

    def outputs(self, *indices):
        self.kept_outputs = indices
        return self


@contextlib.contextmanager
def frames():
    """Within this, as a context or a decorator, tf.cond and tf.while_loop give Switch and Merge."""
    tf.compat.v1.disable_control_flow_v2()
    yield
    tf.compat.v1.enable_control_flow_v2()
