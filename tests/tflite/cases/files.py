"""Whole models: subgraphs, state, and the ways of storing weights. Most come from the converter."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import tensorflow as tf
from case import Case, case_of, const, floats, output, quantize, weights
from model_writer import Operand, Operator, move_buffers_past_flatbuffer, options

Optimize = tf.lite.Optimize


def convert(module, **settings):
    """Each tf.function of the module is a signature."""
    names = [
        name
        for name in vars(type(module))
        if not name.startswith("_") and hasattr(getattr(module, name), "input_signature")
    ]
    folder = f"ram://{id(module)}"
    tf.saved_model.save(module, folder, {name: getattr(module, name).get_concrete_function() for name in names})
    converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=names)
    for key, value in settings.items():
        setattr(converter, key, value)
    return converter.convert()


class Stateful(tf.Module):
    def __init__(self):
        self.total = tf.Variable([1.0, 2.0])
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(["a", "bc", ""], np.int64([5, 6, 7])), -1
        )

    @tf.function(input_signature=[tf.TensorSpec([2])])
    def add(self, x):
        return {"total": self.total.assign_add(x)}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def find(self, words):
        ids = self.table.lookup(words)
        return {"ids": ids, "size": self.table.size(), "names": tf.gather(["even", "odd"], ids % 2)}

    @tf.function(input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec([], tf.int32)])
    def iterate(self, x, steps):
        for _ in tf.range(steps):
            x = tf.cond(tf.reduce_sum(x) > 0, lambda x=x: x - self.total, lambda x=x: tf.sin(x) + 1)
        return {"x": x}


class Network(tf.Module):
    def __init__(self):
        self.kernel = floats(3, 3, 2, 8)
        # Whole blocks of four are zero, so that the converter stores the matrix in blocks.
        self.matrix = floats(128, 16) * np.repeat(floats(32, 16) > 0.6, 4, axis=0)

    @tf.function(input_signature=[tf.TensorSpec([None, 4, 4, 2])])
    def serving_default(self, image):
        features = tf.nn.relu(tf.nn.conv2d(image, self.kernel, 1, "SAME"))
        return {"logits": tf.reshape(features, [-1, 128]) @ self.matrix}


def stateful():
    words = np.array([b"bc", b"x", b"", b"a"], object)
    calls = [
        ("add", {"x": floats(2)}),
        ("iterate", {"x": floats(3, 2), "steps": np.array(5, np.int32)}),
        ("add", {"x": floats(2)}),
        ("iterate", {"x": floats(1, 2), "steps": np.array(0, np.int32)}),
        ("find", {"words": words}),
    ]
    return Case("signatures that share state", convert(Stateful()), calls)


def networks():
    calls = [("serving_default", {"image": floats(batch, 4, 4, 2)}) for batch in (1, 3)]
    plain = Case("dynamic batch", convert(Network()), calls)
    yield plain
    yield replace(plain, subject="buffers past the FlatBuffer", file=move_buffers_past_flatbuffer(plain.file))
    with_labels = io.BytesIO(plain.file)
    with zipfile.ZipFile(with_labels, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "cat\ndog\n")
        archive.writestr(zipfile.ZipInfo("labels_fr.txt"), "chat\nchien\n")
    yield replace(plain, subject="attached labels", file=with_labels.getvalue())
    network = Network()
    halves = {"target_spec": tf.lite.TargetSpec(supported_types=[tf.float16])}
    dense = Case("float16 weights", convert(network, optimizations=[Optimize.DEFAULT], **halves), calls)
    yield dense
    yield Case("blocks of sparse weights", convert(network, optimizations=[Optimize.EXPERIMENTAL_SPARSITY]), calls)
    # Without its XNNPACK delegate TFLite reads these as if they were dense, so the dense model is the reference.
    sparse = convert(network, optimizations=[Optimize.DEFAULT, Optimize.EXPERIMENTAL_SPARSITY], **halves)
    yield replace(dense, subject="sparse float16 weights", file=sparse)


def subgraphs():
    def unary(name):
        return [Operator(name, [Operand("input", floats(3))], [output(shape=(3,))])]

    x = Operand("input", floats(3))
    settings = options("StableHLOComposite", name="example.sine", decompositionSubgraphIndex=1, compositeAttributes=[0])
    yield case_of(
        [Operator("STABLEHLO_COMPOSITE", [x], [output()], settings)], unary("SIN"), reference=lambda x: [tf.sin(x)]
    )
    operator = Operator(
        "STABLEHLO_CASE", [const(1), x], [output()], options("StablehloCase", branchSubgraphIndices=[1, 2])
    )
    yield case_of([operator], unary("SIN"), unary("COS"), reference=lambda x: [tf.cos(x)])


def refused():
    """tflite.test.mjs checks the errors, so they have no outputs."""

    def without_calls(subject, *graphs):
        case = case_of(*graphs, subject=subject, expected=[{}])
        return replace(case, calls=[(None, case.calls[0][1])], note="refused")

    x, middle, other = Operand("input", floats(2, 4)), output(), output()
    shuffled = options("FullyConnected", weightsFormat=1)
    missing = [
        Operator("Conv2D", [x], [middle]),
        Operator("SKIP_GRAM", [middle], [other]),
        Operator("FULLY_CONNECTED", [other, weights(3, 4)], [output()], shuffled),
    ]
    yield without_calls("missing ops", missing)
    yield without_calls("short buffer", [Operator("ADD", [x, replace(weights(2, 4), data=bytes(8))], [output()])])
    yield without_calls("undefined tensor", [Operator("ADD", [x, output()], [output()])])
    yield without_calls(
        "too few scales",
        [Operator("ADD", [x, replace(quantize(weights(3), np.int8, 1, 0), scales=[1, 2])], [output()])],
    )
    itself = options("StableHLOComposite", decompositionSubgraphIndex=0)
    yield without_calls("recursion", [Operator("STABLEHLO_COMPOSITE", [x], [output()], itself)])


def cases():
    yield stateful()
    for group in (networks, subgraphs, refused):
        yield from group()
