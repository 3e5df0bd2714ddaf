"""One or more ops of each family. A workload takes a scale n, of which its number of elements is about the square."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from weights import images

rng = np.random.default_rng(0)


@dataclass
class Workload:
    family: str
    name: str
    function: Callable[..., tf.Tensor]
    inputs: list[np.ndarray]
    tolerance: float = 1e-4
    # A table that the function uses, which must be saved with it.
    resource: object = None


def floats(*shape: int) -> np.ndarray:
    return rng.normal(size=shape).astype("float32")


def ints(high: int, *shape: int) -> np.ndarray:
    return rng.integers(0, high, shape, dtype="int32")


def strings(values: list[str]) -> np.ndarray:
    return np.array([value.encode() for value in values], dtype=object)


def encoded(values: list[bytes]) -> np.ndarray:
    """A case holds only text, so binary inputs go in as base64."""
    return np.array([base64.urlsafe_b64encode(value) for value in values], dtype=object)


def arithmetic(n: int) -> Iterator[Workload]:
    x, y, row = floats(n, n), floats(n, n), floats(n)
    yield Workload("math", "Add", tf.add, [x, y])
    yield Workload("math", "Mul, broadcast", tf.multiply, [x, floats(n, 1)])
    yield Workload("math", "Tanh", tf.tanh, [x])
    yield Workload("math", "Log", tf.math.log, [np.abs(x) + 1])
    yield Workload("math", "Greater and Select", lambda a, b: tf.where(a > b, a, b), [x, row])
    yield Workload("math", "FloorMod, int32", tf.math.floormod, [ints(1000, n, n), ints(9, n) + 1])
    yield Workload("math", "Cast", lambda a: tf.cast(a, tf.int32), [x * 100])
    yield Workload("reduction", "Sum of rows", lambda a: tf.reduce_sum(a, 1), [x])
    yield Workload("reduction", "Max of columns", lambda a: tf.reduce_max(a, 0), [x])
    yield Workload("reduction", "ArgMax", lambda a: tf.argmax(a, 1), [x])
    yield Workload("reduction", "Cumsum", lambda a: tf.cumsum(a, 1), [x])
    yield Workload("reduction", "Softmax", tf.nn.softmax, [x])
    # Two draws from [0, 1) differ by less than this.
    yield Workload("random", "RandomUniform", lambda a: tf.random.uniform(tf.shape(a)), [x], tolerance=1.1)


def arrays(n: int) -> Iterator[Workload]:
    x, ids = floats(n, n), ints(n, n * n // 4)
    yield Workload("array", "Transpose", tf.transpose, [x])
    yield Workload("array", "Concat", lambda a, b: tf.concat([a, b], 1), [x, floats(n, 3)])
    yield Workload("array", "StridedSlice", lambda a: a[::-1, 1::2], [x])
    yield Workload("array", "Pad", lambda a: tf.pad(a, [[1, 1], [2, 2]]), [x])
    yield Workload("array", "Gather", tf.gather, [x, ints(n, n)])
    yield Workload("array", "ScatterNd", lambda at, a: tf.scatter_nd(at, a, [n, n]), [ints(n, n, 1), x])
    yield Workload("array", "Where", lambda a: tf.where(a > 1), [x])
    yield Workload("array", "TopK", lambda a: tf.math.top_k(a, 5).values, [x])
    yield Workload("array", "Unique", lambda a: tf.unique(a).idx, [ids])
    segment_sum = tf.math.unsorted_segment_sum
    yield Workload("sparse", "UnsortedSegmentSum", lambda a, at: segment_sum(a, at, n), [floats(ids.size, 4), ids])
    yield Workload("sparse", "SparseSegmentMean", tf.sparse.segment_mean, [floats(n, 16), ids, np.sort(ids)])
    ragged = tf.RaggedTensor.from_value_rowids
    yield Workload("sparse", "RaggedTensorToTensor", lambda a, at: ragged(a, at).to_tensor(), [ids, np.sort(ids)])


def layers(n: int) -> Iterator[Workload]:
    side = n // 8 + 4
    maps, matrix = floats(1, side, side, 32), floats(n // 2, n // 2)
    kernel, depthwise, volume = floats(3, 3, 32, 32), floats(3, 3, 32, 1), floats(3, 3, 3, 4, 8)
    yield Workload("linear", "MatMul", tf.matmul, [matrix, matrix.T])
    yield Workload("linear", "Conv2D", lambda a: tf.nn.conv2d(a, kernel, 1, "SAME"), [maps])
    yield Workload("linear", "Depthwise", lambda a: tf.nn.depthwise_conv2d(a, depthwise, [1] * 4, "SAME"), [maps])
    yield Workload("nn", "MaxPool", lambda a: tf.nn.max_pool2d(a, 3, 2, "SAME"), [maps])
    yield Workload("nn", "Conv3D", lambda a: tf.nn.conv3d(a, volume, [1] * 5, "SAME"), [floats(1, 4, side, side, 4)])
    definite = floats(n // 4, n // 4)
    definite = definite @ definite.T + n * np.eye(n // 4, dtype="float32")
    yield Workload("linalg", "MatrixInverse", tf.linalg.inv, [definite])
    yield Workload("linalg", "Cholesky", tf.linalg.cholesky, [definite])
    yield Workload("linalg", "Svd", lambda a: tf.linalg.svd(a, compute_uv=False), [definite])


def media(n: int) -> Iterator[Workload]:
    photo = images(rng, (1, n // 2, n // 2, 3), low=0, high=255)
    size = (n // 3, n // 3)
    yield Workload("image", "ResizeBilinear", lambda a: tf.image.resize(a, size), [photo])
    yield Workload("image", "ResizeBicubic", lambda a: tf.image.resize(a, size, "bicubic"), [photo])
    jpeg, png = (
        encoded([encode(photo[0].astype("uint8")).numpy()]) for encode in (tf.io.encode_jpeg, tf.io.encode_png)
    )
    yield Workload("image", "DecodeJpeg", lambda a: tf.io.decode_jpeg(tf.io.decode_base64(a[0])), [jpeg], 0.03)
    yield Workload("image", "DecodePng", lambda a: tf.io.decode_png(tf.io.decode_base64(a[0])), [png])
    corners = floats(8 * n, 2)
    boxes = [np.hstack([corners, corners + 1]), floats(8 * n)]
    yield Workload("image", "NonMaxSuppression", lambda a, b: tf.image.non_max_suppression(a, b, 100), boxes)
    yield Workload("signal", "STFT", lambda a: tf.abs(tf.signal.stft(a, 400, 160)), [floats(n * n // 8 + 400)])


def text(n: int) -> Iterator[Workload]:
    count = n * n // 64
    vocabulary = [f"Word{index}" for index in range(count)]
    words = strings(rng.choice(vocabulary, count))
    lines = strings([" ".join(line) for line in rng.choice(vocabulary, (count, 6))])
    yield Workload("text", "StringSplit", lambda a: tf.strings.split(a).values, [lines])
    yield Workload("text", "StringLower", lambda a: tf.strings.lower(a, "utf-8"), [lines])
    yield Workload("text", "RegexReplace", lambda a: tf.strings.regex_replace(a, r"\d+", "#"), [lines])
    yield Workload("text", "StringNGrams", lambda a: tf.strings.ngrams(a, 2), [words])
    yield Workload("text", "StringToHashBucketFast", lambda a: tf.strings.to_hash_bucket_fast(a, 1000), [words])
    yield Workload("text", "UnicodeDecode", lambda a: tf.strings.unicode_decode(a, "UTF-8").values, [lines])
    yield Workload("text", "AsString", tf.strings.as_string, [floats(count)])

    examples = [tf.train.Example() for _ in range(count)]
    for example in examples:
        example.features.feature["x"].float_list.value.extend(floats(8))
    features = {"x": tf.io.FixedLenFeature([8], tf.float32)}
    serialized = encoded([example.SerializeToString() for example in examples])
    yield Workload(
        "text", "ParseExample", lambda a: tf.io.parse_example(tf.io.decode_base64(a), features)["x"], [serialized]
    )

    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(vocabulary, np.arange(count)), -1)
    yield Workload("lookup", "LookupTableFind", table.lookup, [words], resource=table)


def control(n: int) -> Iterator[Workload]:
    yield Workload("control", "While and TensorList", lambda a: tf.scan(lambda s, x: s * 0.5 + x, a), [floats(n, 16)])


GROUPS = (arithmetic, arrays, layers, media, text, control)
