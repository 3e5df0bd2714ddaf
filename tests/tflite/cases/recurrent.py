"""LSTM, RNN and SVDF. Their state carries over to each case's second call."""

from dataclasses import replace

import numpy as np
from case import bias, case_of, const, floats, op, output, quantize, quantize_weights, state
from model_writer import Operand, Operator, options

BATCH, STEPS, INPUTS, CELLS = 2, 4, 5, 6
RELU, TANH = 1, 4
DYNAMIC = {"asymmetricQuantizeInputs": True}


def matrix(*shape):
    """Small enough that rounding errors do not grow from step to step."""
    return Operand("weights", floats(*shape) / 2, axis=None)


def sequence(is_time_major, width=INPUTS):
    return floats(STEPS, BATCH, width) if is_time_major else floats(BATCH, STEPS, width)


def per_gate(make, is_coupled=False):
    return [None if is_coupled else make(), make(), make(), make()]


def lstm_weights(is_coupled=False, has_peepholes=False, outputs=CELLS):
    peepholes = per_gate(lambda: matrix(CELLS), is_coupled)[:3] if has_peepholes else [None] * 3
    projection = [matrix(outputs, CELLS), bias(outputs)] if outputs != CELLS else [None] * 2
    return [
        *per_gate(lambda: matrix(CELLS, INPUTS), is_coupled),
        *per_gate(lambda: matrix(CELLS, outputs), is_coupled),
        *peepholes,
        *per_gate(lambda: bias(CELLS), is_coupled),
        *projection,
    ]


def lstm_state(outputs=CELLS):
    return [state(BATCH, outputs), state(BATCH, CELLS)]


def lstms():
    common = {"fusedActivationFunction": TANH, **DYNAMIC}
    clips = {"cellClip": 0.6, "projClip": 0.8}
    yield from op(
        "LSTM",
        floats(BATCH, INPUTS),
        *lstm_weights(),
        *lstm_state(),
        options=options("LSTM", **common),
        modes="dynamic",
    )
    for is_time_major, parameters, fields, modes in (
        (False, [*lstm_weights(), *lstm_state()], {}, "dynamic"),
        (True, [*lstm_weights(is_coupled=True, has_peepholes=True), *lstm_state()], {}, "dynamic"),
        (False, [*lstm_weights(has_peepholes=True, outputs=3), *lstm_state(3)], clips, ""),
        (True, [*lstm_weights(), *lstm_state(), *per_gate(lambda: const(floats(CELLS)))], {}, ""),
    ):
        settings = options("UnidirectionalSequenceLSTM", timeMajor=is_time_major, **common, **fields)
        yield from op(
            "UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(is_time_major), *parameters, options=settings, modes=modes
        )
    for is_time_major, merges, auxiliary in (
        (True, True, [None] * 9),
        (False, False, [sequence(False), *[None] * 8]),
        (True, False, [sequence(True), *(matrix(CELLS, INPUTS) for _ in range(8))]),
    ):
        parameters = [*lstm_weights(), *lstm_weights(), *lstm_state(), *lstm_state(), *auxiliary]
        settings = options("BidirectionalSequenceLSTM", timeMajor=is_time_major, mergeOutputs=merges, **common)
        outputs = [np.float32] * (1 if merges else 2)
        yield from op(
            "BIDIRECTIONAL_SEQUENCE_LSTM", sequence(is_time_major), *parameters, options=settings, outputs=outputs
        )


def integer_lstm(input_range, cell_scale, is_coupled=False):
    """With 8-bit activations and a 16-bit cell. Large inputs saturate the sums. Only the plain kind is exact."""
    input_scale, hidden = input_range / 127, (1 / 140, -7)
    parameters = [
        quantize_weights(item, "int8") if item and item.role == "weights" else item for item in lstm_weights()
    ]
    parameters[11:15] = [
        parameters[gate] and quantize(parameters[11 + gate], np.int32, input_scale * parameters[gate].scales, 0)
        for gate in range(4)
    ]
    inputs = [
        quantize(Operand("input", sequence(False) * input_range), np.int8, input_scale, -1),
        *parameters,
        quantize(state(BATCH, CELLS), np.int8, *hidden),
        quantize(state(BATCH, CELLS), np.int16, cell_scale, 0),
        *[None] * 4,
    ]
    result = quantize(output(), np.int8, *hidden)
    settings = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, cellClip=1.5)
    intermediates = [*(output() for _ in range(4)), replace(result)]
    operator = Operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [result], settings, intermediates)
    return case_of([operator], note="int8", check={"absolute": int(is_coupled)})


def lstm_with_float16_state():
    """The converter's float16 mode dequantises constants into the state."""
    states = lstm_state()
    filling = [Operator("DEQUANTIZE", [const(floats(BATCH, CELLS).astype(np.float16))], [item]) for item in states]
    inputs = [Operand("input", sequence(False)), *lstm_weights(), *states]
    settings = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH)
    return case_of([*filling, Operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [output()], settings)], note="float16")


def rnns():
    def cell():
        return matrix(CELLS, INPUTS), matrix(CELLS, CELLS), bias(CELLS), state(BATCH, CELLS)

    settings = options("RNN", fusedActivationFunction=RELU, **DYNAMIC)
    yield from op("RNN", floats(BATCH, INPUTS), *cell(), options=settings, modes="dynamic")
    for is_time_major in (False, True):
        fields = {"timeMajor": is_time_major, "fusedActivationFunction": TANH, **DYNAMIC}
        settings = options("SequenceRNN", **fields)
        yield from op(
            "UNIDIRECTIONAL_SEQUENCE_RNN", sequence(is_time_major), *cell(), options=settings, modes="dynamic"
        )
        auxiliary = [sequence(True), matrix(CELLS, INPUTS), matrix(CELLS, INPUTS)] if is_time_major else [None] * 3
        settings = options("BidirectionalSequenceRNN", mergeOutputs=is_time_major, **fields)
        operands = sequence(is_time_major), *cell(), *cell(), *auxiliary
        yield from op(
            "BIDIRECTIONAL_SEQUENCE_RNN", *operands, options=settings, outputs=[np.float32] * (2 - is_time_major)
        )


def svdfs():
    units, rank, memory = 3, 2, 4
    features, time = matrix(units * rank, INPUTS), matrix(units * rank, memory)
    history = state(BATCH, units * rank * memory)
    settings = options("SVDF", rank=rank, fusedActivationFunction=RELU, **DYNAMIC)
    yield from op(
        "SVDF", floats(BATCH, INPUTS), features, time, bias(units), history, options=settings, modes="dynamic"
    )
    operands = (
        quantize(Operand("input", floats(BATCH, INPUTS)), np.int8, 1 / 127, 2),
        quantize_weights(features, "int8"),
        quantize(time, np.int16, 2**-10, 0),
        quantize(bias(units), np.int32, 2**-22, 0),
        quantize(history, np.int16, 2**-12, 0),
    )
    result = quantize(output(), np.int8, 0.01, -128)
    yield from op("SVDF", *operands, options=settings, outputs=[result], note="int8", check={"absolute": 1})


def cases():
    yield from lstms()
    for input_range, cell_scale in ((1, 2**-12), (20, 2**-9), (3, 2**-15)):
        yield integer_lstm(input_range, cell_scale)
    yield integer_lstm(20, 2**-12, is_coupled=True)
    yield from rnns()
    yield from svdfs()
    yield lstm_with_float16_state()
