"""Writes .tflite files directly, which is quicker than the converter and reaches options that it seldom emits."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

# The version of an operator only gates which interpreters accept it, but for these, whose first ones were dropped.
OLDEST_VERSIONS = {"BROADCAST_TO": 2}


@dataclass(eq=False)
class Operand:
    """A tensor. `role` is "input", "constant", "weights", "bias", "state" or "output"."""

    role: str
    value: np.ndarray
    axis: int = 0
    scales: tuple = ()
    zero_points: tuple = ()
    stored_type: str = ""
    """The schema's name for the type, where it is not that of `value`."""
    data: bytes | None = None
    """What the file holds, where it is not the bytes of `value`."""
    sparsity: object = None


@dataclass
class Operator:
    name: str
    inputs: list
    outputs: list
    options: object = None
    """An options object of the schema, or bytes for a custom op."""
    intermediates: list = field(default_factory=list)


def options(name, /, **fields):
    """The schema's <name>Options."""
    result = getattr(schema, f"{name}OptionsT")()
    for key, value in fields.items():
        assert hasattr(result, key), f"{name}Options has no {key}"
        setattr(result, key, value)
    return result


def _tensor(operand, name, buffers):
    tensor = schema.TensorT()
    tensor.name = name
    tensor.shape = list(operand.value.shape)
    tensor.hasRank = operand.role != "output" or operand.value.ndim > 0
    type_name = operand.stored_type or ("STRING" if operand.value.dtype == object else operand.value.dtype.name.upper())
    tensor.type = getattr(schema.TensorType, type_name)
    tensor.isVariable = operand.role == "state"
    tensor.sparsity = operand.sparsity
    if len(operand.scales):
        tensor.quantization = schema.QuantizationParametersT()
        tensor.quantization.scale = [float(scale) for scale in operand.scales]
        tensor.quantization.zeroPoint = [int(point) for point in operand.zero_points]
        tensor.quantization.quantizedDimension = operand.axis
    if operand.role in ("constant", "weights", "bias"):
        tensor.buffer = len(buffers)
        buffers.append(schema.BufferT())
        buffers[-1].data = np.frombuffer(operand.data or operand.value.tobytes(), np.uint8)
    return tensor


def _operator(operator, indices_of, codes):
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, operator.name, schema.BuiltinOperator.CUSTOM)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    code.version = OLDEST_VERSIONS.get(operator.name, 1)
    result = schema.OperatorT()
    result.opcodeIndex = len(codes)
    codes.append(code)
    result.inputs, result.outputs = indices_of(operator.inputs), indices_of(operator.outputs)
    result.intermediates = indices_of(operator.intermediates)
    kind = type(operator.options).__name__.removesuffix("T")
    if code.builtinCode == schema.BuiltinOperator.CUSTOM:
        code.customCode = operator.name
        result.customOptions = list(operator.options or b"")
    elif hasattr(schema.BuiltinOptions, kind):
        result.builtinOptionsType, result.builtinOptions = getattr(schema.BuiltinOptions, kind), operator.options
    elif operator.options:
        result.builtinOptions2Type, result.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), operator.options
    return result


def _subgraph(operators, model):
    """Its inputs are the operands of that role, and its outputs those of the last operator."""
    listed = (operand for op in operators for operand in (*op.inputs, *op.intermediates, *op.outputs) if operand)
    operands = list(dict.fromkeys(listed))

    def indices_of(some):
        return [operands.index(operand) if operand else -1 for operand in some]

    subgraph = schema.SubGraphT()
    subgraph.tensors = [_tensor(operand, f"t{index}", model.buffers) for index, operand in enumerate(operands)]
    subgraph.inputs = indices_of([operand for operand in operands if operand.role == "input"])
    subgraph.outputs = indices_of(operators[-1].outputs)
    subgraph.operators = [_operator(operator, indices_of, model.operatorCodes) for operator in operators]
    return subgraph


def serialize(model):
    builder = flatbuffers.Builder(0)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def write_model(*subgraphs):
    """Each subgraph is a list of operators."""
    model = schema.ModelT()
    model.version = 3
    model.buffers = [schema.BufferT()]
    model.operatorCodes = []
    model.subgraphs = [_subgraph(operators, model) for operators in subgraphs]
    return serialize(model)


def move_buffers_past_flatbuffer(file):
    """The layout of models over 2 GB."""
    model = schema.ModelT.InitFromPackedBuf(file, 0)
    contents = {buffer: buffer.data.tobytes() for buffer in model.buffers if buffer.data is not None}
    tail = b""
    for buffer, data in contents.items():
        buffer.data, buffer.offset, buffer.size = None, 2 * len(file) + len(tail), len(data)
        tail += data.ljust(-(-len(data) // 16) * 16, b"\0")
    return serialize(model).ljust(2 * len(file), b"\0") + tail
