"""Element-wise ops, on every dtype that TensorFlow has a CPU kernel for."""

import numpy as np
import tensorflow as tf
from harness import Case, bools, const, floats, input_names, ints, strings
from tensorflow.python.framework import kernels, op_def_registry

REALS = [np.float32, np.float64]
COMPLEXES = [np.complex64, np.complex128]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
DTYPES = [*REALS, *COMPLEXES, *INTEGERS, np.bool_]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -1.5, 2.5, 1e-20, -1e-20, 30.0, -30.0, 200.0, -200.0, np.inf, -np.inf, np.nan]

UNARY = """Abs Neg Sign Square Sqrt Rsqrt Reciprocal Inv Floor Ceil Rint Round Exp Expm1 Log Log1p Sin Cos Tan Asin Acos
Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc Erfinv Ndtri Lgamma Digamma Relu Relu6 LeakyRelu Elu Selu Sigmoid
Softplus Softsign Conj IsNan IsInf IsFinite Invert PopulationCount"""
BINARY = """Add AddV2 Sub Mul Div RealDiv TruncateDiv FloorDiv Mod TruncateMod FloorMod Pow SquaredDifference Maximum
Minimum DivNoNan MulNoNan Xdivy Xlogy Xlog1py Atan2 SigmoidGrad TanhGrad Less LessEqual Greater GreaterEqual Equal
NotEqual BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift"""


def dtypes_of(op):
    """Those of ours that the op's definition allows and that it has a CPU kernel for."""
    registered = {
        allowed
        for kernel in kernels.get_registered_kernels_for_op(op).kernel
        for constraint in kernel.constraint
        for allowed in constraint.allowed_values.list.type
        if kernel.device_type == "CPU" and constraint.name == "T"
    }
    declared = next(attr for attr in op_def_registry.get(op).attr if attr.name == "T").allowed_values.list.type
    usable = registered & set(declared or registered)
    return [dtype for dtype in DTYPES if tf.as_dtype(dtype).as_datatype_enum in usable]


def call(op, *operands, **attrs):
    return Case(op, **dict(zip(input_names(op), operands, strict=True)), **attrs)


def samples(dtype, *shape):
    if dtype == np.bool_:
        return bools(*shape)
    if dtype in INTEGERS:
        return ints(*shape, low=-100, high=100, dtype=dtype)
    return floats(*shape, low=-3, high=3, dtype=dtype)


def with_extremes(dtype):
    limits = np.iinfo(dtype)
    return np.concatenate([samples(dtype, 16), np.array([0, limits.min + 1, limits.max], dtype)])


def unary_cases():
    for op in UNARY.split():
        for dtype in dtypes_of(op):
            values = with_extremes(dtype) if dtype in INTEGERS else samples(dtype, 19)
            yield call(op, values).named(dtype.__name__)
            # TensorFlow's erf of an infinite double is NaN, where sigrun's is 1.
            if dtype in REALS and (op, dtype) != ("Erf", np.float64):
                yield call(op, np.array(SPECIAL, dtype)).named(f"special {dtype.__name__}")
    for op in ["Erfinv", "Ndtri", "Asin", "Atanh"]:
        for dtype in REALS:
            yield call(op, np.array([1e-30, 1e-7, 0.01, 0.3, 0.49, 0.51, 0.8, 0.999, 0.999999], dtype))
    for op in ["Sin", "Cos"]:
        yield call(op, np.array([100.5, -3141.5, 29999, 30001, 1e6, -1e12, 3e38], np.float32)).named("large")
    yield call("Exp", np.array([88.7, 88.8, -87, -104], np.float32)).named("at the limits")
    yield call("LeakyRelu", floats(9), alpha=1.5)
    yield call("Relu", floats(2, 0))
    yield call("LogicalNot", bools(35))
    for real, dtype in zip(REALS, COMPLEXES, strict=True):
        yield Case("Complex", real=samples(real, 3, 1), imag=samples(real, 4), Tout=dtype)
        for op in ["Real", "Imag", "Angle", "ComplexAbs"]:
            yield call(op, samples(dtype, 9), Tout=real)
    yield call("ComplexAbs", np.array([3e30 + 4e30j, 3e-30 + 4e-30j, 0], np.complex64))


