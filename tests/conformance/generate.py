"""Records TensorFlow's results for cases/<family>.py in fixtures/<family>.gz.

Usage: python tests/conformance/generate.py [FAMILY...]

Unzipped, a fixture is one line of JSON and then the bytes that it refers to as [offset, length].
"""

import os

# The reference is TensorFlow's own kernels.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import gzip
import importlib
import json
import re
import sys
from pathlib import Path

import harness
import numpy as np
import tensorflow as tf

FOLDER = Path(__file__).parent
CALLS_PER_CASE = 2


class Blob:
    """The binary part of a fixture. Equal pieces are stored once."""

    def __init__(self):
        self.data = bytearray()
        self._offsets = {}

    def add(self, piece):
        if piece not in self._offsets:
            self._offsets[piece] = len(self.data)
            self.data += piece
        return [self._offsets[piece], len(piece)]

    def add_tensor(self, value):
        array = harness.strings(value) if isinstance(value, bytes) else np.asarray(value)
        if array.dtype == object:
            lengths = [len(item) for item in array.flat]
            return {"dtype": "string", "shape": array.shape, "lengths": lengths, "at": self.add(b"".join(array.flat))}
        return {"dtype": array.dtype.name, "shape": array.shape, "at": self.add(array.tobytes())}


def moments(array):
    """What is kept of a random tensor."""
    values = array.astype(np.float64)
    mean, variance = values.mean(), values.var()
    spread = ((values - mean) ** 2).var()
    return {"dtype": array.dtype.name, "shape": array.shape, "mean": mean, "variance": variance, "spread": spread}


def fetchable(result):
    """The tensors that stand for `result` in dtypes that the public API has."""
    if isinstance(result, tf.Operation):
        with tf.control_dependencies([result]):
            return [tf.identity(True)]
    result = tf.convert_to_tensor(result)
    if result.dtype.is_complex:
        return [tf.math.real(result), tf.math.imag(result)]
    return [tf.cast(result, tf.float32) if result.dtype in (tf.half, tf.bfloat16) else result]


def plain_session():
    """A session that runs the graph as it is written."""
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    return tf.compat.v1.Session(config=config)


def op_names(graph_def):
    functions = graph_def.library.function
    nodes = [*graph_def.node, *(node for function in functions for node in function.node_def)]
    return {node.op for node in nodes} - {function.signature.name for function in functions}


def record(case, blob):
    with tf.Graph().as_default() as graph:
        operands = harness.Operands()
        results = tf.nest.flatten(case.build(operands), expand_composites=True)
        if case.kept_outputs is not None:
            results = [results[index] for index in case.kept_outputs]
        fetches = [tensor.name for result in results for tensor in fetchable(result)]
        graph_def = graph.as_graph_def()
        case.rewrite(graph_def)
        entry = {
            "subject": case.subject,
            "note": case.note,
            "ops": sorted(op_names(graph_def) | set(case.covers)),
            "graph": blob.add(graph_def.SerializeToString(deterministic=True)),
            "feeds": {name: blob.add_tensor(array) for name, array in operands.feeds.items()},
            "fetches": fetches,
            "check": case.check,
        }
        describe = moments if case.check.get("random") else blob.add_tensor
        try:
            with plain_session() as session:
                calls = [session.run(fetches, operands.feeds) for _ in range(CALLS_PER_CASE)]
            entry["calls"] = [[describe(value) for value in values] for values in calls]
        except tf.errors.OpError as error:
            if re.search(r"No OpKernel|No registered '\w+' OpKernel", error.message):
                raise
            message = re.sub(r"(?s)^.*Detected at node.*?\nNode: '[^\n]*'\n", "", error.message)
            entry["raises"] = message.strip().splitlines()[0][:120]
    return entry


def generate(family):
    harness.rng.seed(0)
    blob = Blob()
    entries = []
    for index, case in enumerate(importlib.import_module(f"cases.{family}").cases()):
        try:
            entries.append(record(case, blob))
        except Exception as error:
            error.add_note(f"in case {index} of {family}: {case.subject} {case.note}")
            raise
        if "raises" in entries[-1]:
            print(f"  {index} {case.subject} raises: {entries[-1]['raises']}")
    index_line = json.dumps(entries, separators=(",", ":")).encode() + b"\n"
    (FOLDER / "fixtures").mkdir(exist_ok=True)
    size = (FOLDER / "fixtures" / f"{family}.gz").write_bytes(gzip.compress(index_line + blob.data, mtime=0))
    print(f"{family}: {len(entries)} cases, {size / 1024:.0f} KB")


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(path.stem for path in (FOLDER / "cases").glob("*.py")):
        generate(name)
