"""Records TFLite's results for cases/<family>.py in fixtures/<family>.gz, in the format of the conformance fixtures.

Usage: python tests/tflite/generate.py [FAMILY...]
"""

import gzip
import importlib
import json
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
sys.path.extend([str(FOLDER.parent), str(FOLDER.parent / "conformance")])

from conformance.generate import Blob, moments  # noqa: E402

# isort: split
import case  # noqa: E402
from tensorflow.lite.python import schema_py_generated as schema  # noqa: E402

BUILTIN_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def op_names(file):
    codes = schema.ModelT.InitFromPackedBuf(file, 0).operatorCodes
    return sorted({code.customCode.decode() if code.customCode else BUILTIN_NAMES[code.builtinCode] for code in codes})


def record(item, blob):
    describe = moments if item.check.get("random") else blob.add_tensor
    calls = [
        {
            "key": key,
            "inputs": {name: blob.add_tensor(value) for name, value in inputs.items()},
            "outputs": {name: describe(value) for name, value in outputs.items()},
        }
        for (key, inputs), outputs in zip(item.calls, item.expected, strict=True)
    ]
    entry = {"subject": item.subject, "note": item.note, "ops": op_names(item.file), "check": item.check}
    return entry | {"graph": blob.add(item.file), "calls": calls}


def generate(family):
    case.rng.seed(0)
    blob = Blob()
    entries = [record(item, blob) for item in importlib.import_module(f"cases.{family}").cases()]
    index_line = json.dumps(entries, separators=(",", ":")).encode() + b"\n"
    (FOLDER / "fixtures").mkdir(exist_ok=True)
    size = (FOLDER / "fixtures" / f"{family}.gz").write_bytes(gzip.compress(index_line + blob.data, mtime=0))
    print(f"{family}: {len(entries)} cases, {size / 1024:.0f} KB")


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(path.stem for path in (FOLDER / "cases").glob("*.py")):
        generate(name)
