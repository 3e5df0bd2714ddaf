"""Writes a model's folder: its files, and a case.json with TensorFlow's answers. bench/lib/case.mjs reads it."""

import json
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np

MODELS = Path(__file__).resolve().parent.parent / "models"
SAVED_MODEL = "saved_model"

Tensors = dict[str, np.ndarray]
Runner = Callable[[Tensors], Tensors]


def generate_missing(root: Path, generators: dict[str, Callable[[Path], None]]) -> None:
    """Has each generator fill the folder of its name, unless that is complete."""
    for name, generate in generators.items():
        folder = root / name
        if not (folder / "case.json").exists():
            print(f"Generating {name}", flush=True)
            folder.mkdir(parents=True, exist_ok=True)
            generate(folder)
            keras.backend.clear_session()


def record(folder: Path, calls: list[Tensors], run: Runner, checked_calls: int = 1, **fields: object) -> None:
    """Stores the inputs of all calls and the outputs of the first few. The fields go into case.json as they are."""
    data = bytearray()

    def store(name: str, array: np.ndarray) -> dict[str, object]:
        entry = {"name": name, "dtype": array.dtype.name, "shape": array.shape}
        if array.dtype == object:
            return entry | {"dtype": "string", "strings": [text.decode() for text in array.flat]}
        if not np.isfinite(array).all():
            raise ValueError(f"{folder.name}: {name} is not finite")
        entry["offset"] = len(data)
        data.extend(array.tobytes())
        return entry

    stored = [
        {
            "inputs": [store(*item) for item in inputs.items()],
            "outputs": [store(*item) for item in run(inputs).items()] if index < checked_calls else [],
        }
        for index, inputs in enumerate(calls)
    ]
    (folder / "case.bin").write_bytes(data)
    # Last, since its presence says that the folder is complete.
    (folder / "case.json").write_text(json.dumps(fields | {"calls": stored}))
