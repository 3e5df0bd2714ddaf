"""Exports networks into bench/models/networks, with TensorFlow's outputs. Usage: export.py [NAME_PART...]

It needs bench/generate on PYTHONPATH.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import keras
import numpy as np
import pretrained
from networks import classifier
from record import MODELS, SAVED_MODEL, generate_missing, record
from runners import saved_model_runner
from weights import Sampler, calibrated, images, pixels

IMAGE_SIZE = 96

# The smallest network of each family, and what it takes.
APPLICATIONS: dict[str, Sampler] = {
    "ConvNeXtTiny": pixels,
    "DenseNet121": images,
    "EfficientNetB0": pixels,
    "EfficientNetV2B0": pixels,
    "InceptionResNetV2": images,
    "InceptionV3": images,
    "MobileNet": images,
    "MobileNetV2": images,
    "MobileNetV3Small": pixels,
    "NASNetMobile": images,
    "ResNet50": images,
    "ResNet50V2": images,
    "VGG16": images,
    "Xception": images,
}


def export(folder: Path, model: keras.Model, batch: np.ndarray, weights: str) -> None:
    model.export(folder / SAVED_MODEL, verbose=False)
    run = saved_model_runner(folder / SAVED_MODEL)
    record(folder, [{"input": batch}], run, source=SAVED_MODEL, formats={}, tolerance=1e-4, weights=weights)


def application(name: str, folder: Path) -> None:
    model, batch = calibrated(partial(classifier, name, IMAGE_SIZE), APPLICATIONS[name])
    export(folder, model, batch[:2], "random")


def minilm(folder: Path) -> None:
    sentences = ["a man is playing a guitar on the street", "someone makes music outside", "interest rates rose"]
    export(folder, pretrained.minilm(), pretrained.minilm_tokens(sentences), pretrained.MINILM)


def resnet18(folder: Path) -> None:
    batch = images(np.random.default_rng(0), (2, 224, 224, 3), low=-2, high=2)
    export(folder, pretrained.resnet18(), batch, pretrained.RESNET)


GENERATORS: dict[str, Callable[[Path], None]] = {name: partial(application, name) for name in APPLICATIONS} | {
    "MiniLM": minilm,
    "ResNet18": resnet18,
}

if __name__ == "__main__":
    parts = sys.argv[1:] or [""]
    chosen = {name: generate for name, generate in GENERATORS.items() if any(part in name for part in parts)}
    generate_missing(MODELS / "networks", chosen)
