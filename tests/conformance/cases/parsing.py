"""Reading numbers, CSV, raw bytes, base64, serialized tensors and tf.Examples out of strings."""

import numpy as np
import tensorflow as tf
from harness import Case, bools, floats, ints, rng, strings

NO_STRINGS = strings([])


def numbers():
    reals = [" 1 ", "+1", "-0", "1e3", "-0x1F", "0x1.8p1", "inf", "-Infinity", "nan", "1e999", "1e-999", "1.", ".5"]
    reals += ["16777217", "0.1", "1" * 40, "8.0000004768372", "1e-40", "0.0000000000001"]
    reals += [f"{value:.{digits}f}" for digits in range(17) for value in rng.uniform(-99, 99, 4)]
    for dtype in (tf.float32, tf.float64):
        yield Case("StringToNumber", string_tensor=reals, out_type=dtype).within(0)
    for dtype in (tf.int32, tf.int64, tf.uint32, tf.uint64):
        yield Case(
            "StringToNumber", string_tensor=["\t1\n", "+2", "010", str(dtype.min), str(dtype.max)], out_type=dtype
        )
        for text in (str(dtype.max + 1), str(dtype.min - 1), "1.0", "+-1", ""):
            yield Case("StringToNumber", string_tensor=text, out_type=dtype)
    for text in ("", ".", "-", "1f", "- 1", "1\0", "1.2.3", "1e"):
        yield Case("StringToNumber", string_tensor=text)


def csv():
    defaults = [[1.5], np.array([7]), ["none"], ints(0), np.array(2.0)]
    records = ["1,2,abc,3,4", ",,,4,", ' 1e2 ,-3,"a,""b""\n",5,"6"', '\n1,2,"",3,"4"']
    yield Case("DecodeCSV", records=records, record_defaults=defaults)
    yield Case("DecodeCSV", records=NO_STRINGS, record_defaults=defaults)
    yield Case("DecodeCSV", records=[records[:2]], record_defaults=[["x"], [0.0]], select_cols=[2, 4])
    yield Case("DecodeCSV", records='a,"b', record_defaults=[["x"]], select_cols=[0])
    attrs = {"field_delim": ";", "use_quote_delim": False, "na_value": "NA"}
    yield Case("DecodeCSV", records=['"a";NA', "NA;2"], record_defaults=[["x"], [0]], **attrs)
    for record in ("a", "", "a,1,2", "a,1,", "a,", "a,x", 'a"b,1', '"a"b,1', '"a,1', "a,1\n"):
        yield Case("DecodeCSV", records=record, record_defaults=[["x"], ints(0)]).named(repr(record))


def raw():
    dtypes = (np.float32, np.float64, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.int64)
    for dtype in (*dtypes, np.float16, np.complex64, np.complex128):
        for order in "<>":
            rows = [row.astype(np.dtype(dtype).newbyteorder(order)).tobytes() for row in floats(2, 3, low=0, high=99)]
            attrs = {"out_type": tf.as_dtype(dtype), "little_endian": order == "<"}
            yield Case("DecodeRaw", bytes=rows, **attrs)
            if dtype in dtypes:
                size = np.dtype(dtype).itemsize
                yield Case(
                    "DecodePaddedRaw", input_bytes=[rows[0], rows[1][:size], b""], fixed_length=2 * size, **attrs
                )
    yield Case("DecodeRaw", bytes=b"\x80\x3f\x20\xc1", out_type=tf.bfloat16)
    yield Case("DecodeRaw", bytes=b"\0\1", out_type=tf.bool)
    for rows in (["", ""], NO_STRINGS, ["abcd", "ab"], ["abc"]):
        yield Case("DecodeRaw", bytes=rows, out_type=tf.int16)
    for length in (3, 0):
        yield Case("DecodePaddedRaw", input_bytes=["ab"], fixed_length=length, out_type=tf.int16)

    for pad in (False, True):
        yield Case("EncodeBase64", input=[rng.bytes(length) for length in (0, 1, 2, 3, 4, 50)], pad=pad)
    yield Case("DecodeBase64", input=["", "YQ", "YQ==", "YR", "YWI=", "YWI", "YW-_", "AAECAwQFBgcICQ"])
    for text in ("YQ=", "Y", "YW+/", "YQ==YQ==", "====", " YQ"):
        yield Case("DecodeBase64", input=text)

    arrays = [floats(2, 3), floats(2, dtype=np.float16), ints(3, dtype=np.int64), bools(4), strings(["a", "", b"\xff"])]
    for array in (*arrays, floats(0, 2), floats(), floats(2, dtype=np.complex64)):
        with tf.init_scope():
            message = tf.io.serialize_tensor(array).numpy()
        yield Case("ParseTensor", serialized=message, out_type=tf.as_dtype(array.dtype))
    repeated = tf.make_tensor_proto([1.5, 2], shape=[2, 3]).SerializeToString()
    yield Case("ParseTensor", serialized=repeated, out_type=tf.float32)
    yield Case("ParseTensor", serialized=repeated, out_type=tf.int32)
    yield Case("ParseTensor", serialized=repeated[:-1], out_type=tf.float32)


def feature(values):
    """A feature of the kind that the values have; None has no kind."""
    if values is None:
        return {}
    kind = {"f": "float_list", "i": "int64_list", "S": "bytes_list"}[np.asarray(values).dtype.kind]
    return {kind: {"value": list(values)}}


def features(values):
    return {"feature": {key: feature(value) for key, value in values.items()}}


def example(**values):
    return tf.train.Example(features=features(values)).SerializeToString(deterministic=True)


