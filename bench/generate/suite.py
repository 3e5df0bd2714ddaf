"""Generates the benchmark's models into bench/models, but for those that are there. Usage: suite.py NAME..."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import convert
import keras
import networks
import numpy as np
import tensorflow as tf
from record import MODELS, SAVED_MODEL, Tensors, generate_missing, record
from runners import saved_model_runner, tfjs_runner, tflite_runner
from weights import Sampler, calibrated, images, normal, pixels, tokens

PACKAGES = MODELS.parent / "node_modules"
FILES = {"tflite": "model.tflite", "onnx": "model.onnx", "tfjs": "tfjs/model.json"}


def convert_all(folder: Path, **converters: Callable[[Path], None] | str) -> dict[str, dict[str, str]]:
    """Says, for each format, which file holds the model or why none does. A string is such a reason."""
    formats = {}
    for name, converter in converters.items():
        if isinstance(converter, str):
            formats[name] = {"missing": converter}
            continue
        try:
            converter(folder / FILES[name])
            formats[name] = {"file": FILES[name]}
        except Exception as error:  # A converter's refusal is one of the benchmark's results.
            formats[name] = {"missing": f"its converter fails: {' '.join(str(error).split())[:160]}"}
    return formats


def export_for_peers(model: keras.Model, path: Path) -> tf.TensorSpec:
    """Exports with a fixed batch size, which lets the converters do their best. sigrun gets the default export."""
    spec = tf.TensorSpec((1, *model.input_shape[1:]), model.inputs[0].dtype, name="input")
    model.export(path, input_signature=[spec], verbose=False)
    return spec


def varying_lengths(sequence: np.ndarray) -> list[Tensors]:
    """Each length from 16 to 127 once, in eight runs of about equal work."""
    return [{"input": sequence[:, :length]} for start in range(16, 24) for length in range(start, 128, 8)]


def keras_model(build: Callable[[], keras.Model], sample: Sampler, folder: Path) -> None:
    model, batch = calibrated(build, sample)
    model.export(folder / SAVED_MODEL, verbose=False)
    varies = None in model.input_shape[1:]
    with tempfile.TemporaryDirectory() as fixed, convert.gelu_by_erf():
        spec = export_for_peers(model, Path(fixed))
        formats = convert_all(
            folder,
            tflite="it cannot resize an input" if varies else partial(convert.to_tflite, Path(fixed)),
            onnx=partial(convert.keras_to_onnx, model, spec),
            tfjs=partial(convert.to_tfjs, Path(fixed)),
        )
    calls = varying_lengths(batch[:1]) if varies else [{"input": batch[:1]}]
    run = saved_model_runner(folder / SAVED_MODEL)
    record(folder, calls, run, checked_calls=3, source=SAVED_MODEL, formats=formats, tolerance=1e-4)


def record_tflite(folder: Path, inputs: Tensors, tolerance: float) -> None:
    path = folder / FILES["tflite"]
    formats = {"tflite": {"file": path.name}} | convert_all(
        folder, onnx=partial(convert.tflite_to_onnx, path), tfjs="its converter does not read .tflite"
    )
    record(folder, [inputs], tflite_runner(path), source=path.name, formats=formats, tolerance=tolerance)


def int8_model(build: Callable[[], keras.Model], sample: Sampler, folder: Path) -> None:
    model, batch = calibrated(build, sample)
    with tempfile.TemporaryDirectory() as fixed:
        export_for_peers(model, Path(fixed))
        convert.to_tflite(Path(fixed), folder / FILES["tflite"], int8_samples=batch)
    # Kernels may round each layer's last bit either way, and the differences add up.
    record_tflite(folder, {"input": batch[:1]}, tolerance=0.1)


def portrait(size: int) -> np.ndarray:
    """A head and shoulders on a mottled ground, so that models of people find something."""
    image = images(np.random.default_rng(0), (1, size, size, 3), low=0.6, high=0.9)
    y, x = np.mgrid[0 : 1 : size * 1j, 0 : 1 : size * 1j]
    dark, skin = (0.12, 0.1, 0.15), (0.8, 0.58, 0.46)
    for centre_x, centre_y, radius_x, radius_y, colour in (
        (0.5, 1.0, 0.42, 0.36, dark),
        (0.5, 0.6, 0.08, 0.12, skin),
        (0.5, 0.32, 0.19, 0.2, dark),
        (0.5, 0.4, 0.16, 0.2, skin),
        (0.44, 0.36, 0.025, 0.014, dark),
        (0.56, 0.36, 0.025, 0.014, dark),
        (0.5, 0.51, 0.05, 0.012, (0.55, 0.2, 0.2)),
    ):
        image[0, np.hypot((x - centre_x) / radius_x, (y - centre_y) / radius_y) < 1] = colour
    return image


def mediapipe_model(file: str, folder: Path) -> None:
    path = shutil.copyfile(PACKAGES / "@mediapipe" / file, folder / FILES["tflite"])
    [image] = tf.lite.Interpreter(str(path)).get_input_details()
    record_tflite(folder, {image["name"]: portrait(image["shape"][1])}, tolerance=1e-4)


def language_detector(folder: Path) -> None:
    path = folder / FILES["tfjs"]
    package = PACKAGES / "@vscode/vscode-languagedetection"
    shutil.copytree(package / "model", path.parent, dirs_exist_ok=True)
    # 3.5 KB of comments: the model is unsure of their language, so that no one score drowns the others.
    inputs = {"inputs": np.array([(package / "dist/lib/979.js.LICENSE.txt").read_bytes()], dtype=object)}
    absent = {"missing": "the model is published for TF.js only"}
    formats = {"tflite": absent, "onnx": absent, "tfjs": {"file": FILES["tfjs"]}}
    record(folder, [inputs], tfjs_runner(path), source=FILES["tfjs"], formats=formats, tolerance=1e-4)


def application(name: str) -> Callable[[], keras.Model]:
    return partial(networks.classifier, name)


GENERATORS: dict[str, Callable[[Path], None]] = {
    "mobilenet-v2": partial(keras_model, application("MobileNetV2"), images),
    "efficientnet-b0": partial(keras_model, application("EfficientNetB0"), pixels),
    "resnet50": partial(keras_model, application("ResNet50"), images),
    "encoder": partial(keras_model, partial(networks.encoder, 128), tokens),
    "mobilenet-v2-int8": partial(int8_model, application("MobileNetV2"), images),
    "selfie": partial(mediapipe_model, "selfie_segmentation/selfie_segmentation.tflite"),
    "face": partial(mediapipe_model, "face_detection/face_detection_short_range.tflite"),
    "pose": partial(mediapipe_model, "pose/pose_landmark_lite.tflite"),
    "mlp": partial(keras_model, networks.mlp, normal),
    "lstm": partial(keras_model, networks.lstm, normal),
    "language-detector": language_detector,
    "encoder-varying": partial(keras_model, partial(networks.encoder, None), tokens),
    "mobilenet-v3-small": partial(keras_model, application("MobileNetV3Small"), pixels),
    "densenet121": partial(keras_model, application("DenseNet121"), images),
    "unet": partial(keras_model, networks.unet, images),
    "vit": partial(keras_model, networks.vision_transformer, images),
    "audio": partial(keras_model, networks.audio_network, normal),
}

if __name__ == "__main__":
    generate_missing(MODELS, {name: GENERATORS[name] for name in sys.argv[1:]})
