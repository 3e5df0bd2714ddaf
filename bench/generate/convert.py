"""Converts a model to each peer's own format, with the peer's own converter."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from unittest.mock import MagicMock, patch

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

# TF.js's converter imports these for other kinds of model, and they would pin an old TensorFlow.
for unused in ("jax", "jax.experimental", "tensorflow_decision_forests", "tensorflow_hub", "tf_keras"):
    sys.modules[unused] = MagicMock()

ONNX_OPSET = 18


def gelu_by_erf() -> AbstractContextManager[object]:
    """TensorFlow writes GELU with Erfc, which tf2onnx and TF.js refuse. All the peers know this equal form."""
    return patch.object(tf.nn, "gelu", lambda x, approximate: 0.5 * x * (1.0 + tf.math.erf(x / 2**0.5)))


def to_tflite(saved_model: Path, target: Path, int8_samples: np.ndarray | None = None) -> None:
    """With samples, all is int8 but the input and the output, where LiteRT.js does not take that type."""
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved_model), signature_keys=["serving_default"])
    if int8_samples is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.representative_dataset = lambda: ([sample[None]] for sample in int8_samples)
    target.write_bytes(converter.convert())


def keras_to_onnx(model: keras.Model, spec: tf.TensorSpec, target: Path) -> None:
    # Frozen first, or tensors that layers capture, such as Normalization's mean, would become inputs.
    function = tf.function(lambda x: model(x)).get_concrete_function(spec)
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
    tf2onnx.convert.from_graph_def(
        frozen.graph.as_graph_def(),
        input_names=[frozen.inputs[0].name],
        output_names=[frozen.outputs[0].name],
        opset=ONNX_OPSET,
        output_path=str(target),
    )


def tflite_to_onnx(tflite: Path, target: Path) -> None:
    model, _ = tf2onnx.convert.from_tflite(str(tflite), opset=ONNX_OPSET)
    target.write_bytes(model.SerializeToString())


def to_tfjs(saved_model: Path, target: Path) -> None:
    from tensorflowjs.converters import convert_tf_saved_model

    convert_tf_saved_model(str(saved_model), str(target.parent), control_flow_v2=True)