def sequence(context, **lists):
    steps = {key: {"feature": [feature(step) for step in value]} for key, value in lists.items()}
    message = tf.train.SequenceExample(context=features(context), feature_lists={"feature_list": steps})
    return message.SerializeToString(deterministic=True)


# {"n": [1, 2], "x": [1.0, 2.0]}, with each number in a field of its own.
UNPACKED = b"\n \n\x0b\n\x01n\x12\x06\x1a\x04\x08\x01\x08\x02\n\x11\n\x01x\x12\x0c\x12\n\r\0\0\x80?\r\0\0\0@"
EXAMPLES = [
    example(x=[1.5, 2.5], n=[1, -2, 2**40, 4], s=[b"a"], other=[1]),
    example(),
    example(x=None, n=ints(0), s=[b"\xff\0"]),
    example(x=[0.5, 0.5], s=[b"old"]) + example(s=[b"new"], n=[7, 8]),
    UNPACKED,
]
SEQUENCES = [
    sequence({"x": [1.0, 2.0], "s": [b"a", b"b"]}, f=[[1.0, 2.0], [3.0, 4.0]], n=[[1], [2, 3]], w=[[b"u"]]),
    sequence({}, f=[]),
    sequence({"s": [b"c"]}, f=[[5.0, 6.0]], n=[ints(0), None, [4]], w=[[b"v"], [b"w"]]),
]


def examples():
    io = tf.io
    fixed = {
        "x": io.FixedLenFeature([2, 1], tf.float32, [[8.0], [9.0]]),
        "s": io.FixedLenFeature([], tf.string, "none"),
        "n": io.FixedLenSequenceFeature([2], tf.int64, allow_missing=True, default_value=-1),
    }
    dtypes = {"x": tf.float32, "s": tf.string, "n": tf.int64}
    sparse = {key: io.VarLenFeature(dtype) for key, dtype in dtypes.items()}
    ragged = {key: io.RaggedFeature(dtype) for key, dtype in dtypes.items()}
    mixed = {"x": sparse["x"], "s": fixed["s"], "n": io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64)}

    def parse(serialized, spec):
        return Case.of(lambda data: io.parse_example(data, spec), serialized, covers=["ParseExampleV2"])

    for spec in (fixed, sparse, ragged, mixed):
        for serialized in (EXAMPLES, EXAMPLES[0], EXAMPLES[1], NO_STRINGS):
            yield parse(serialized, spec)
    required = {"x": io.FixedLenFeature([2], tf.float32)}
    yield parse([EXAMPLES[0], EXAMPLES[3]], required)
    for wrong in (
        example(),
        example(x=[1.0]),
        example(x=[1, 2]),
        example(x=floats(0)),
        example(s=[b"abc"])[:-2],
        b"text",
    ):
        yield parse([EXAMPLES[0], wrong], required)
    yield parse([example(n=[1, 2, 3])], fixed)
    yield parse([example(s=[1])], sparse)

    spec = {
        "sparse_keys": ["n"],
        "sparse_types": [tf.int64],
        "dense_keys": ["x", "s"],
        "dense_defaults": [[8.0, 9.0], "pad"],
        "dense_shapes": [[2], [None]],
    }
    yield Case("ParseExample", serialized=EXAMPLES, names=NO_STRINGS, **spec)
    for serialized in EXAMPLES:
        yield Case("ParseSingleExample", serialized=serialized, num_sparse=1, **spec)


def sequences():
    io = tf.io
    context = {"x": io.FixedLenFeature([2], tf.float32, [8.0, 9.0]), "s": io.VarLenFeature(tf.string)}
    lists = {
        "f": io.FixedLenSequenceFeature([2], tf.float32),
        "w": io.FixedLenSequenceFeature([], tf.string, allow_missing=True),
        "n": io.VarLenFeature(tf.int64),
    }
    ragged = ({"s": io.RaggedFeature(tf.string)}, {"n": io.RaggedFeature(tf.int64), "f": io.RaggedFeature(tf.float32)})

    def parse(serialized, *specs):
        parser = io.parse_sequence_example if np.ndim(serialized) else io.parse_single_sequence_example
        return Case.of(lambda data: parser(data, *specs), serialized, covers=["ParseSequenceExampleV2"])

    for specs in ((context, lists), ragged):
        for serialized in (SEQUENCES, *SEQUENCES):
            yield parse(serialized, *specs)
    for wrong in (sequence({}), sequence({}, f=[[1.0]]), sequence({}, f=[[1, 2]]), SEQUENCES[0][:-2]):
        yield parse([wrong], context, lists)

    spec = {
        "context_sparse_keys": ["s"],
        "context_sparse_types": [tf.string],
        "context_dense_keys": ["x"],
        "context_dense_defaults": [[8.0, 9.0]],
        "context_dense_shapes": [[2]],
        "feature_list_sparse_keys": ["n"],
        "feature_list_sparse_types": [tf.int64],
        "feature_list_dense_keys": ["f", "w"],
        "feature_list_dense_types": [tf.float32, tf.string],
        "feature_list_dense_shapes": [[2], []],
        "feature_list_dense_missing_assumed_empty": ["w"],
    }
    counts = {"Ncontext_sparse": 1, "Ncontext_dense": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 2}
    yield Case("ParseSequenceExample", serialized=SEQUENCES, debug_name=NO_STRINGS, **spec, **counts)
    for serialized in SEQUENCES[:2]:
        yield Case("ParseSingleSequenceExample", serialized=serialized, debug_name="", **spec)


def cases():
    for family in (numbers, csv, raw, examples, sequences):
        yield from family()