def second_operand(op, dtype):
    if dtype not in INTEGERS:
        return samples(dtype, 19)
    if op == "Pow":
        return ints(19, high=6, dtype=dtype)
    values = samples(dtype, 19)
    return np.where(values == 0, 7, values).astype(dtype)


def binary_cases():
    for op in BINARY.split():
        for dtype in dtypes_of(op):
            a = with_extremes(dtype) if dtype in INTEGERS else samples(dtype, 19)
            b = second_operand(op, dtype)
            if "Equal" in op or op in ("Less", "Greater"):
                b[::3] = a[::3]
            yield call(op, a, b).named(dtype.__name__)
            if dtype in REALS:
                pairs = np.meshgrid(*[np.array([0, 1, -1, 0.5, -2.5, np.inf, -np.inf, np.nan], dtype)] * 2)
                yield call(op, *pairs).named(f"special {dtype.__name__}")
    for op in ["Div", "TruncateDiv", "FloorDiv", "Mod", "TruncateMod", "FloorMod"]:
        yield call(op, np.array([[7], [-7], [0]], np.int32), np.array([2, -2, 7, -1], np.int32))
        yield call(op, ints(3), np.array([1, 0, 1], np.int32)).named("by zero")
    yield call("FloorDiv", np.float32([1, 6, -1]), np.float32([0.1, 0.3, 0.1]))
    yield call("Pow", ints(3), np.int32(-1))
    for exponent in [0, 1, 2, 3, -1, 0.5, -0.5, 1.5]:
        yield call("Pow", np.array(SPECIAL, np.float32), const(np.float32(exponent))).named(f"power {exponent}")
    for op in ["Igamma", "Igammac"]:
        for dtype in REALS:
            a = np.array([[0.1], [1], [2.5], [12], [-1], [np.nan]], dtype)
            yield call(op, a, np.array([0.01, 0.9, 3, 11, 40, -1, np.nan], dtype))
            yield call(op, np.array([1, 2.5], dtype), np.array([[0], [np.inf]], dtype))
    for op in ["LogicalAnd", "LogicalOr"]:
        yield call(op, bools(3, 1), bools(21))
    for dtype in REALS:
        x = samples(dtype, 8)
        yield call("ApproximateEqual", x, (x + np.arange(8) * 0.3).astype(dtype), tolerance=1.0)
    yield call("ApproximateEqual", floats(2), floats(3))


def broadcast_cases():
    for a, b in [
        ((), ()),
        ((5,), ()),
        ((1, 1), (7,)),
        ((20, 21, 3), (3,)),
        ((37, 5), (37, 1)),
        ((2, 1100), (2, 1)),
        ((13, 1), (1, 9)),
        ((2, 4, 5, 6), (2, 1, 1, 6)),
        ((2, 1, 3, 1, 2), (1, 3, 1, 2, 1)),
        ((2, 3, 1, 1, 2, 2), (3, 2, 3, 1, 1)),
        ((0, 3), (1, 3)),
        ((2, 3), (2,)),
    ]:
        yield call("Sub", floats(a), floats(b)).named(f"{a} and {b}")
    for dtype in [np.uint8, np.int16, np.int64, np.complex128]:
        yield call("Mul", samples(dtype, 3, 1, 5), samples(dtype, 4, 1))


def string_cases():
    a = strings([["a"], [""], [b"\xff\x00"]])
    b = strings(["a", b"\xff\x00", b"\xff", ""])
    for op in ["Add", "Equal", "NotEqual"]:
        yield call(op, a, b)
        yield call(op, b, "a")
    for op in ["Equal", "NotEqual"]:
        yield call(op, floats(2), floats(3), incompatible_shape_error=False)
        yield call(op, ints(2, 1, high=2), ints(3, high=2), incompatible_shape_error=False)
        yield call(op, b, b[:3])
    yield call("SelectV2", bools(2, 1, 4), a, b)
    yield call("Select", np.array([True, False, True]), a, a[::-1])


