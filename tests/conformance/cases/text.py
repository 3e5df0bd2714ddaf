"""String ops: formatting, joining, splitting, case, regexes, Unicode, hashes and crosses."""

import itertools
import sys

import numpy as np
import tensorflow as tf
from harness import Case, const, floats, ints, rng, strings

SAMPLES = ["", " ", "Hello, World!", "  two  spaces\t\n", "কেমন আছেন", "a,b,,c,", "😀é", b"\xff\xc3(\x00x", "long " * 9]
ILL_FORMED = [b"a\xffb", b"\xe2\x82", b"\xe2\x82a", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80", b"\xf0\x80\x80a"]
GRID = [["a", "bb", ""], ["dddd", "é", "f"]]
NONE = strings([])
REALS = np.array([0, -0.0, 1.5, 1e-7, 123456789, 1e20, np.nan, np.inf, -np.inf, 0.1, 2.5, -1234.567])


def formatting():
    for dtype in (np.float32, np.float64):
        for attrs in ({}, {"precision": 0}, {"scientific": True}, {"shortest": True}, {"width": 90, "precision": 3}):
            yield Case("AsString", input=REALS.astype(dtype), **attrs)
        yield Case("StringFormat", inputs=[REALS.astype(dtype)], summarize=-1)
    for dtype in (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64):
        yield Case("AsString", input=np.array([0, 7, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype))
    for fill in " +-0#":
        yield Case("AsString", input=[[1, -2], [30, 400000]], width=4, fill=fill)
        yield Case("AsString", input=[1.25, -2.0], width=8, precision=1, fill=fill)
    yield Case("AsString", input=[True, False], width=7)
    yield Case("AsString", input=["a", "bcdefg"], width=4)
    yield Case("AsString", input=["a", "bcdefg"], width=4, fill="-")
    yield Case("AsString", input=floats(3, dtype=np.complex64), precision=2)
    yield Case("AsString", input=floats(3, dtype=np.float16))
    yield Case("AsString", input=floats(0, 2))
    for attrs in ({"precision": 2}, {"scientific": True}, {"fill": "n"}, {"fill": "00"}):
        yield Case("AsString", input=[1], **attrs)
    yield Case("AsString", input=[1.0], scientific=True, shortest=True)

    tensors = [ints(2, 7, 7), ints(4), strings(SAMPLES), "x\n\x01'", 1.5, floats(0, 3), floats(2, 0)]
    for summarize in (-1, 0, 1, 2, 3):
        yield Case("StringFormat", inputs=tensors, template="<{}>" * 7, placeholder="{}", summarize=summarize)
    yield Case("StringFormat", inputs=[[True, False]])


def joining():
    yield Case("StringJoin", inputs=[SAMPLES, "-", SAMPLES[::-1]], separator=", ")
    yield Case("StringJoin", inputs=["a", "b"])
    yield Case("StringJoin", inputs=["a", NONE])
    yield Case("StringJoin", inputs=[["a"], ["b", "c"]])
    cube = strings([chr(97 + index) for index in range(24)]).reshape(2, 3, 4)
    for axes in (0, -1, [1], [0, 2], [2, 0], [2, 1, 0], ints(0), [1, -2], [3]):
        yield Case("ReduceJoin", inputs=cube, reduction_indices=axes, separator="-")
    yield Case("ReduceJoin", inputs=GRID, reduction_indices=1, keep_dims=True)
    for axis in (0, 1):
        yield Case("ReduceJoin", inputs=NONE.reshape(2, 0), reduction_indices=axis)
    for ids in ([1, 1], [[2, 0, 1], [2, 1, 1]], np.array([0, 2]), [0, 3], [0, -1], [0]):
        yield Case("UnsortedSegmentJoin", inputs=GRID, segment_ids=ids, num_segments=3, separator=":")

    def ngrams(data, splits, widths, pad, preserve=False, separator="|"):
        return Case(
            "StringNGrams",
            data=data,
            data_splits=splits,
            separator=separator,
            ngram_widths=widths,
            left_pad="<",
            right_pad="END",
            pad_width=pad,
            preserve_short_sequences=preserve,
        )

    for widths, pad, preserve in itertools.product(([1, 2], [3], [6, 2], [7]), (-1, 0, 1, 9), (False, True)):
        yield ngrams(SAMPLES, np.array([0, 4, 4, 5, 9]), widths, pad, preserve)
    yield ngrams(SAMPLES, [0, 9], [2, 3], 0, separator="")
    yield ngrams(SAMPLES, [0, 2, 9], [], 1, preserve=True)
    yield ngrams(NONE, [0, 0, 0], [2], -1)
    for splits in ([1, 9], [0, 10], [0, 5, 3, 9]):
        yield ngrams(SAMPLES, splits, [2], 0)
    yield ngrams(SAMPLES, [0, 9], [0], 0)


def splitting():
    for unit in ("BYTE", "UTF8_CHAR"):
        yield Case("StringLength", input=SAMPLES + ILL_FORMED, unit=unit)
        words = ["héllo", "কেমন আছেন", b"\x80ab\xe2\x82cd"]
        for pos, length in ((0, 2), (1, 99), (-3, 2), (-2, 9), (5, 1), (2, 0), (1, -1), (-1, -1), (40, 1), (-40, 1)):
            yield Case("Substr", input=words, pos=pos, len=length, unit=unit)
        yield Case("Substr", input=words, pos=ints(2, 1, high=4, dtype=np.int64), len=np.array([[1], [3]]), unit=unit)
        yield Case("Substr", input="héllo", pos=[0, 1, -1], len=[2, 2, 1], unit=unit)
    yield Case("Substr", input=["ab"], pos=[0], len=1)
    yield Case("StringStrip", input=[*SAMPLES, "\v\f\rx\u00a0"])
    for delimiter, skip_empty in itertools.product(("", " ", ", ", b"\xff"), (True, False)):
        yield Case("StringSplit", input=SAMPLES, delimiter=delimiter, skip_empty=skip_empty)
    for separator, maxsplit in itertools.product(("", ",", "  ", "ন"), (-1, 0, 1, 2)):
        yield Case("StringSplitV2", input=SAMPLES, sep=separator, maxsplit=maxsplit)
    yield Case("StringSplitV2", input=NONE, sep=" ")
    yield Case("StringSplit", input=GRID, delimiter=" ")


def letter_case():
    # The planes that have letters with case, and of those only the letters that some mapping changes.
    letters = strings([chr(code) for code in range(1, 0x20000) if not 0xD800 <= code < 0xE000])
    with tf.init_scope():
        changing = letters[(tf.strings.lower(letters, "utf-8") != tf.strings.upper(letters, "utf-8")).numpy()]
    contexts = ["ΑΣ", "Σ", "ΑΣΑ", "Α.Σ", "ΑΣ.", "ΑΣ.Α", "Α\u0301Σ\u0301", "1Σ", "ΑΣ ΣΑ", b"A\x80\xce\xa3", "Aʰ ʰΣ"]
    for op in ("StringLower", "StringUpper"):
        for encoding in ("", "utf-8"):
            yield Case(op, input=SAMPLES + ILL_FORMED + contexts + ["@AZ[`az{"], encoding=encoding)
        yield Case(op, input=b" ".join(changing), encoding="utf-8").named("every letter")
        yield Case(op, input="a", encoding="latin1")


def regexes():
    texts = SAMPLES + ILL_FORMED + ["ΣσςK\u212aſ Āā", "漢字 かな 12 ٣", "a\vb\fc"]
    patterns = [r"[!-/]", r"\s+", r"\s+?", r"[^\p{L}\p{M}]+", r"[^a]", r"\W", r"(\w)(\w)", "x*", "^", r"\b", "l"]
    patterns += [
        r"\p{Han}|\pN",
        r"\PC",
        r"(?i)σ|k|s|ā",
        r"(?i)[à-ž]",
        r"[[:punct:][:^graph:]]",
        "(?s).*",
        "(",
        r"\p{No",
    ]
    for pattern in patterns:
        yield Case("StaticRegexReplace", input=texts, pattern=pattern, rewrite="<>").named(pattern)
        yield Case("StaticRegexFullMatch", input=texts, pattern=pattern).named(pattern)
    for rewrite, is_global in itertools.product(("", r"\2\1", r"[\0]", r"\\", r"\5"), (True, False)):
        yield Case("RegexReplace", input=texts, pattern=r"(\w)(\w)", rewrite=rewrite, replace_global=is_global)
        yield Case("StaticRegexReplace", input=texts, pattern="[a-l]", rewrite=rewrite, replace_global=is_global)
    yield Case("RegexFullMatch", input=GRID, pattern="[a-d]+|.")
    yield Case("RegexFullMatch", input=GRID, pattern=["a"])


def unicode():
    texts = SAMPLES + ILL_FORMED + ["\ufeffa\ufffd\uffff\x01\x7f"]
    for errors, controls in itertools.product(("replace", "ignore", "strict"), (False, True)):
        attrs = {"input_encoding": "UTF-8", "errors": errors, "replace_control_characters": controls}
        yield Case("UnicodeDecodeWithOffsets", input=texts, **attrs)
        yield Case("UnicodeTranscode", input=texts, output_encoding="UTF-8", replacement_char=63, **attrs)
    yield Case("UnicodeDecode", input=GRID, input_encoding="utf8", errors="strict", Tsplits=tf.int32)
    yield Case("UnicodeDecode", input=NONE, input_encoding="UTF-8")
    wide = ["a😀é".encode(name) for name in ("utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le")]
    wide += [
        b"\xfe\xff\x00a",
        b"\x00a\x80",
        b"\xd8\x00\x00a",
        b"\xdc\x00\x00a",
        b"\xd8\x00\x01",
        b"\0\0\xfe\xff\0\0\0a",
    ]
    for name in ("UTF-16-BE", "UTF-16LE", "UTF-32-BE", "UTF-32-LE", "US-ASCII", "ISO-8859-1"):
        yield Case("UnicodeDecodeWithOffsets", input=wide, input_encoding=name).named(name)
    # One at a time, since TensorFlow can carry a byte order over from one string to the next.
    for name, mark, order in itertools.product(("UTF-16", "UTF-32"), ("\ufeff", ""), ("-BE", "-LE")):
        yield Case("UnicodeDecodeWithOffsets", input=[f"{mark}aé".encode(name + order)], input_encoding=name)
    codes = [97, 0, 0xE9, 0x9AC, 0xFFFE, 0x1F600, 0x10FFFF, 0xD800, 0x110000, -1]
    for name in ("UTF-8", "UTF-16-BE", "UTF-32-BE"):
        yield Case("UnicodeTranscode", input=GRID, input_encoding="UTF-8", output_encoding=name)
        for errors in ("replace", "ignore", "strict"):
            splits = np.array([0, 3, 3, 8, 10])
            yield Case("UnicodeEncode", input_values=codes, input_splits=splits, output_encoding=name, errors=errors)
    yield Case("UnicodeEncode", input_values=[97, 98], input_splits=[0, 1, 2], output_encoding="UTF-8")
    yield Case("UnicodeEncode", input_values=[97, 98], input_splits=[0, 3], output_encoding="UTF-8")


def hashes():
    # FarmHash takes another path for each of these lengths.
    texts = [rng.bytes(length) for length in (*range(18), 31, 32, 33, 63, 64, 65, 128, 129, 300)]
    for buckets in (1, 1000, sys.maxsize):
        yield Case("StringToHashBucket", string_tensor=texts, num_buckets=buckets)
        yield Case("StringToHashBucketFast", input=texts, num_buckets=buckets)
        yield Case("StringToHashBucketStrong", input=texts, num_buckets=buckets, key=[133, -137])
    yield Case("StringToHashBucketStrong", input=texts, num_buckets=3, key=[1])
    for data in (texts, GRID, [["a"], ["b"]], floats(3, 2, 5), ints(4, dtype=np.int64), ints(0, 3), ints(2, 0)):
        yield Case("Fingerprint", data=data, method="farmhash64")
    yield Case("Fingerprint", data=texts, method="md5")

    def hashed_ngrams(text):
        ngrams = tf.strings.ngrams(tf.strings.bytes_split(text), [1, 3], "_", pad_values=("^", "$"))
        return tf.strings.to_hash_bucket_fast(ngrams, 5000)

    yield Case.of(hashed_ngrams, SAMPLES, covers=["StringNGrams", "StringToHashBucketFast"])


def crosses():
    indices = [np.array([[0, 0], [0, 1], [2, 0]]), np.array([[0, 0], [1, 0], [2, 0], [2, 1]])]
    values = [["a", "b", "c"], np.array([5, -6, 7, 2**40])]
    shapes = [np.array([3, 2])] * 2
    words, numbers = [["x", "y"], ["z", ""], ["é", "w"]], ints(3, 1, dtype=np.int64)
    inputs = {"indices": indices, "values": values, "shapes": shapes, "dense_inputs": [words, numbers]}
    text_output = {"hashed_output": False, "num_buckets": 0, "hash_key": 0}
    yield Case("SparseCross", **inputs, **text_output, out_type=tf.string, internal_type=tf.int64)
    yield Case("SparseCrossV2", **inputs, sep="+")
    yield Case("SparseCrossV2", indices=[], values=[], shapes=[], dense_inputs=[words, words], sep=const(""))
    yield Case("SparseCrossV2", **inputs | {"dense_inputs": [GRID]}, sep="+")
    ragged = {
        "ragged_values": [["p", "q", "r", "s"], np.array([1, 2, 3])],
        "ragged_row_splits": [np.array([0, 1, 2, 4]), np.array([0, 2, 2, 3])],
        "sparse_indices": indices[:1],
        "sparse_values": values[:1],
        "sparse_shape": shapes[:1],
        "dense_inputs": [words],
        "input_order": "RDSR",
    }
    yield Case("RaggedCross", **ragged, **text_output, out_values_type=tf.string, out_row_splits_type=tf.int64)
    for buckets in (0, 100):
        hashed = {"hashed_output": True, "num_buckets": buckets, "hash_key": 956888297470}
        yield Case("SparseCross", **inputs, **hashed, out_type=tf.int64, internal_type=tf.int64)
        yield Case("RaggedCross", **ragged, **hashed, out_values_type=tf.int64, out_row_splits_type=tf.int64)
        salted = {"num_buckets": buckets, "salt": [3, 4]}
        yield Case("SparseCrossHashed", **inputs, **salted, strong_hash=False)
        yield Case("SparseCrossHashed", **inputs | {"dense_inputs": [words]}, **salted, strong_hash=True)


def cases():
    for family in (formatting, joining, splitting, letter_case, regexes, unicode, hashes, crosses):
        yield from family()
