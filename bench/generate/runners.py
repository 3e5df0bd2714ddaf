"""Runs each kind of model file in TensorFlow, for the expected outputs."""

import json
from pathlib import Path

import tensorflow as tf
from google.protobuf.json_format import ParseDict
from record import Runner, Tensors


def saved_model_runner(path: Path) -> Runner:
    model = tf.saved_model.load(str(path))

    def run(inputs: Tensors) -> Tensors:
        outputs = model.signatures["serving_default"](**{name: tf.constant(x) for name, x in inputs.items()})
        return {name: y.numpy() for name, y in outputs.items()}

    return run


def tflite_runner(path: Path) -> Runner:
    def run(inputs: Tensors) -> Tensors:
        interpreter = tf.lite.Interpreter(str(path))
        interpreter.allocate_tensors()
        for detail, array in zip(interpreter.get_input_details(), inputs.values(), strict=True):
            interpreter.set_tensor(detail["index"], array)
        interpreter.invoke()
        return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}

    return run


def tfjs_runner(path: Path) -> Runner:
    """A TF.js graph model is a GraphDef in JSON, with the values of its constants taken out."""
    from tensorflowjs.read_weights import read_weights

    model = json.loads(path.read_text())
    weights = read_weights(model["weightsManifest"], str(path.parent), flatten=True)
    values = {weight["name"]: weight["data"] for weight in weights}
    graph_def = ParseDict(model["modelTopology"], tf.compat.v1.GraphDef())
    for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
        if node.op == "Const":
            dtype = tf.as_dtype(node.attr["dtype"].type)
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(values[node.name].astype(dtype.as_numpy_dtype)))
    signature = model["signature"]

    def run(inputs: Tensors) -> Tensors:
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            tf.import_graph_def(graph_def, name="")
            return session.run(
                {name: tensor["name"] for name, tensor in signature["outputs"].items()},
                {signature["inputs"][name]["name"]: array for name, array in inputs.items()},
            )

    return run