def selection_cases():
    for dtype in [np.bool_, np.int16, np.float32, np.int64, np.complex128]:
        yield call("SelectV2", bools(3, 1, 7), samples(dtype, 2, 7), samples(dtype))
    for condition in [(), (3,), (3, 5), (5,)]:
        yield call("Select", bools(condition), floats(3, 5), floats(3, 5))
    yield call("Select", bools(3), floats(3), floats(1))
    for dtype in [*REALS, np.int32, np.uint8]:
        yield call("ClipByValue", samples(dtype, 11), dtype(1), dtype(2))
        yield call("ClipByValue", samples(dtype, 11), samples(dtype, 11), samples(dtype, 11))
    yield call("ClipByValue", np.array(SPECIAL, np.float32), const(-1.0), const(2.0))
    yield call("ClipByValue", floats(3), floats(2), floats(2))


def cast_cases():
    for source in DTYPES:
        values = with_extremes(source) if source in INTEGERS else samples(source, 19)
        if source in REALS + COMPLEXES:
            values = np.where(values.real < 0, -values, values) * source(40)
        yield Case.of(
            lambda x: [tf.raw_ops.Cast(x=x, DstT=target) for target in DTYPES], values, covers=["Cast"]
        ).named(f"from {source.__name__}")
    for source in REALS:
        for target in [np.int32, np.int64, np.bool_]:
            yield Case("Cast", x=np.array([*SPECIAL, 3e9, -1e19], source), DstT=target)
        awkward = np.array([*SPECIAL, 1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 0.1, 65519, 65520, 3e-6, 2**-25], source)
        for target in [tf.half, tf.bfloat16, tf.float32]:
            yield Case("Cast", x=awkward, DstT=target).within(0)
            yield Case("Cast", x=np.array([0.1, -0.7, 1000.9], source), DstT=target, Truncate=True).within(0)
    yield Case("Cast", x=np.int32([2049, 70000]), DstT=tf.half).within(0)


def other_cases():
    for count in [1, 2, 40]:
        yield Case("AddN", inputs=[floats(2, 3) for _ in range(count)])
    yield Case("AddN", inputs=[ints(3, dtype=np.int64)] * 3)
    yield Case("AddN", inputs=[floats(2), floats(1)])
    for data_format in ["NHWC", "NCHW"]:
        for shape in [(2, 3), (2, 3, 3), (2, 3, 4, 3)]:
            yield call("BiasAdd", floats(shape), floats(3), data_format=data_format)
    yield call("BiasAdd", floats(2, 3, 4), floats(4), data_format="NCHW")
    yield call("BiasAddV1", ints(2, 3), ints(3))
    for values in [[1.0, 2.0], [1.0, np.nan], [np.inf]]:
        yield call("CheckNumerics", values, message="logits")
    for dtype in [*REALS, np.int32, np.int8]:
        yield call("Cross", samples(dtype, 2, 3), samples(dtype, 2, 3))
    yield call("Cross", floats(4), floats(4))

    x = floats(9, 3, low=-8, high=8)
    for attrs in [{}, {"num_bits": 4}, {"narrow_range": True}]:
        yield call("FakeQuantWithMinMaxArgs", x, **attrs)
        yield call("FakeQuantWithMinMaxVars", x, -0.3, 5.0, **attrs)
        yield call("FakeQuantWithMinMaxVarsPerChannel", x, [-1.0, 0.5, -7.0], [2.0, 3.0, -1.0], **attrs)
    yield call("FakeQuantWithMinMaxVars", x, 0.0, 0.0)
    yield call("FakeQuantWithMinMaxArgs", x, min=1.0, max=-1.0)
    yield call("FakeQuantWithMinMaxVarsPerChannel", x, [0.0], [1.0])


def cases():
    for group in [unary_cases, binary_cases, broadcast_cases, string_cases, selection_cases, cast_cases, other_cases]:
        yield from group()
