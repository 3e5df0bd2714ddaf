"""What the files in cases/ are written with. README.md explains it."""

from dataclasses import dataclass, field, replace

import numpy as np
import tensorflow as tf
from model_writer import Operand, Operator, write_model

rng = np.random.RandomState(0)
Resolver = tf.lite.experimental.OpResolverType
CALLS_PER_CASE = 2
# Dynamic range quantises inputs to 255 steps, in a way that each of TFLite's own kernels chooses differently.
DYNAMIC_RANGE_TOLERANCE = {"relative": 0.02}


def floats(*shape, low=-1.0, high=1.0):
    return np.asarray(rng.uniform(low, high, shape), np.float32)


def ints(*shape, low=0, high=10, dtype=np.int32):
    return np.asarray(rng.randint(low, high, shape), dtype)


def bools(*shape):
    return rng.rand(*shape) < 0.5


def const(value):
    array = np.asarray(value)
    is_python = not isinstance(value, np.ndarray | np.generic)
    return Operand("constant", array.astype({"i": np.int32, "f": np.float32}[array.dtype.kind]) if is_python else array)


def weights(*shape, axis=0):
    """`axis` has the output channels, or is None for one scale in all."""
    return Operand("weights", floats(*shape), axis)


def bias(count):
    return Operand("bias", floats(count))


def state(*shape):
    return Operand("state", np.zeros(shape, np.float32))


def output(dtype=np.float32, shape=()):
    return Operand("output", np.zeros(shape, dtype))


@dataclass
class Case:
    """A file, the calls to make on it as pairs of a signature key and inputs, and their expected outputs."""

    subject: str
    file: bytes
    calls: list
    note: str = ""
    check: dict = field(default_factory=dict)
    expected: list | None = None

    def __post_init__(self):
        try:
            self.expected = self.expected or interpret(self.file, self.calls)
        except Exception as error:
            error.add_note(f"in the case {self.subject} {self.note}")
            raise


def interpret(file, calls):
    """The outputs of TFLite's own kernels. State carries over from call to call."""
    interpreter = tf.lite.Interpreter(
        model_content=file, experimental_op_resolver_type=Resolver.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    if interpreter.get_signature_list():
        return [interpreter.get_signature_runner(key)(**inputs) for key, inputs in calls]
    interpreter.allocate_tensors()
    results = []
    for _, inputs in calls:
        for detail in interpreter.get_input_details():
            interpreter.set_tensor(detail["index"], inputs[detail["name"]])
        interpreter.invoke()
        results.append({out["name"]: interpreter.get_tensor(out["index"]) for out in interpreter.get_output_details()})
    return results


def case_of(operators, *other_subgraphs, subject=None, reference=None, **rest):
    """Calls a model on the values of its input operands. `reference` stands in for an op that TFLite itself lacks."""
    listed = (operand for op in operators for operand in (*op.inputs, *op.intermediates, *op.outputs) if operand)
    names = {operand: f"t{index}" for index, operand in enumerate(dict.fromkeys(listed))}
    inputs = {name: operand.value for operand, name in names.items() if operand.role == "input"}
    if reference:
        results = map(np.asarray, reference(*inputs.values()))
        rest["expected"] = [dict(zip(map(names.get, operators[-1].outputs), results, strict=True))] * CALLS_PER_CASE
    file = write_model(operators, *other_subgraphs)
    return Case(subject or operators[-1].name, file, [(None, inputs)] * CALLS_PER_CASE, **rest)


def range_parameters(values, dtype):
    """The scale and zero point that the converter would give to activations with these values."""
    low, high = min(values.min(), 0), max(values.max(), 1e-6)
    if dtype == np.int16:
        return max(-low, high) / 32767, 0
    scale = (high - low) / 255
    return scale, np.iinfo(dtype).min + round(-low / scale)


def quantize(operand, dtype, scales, zero_points):
    scales, zero_points = np.atleast_1d(np.float32(scales)), np.atleast_1d(zero_points)
    axis = operand.axis if len(scales) > 1 else 0
    along_axis = [-1 if index == axis else 1 for index in range(operand.value.ndim)]
    steps = np.round(operand.value / np.float64(scales).reshape(along_axis)) + zero_points.reshape(along_axis)
    value = np.asarray(np.clip(steps, np.iinfo(dtype).min, np.iinfo(dtype).max)).astype(dtype)
    return replace(operand, value=value, axis=axis, scales=scales, zero_points=zero_points)


def quantize_weights(operand, mode):
    if mode == "uint8":
        return quantize(operand, np.uint8, *range_parameters(operand.value + 0.1 * (operand.value > 0), np.uint8))
    others = tuple(axis for axis in range(operand.value.ndim) if axis != operand.axis)
    scales = np.atleast_1d(np.abs(operand.value).max(others)) / (7 if mode == "int4" else 127)
    result = quantize(operand, np.int8, scales, np.zeros(len(scales), int))
    if mode != "int4":
        return result
    nibbles = np.append(result.value.flatten(), np.int8(0)).view(np.uint8) & 15
    return replace(result, stored_type="INT4", data=(nibbles[0:-1:2] | nibbles[1::2] << 4).tobytes())


def quantize_operator(operator, float_outputs, mode, same_scale, output_range):
    """The operator as the converter would leave it in `mode`."""
    dtype = np.dtype("int8" if mode == "int4" else mode) if mode != "dynamic" else None

    def is_activation(operand):
        return dtype and operand and operand.role not in ("weights", "bias") and operand.value.dtype == np.float32

    values = {operand: operand.value for operand in operator.inputs if is_activation(operand)}
    values |= {out: value for out, value in zip(operator.outputs, float_outputs, strict=True) if is_activation(out)}
    converted = {}
    for operand, value in values.items():
        spanned = np.concatenate([other.flatten() for other in values.values()]) if same_scale else value
        parameters = range_parameters(spanned, dtype)
        if output_range and operand.role == "output":
            low, high = output_range
            parameters = (high - low) / 256, np.iinfo(dtype).min + min(round(-low * 256 / (high - low)), 255)
            parameters = (max(-low, high) / 32768, 0) if dtype == np.int16 else parameters
        converted[operand] = quantize(operand, dtype, *parameters)
    data_scale = next((operand.scales for operand in converted.values()), None)
    for operand in filter(None, operator.inputs):
        if operand.role == "weights":
            converted[operand] = last_weights = quantize_weights(operand, mode)
        elif operand.role == "bias" and dtype:
            scales = data_scale * last_weights.scales
            bias_type = np.int64 if dtype == np.int16 else np.int32
            converted[operand] = quantize(operand, bias_type, scales, np.zeros(len(scales), int))
    inputs, outputs = ([converted.get(item, item) for item in items] for items in (operator.inputs, operator.outputs))
    return replace(operator, inputs=inputs, outputs=outputs)


def op(name, *inputs, options=None, outputs=None, modes="", same_scale=False, output_range=None, **rest):
    """Cases of one operator: as it is given, and in each of `modes`, where integers may be one step off.

    `outputs` lists dtypes, and is that of the first input by default.
    """
    operands = [Operand("input", item) if isinstance(item, np.ndarray) else item for item in inputs]
    dtypes = outputs or [operands[0].value.dtype]
    operator = Operator(
        name, operands, [item if isinstance(item, Operand) else output(item) for item in dtypes], options
    )
    plain = case_of([operator], **rest)
    yield plain
    for mode in modes.split():
        quantized = quantize_operator(operator, plain.expected[0].values(), mode, same_scale, output_range)
        is_rounded = any(len(out.scales) for out in quantized.outputs) and same_scale is not True
        check = DYNAMIC_RANGE_TOLERANCE if mode == "dynamic" else {"absolute": int(is_rounded)}
        yield case_of([quantized], note=mode, check=check)
