"""Lookup tables. Vocabulary files need assets, so tests/ops/lookup covers those."""

import itertools

import numpy as np
import tensorflow as tf
from harness import Case, bools, const, floats, ints, strings

raw = tf.raw_ops
names = (f"table{number}" for number in itertools.count())


def table_case(make, steps, *operands, version="V2"):
    """Runs `steps(call, *operands)`, where `call("LookupTableFind", ...)` runs that op on one table, after the last."""

    def build(*tensors):
        handle = make(shared_name=next(names))
        earlier = []

        def call(op, **arguments):
            with tf.control_dependencies(earlier):
                result = getattr(raw, op + version)(table_handle=handle, **arguments)
            earlier[:] = tf.nest.flatten(result)
            return result

        return steps(call, *tensors)

    build.__name__ = steps.__name__
    return Case.of(build, *operands, declare_shapes=False)


def maker(op, keys, values, **attrs):
    dtypes = {"key_dtype": tf.as_dtype(keys.dtype), "value_dtype": tf.as_dtype(values.dtype)}
    if "empty_key" in attrs:
        del dtypes["key_dtype"]
    return lambda **naming: getattr(raw, op)(**dtypes, **attrs, **naming)


def find(call, keys, default):
    return call("LookupTableFind", keys=keys, default_value=default), call("LookupTableSize")


def initialized(call, keys, values, queries, default):
    call("InitializeTable", keys=keys, values=values)
    return find(call, queries, default)


def imported(call, keys, values, queries, default):
    call("LookupTableImport", keys=keys, values=values)
    return find(call, queries, default)


def inserted(call, keys, values, queries, default):
    call("LookupTableInsert", keys=keys, values=values)
    return find(call, queries, default)


def removed(call, keys, values, queries, default):
    call("LookupTableInsert", keys=keys, values=values)
    call("LookupTableRemove", keys=keys[::2])
    return find(call, queries, default)


def exported(call, keys, values):
    call("LookupTableImport", keys=keys, values=values)
    keys, values = call("LookupTableExport", Tkeys=keys.dtype, Tvalues=values.dtype)
    order = tf.argsort(tf.reshape(keys, [-1]))
    return tf.gather(keys, order), tf.gather(values, order)


def round_trip(call, keys, values, queries, default):
    call("LookupTableInsert", keys=keys, values=values)
    buckets = call("LookupTableExport", Tkeys=keys.dtype, Tvalues=values.dtype)
    return imported(call, *buckets, queries, default)


def initialized_twice(call, keys, values, other_values):
    call("InitializeTable", keys=keys, values=values)
    return initialized(call, keys, other_values, keys, values[0])


WORDS = strings(["a", "", "কেমন", b"\xff\0", "a longer key than most"])
IDS = np.array([5, -1, 2**40, 0, 7])
WORD_QUERIES = strings([["a", "b", ""], [b"\xff\0", b"\xff", "a longer key than most"]])
ID_QUERIES = np.array([7, 8, 2**40, 2**41, -1])


def static_tables():
    for keys, queries in ((WORDS, WORD_QUERIES), (IDS, ID_QUERIES), (np.arange(5, dtype=np.int32), ints(3, 4))):
        for values in (WORDS[::-1], floats(5), floats(5, dtype=np.float64), ints(5)):
            yield table_case(maker("HashTableV2", keys, values), initialized, keys, values, queries, values[1])
    make = maker("HashTableV2", WORDS, IDS)
    yield table_case(make, imported, const(WORDS), const(IDS), WORD_QUERIES, const(IDS[1]))
    yield table_case(make, imported, WORDS, IDS, strings([]), IDS[1])
    yield table_case(maker("HashTable", WORDS, IDS), initialized, WORDS, IDS, "a", IDS[1], version="")
    yield table_case(maker("HashTableV2", WORDS, bools()), imported, WORDS, bools(5), WORD_QUERIES, True)
    yield table_case(maker("HashTableV2", IDS, WORDS), exported, IDS, WORDS)
    for values in ([1, 2], [1]):
        yield table_case(make, initialized, ["a", "a"], np.array(values), "a", IDS[1])
    yield table_case(make, initialized_twice, WORDS, IDS, IDS)
    yield table_case(make, initialized_twice, WORDS, IDS, IDS + 1)
    yield table_case(make, find, "a", IDS[1])
    yield table_case(make, inserted, WORDS, IDS, "a", IDS[1])


def mutable_tables():
    # Enough keys to grow the table, with repeats.
    many, vectors = ints(200, high=300, dtype=np.int64), floats(200, 2)
    everything = np.arange(300)
    reserved = {"empty_key": np.int64(-5), "deleted_key": np.int64(-6), "initial_num_buckets": 8}
    for steps in (inserted, removed, round_trip):
        yield table_case(maker("MutableHashTableV2", WORDS, IDS), steps, WORDS, IDS, WORD_QUERIES, IDS[1])
        yield table_case(maker("MutableHashTableV2", IDS, WORDS), steps, IDS, WORDS, ID_QUERIES, WORDS)
        for op, attrs in (("MutableHashTableOfTensorsV2", {}), ("MutableDenseHashTableV2", reserved)):
            make = maker(op, many, vectors, value_shape=[2], **attrs)
            yield table_case(make, steps, many, vectors, everything, floats(2))
        make = maker("MutableDenseHashTableV2", WORDS, IDS, empty_key="<empty>", deleted_key="<deleted>")
        yield table_case(make, steps, WORDS, IDS, WORD_QUERIES[0], IDS[1])
    pairs = ints(9, 2, high=3, dtype=np.int64)
    make = maker("MutableDenseHashTableV2", pairs, IDS, empty_key=np.array([-1, 0]), deleted_key=np.array([-1, 1]))
    yield table_case(make, removed, pairs[:5], IDS, pairs, IDS[1])
    make = maker("MutableHashTableOfTensorsV2", IDS, vectors, value_shape=[2])
    yield table_case(make, exported, IDS, vectors[:5])
    yield table_case(make, inserted, IDS, vectors[:5], ID_QUERIES, floats(5, 2))
    yield table_case(make, inserted, IDS, floats(5, 3), ID_QUERIES, floats(2))
    yield table_case(maker("MutableDenseHashTableV2", IDS, IDS, **reserved), inserted, IDS, IDS, np.array([-5]), IDS[1])

    yield table_case(maker("MutableHashTable", IDS, IDS), round_trip, IDS, IDS, ID_QUERIES, IDS[1], version="")
    make = maker("MutableHashTableOfTensors", IDS, vectors, value_shape=[2])
    yield table_case(make, inserted, IDS, vectors[:5], ID_QUERIES, floats(2), version="")


def two_dense_tables(keys):
    """Tables that only the names of their nodes tell apart."""
    reserved = {"empty_key": tf.constant(-5, tf.int64), "deleted_key": tf.constant(-6, tf.int64)}
    filled, empty = (
        raw.MutableDenseHashTableV2(**reserved, value_dtype=tf.int64, use_node_name_sharing=True) for _ in range(2)
    )
    with tf.control_dependencies([raw.LookupTableInsertV2(table_handle=filled, keys=keys, values=keys)]):
        return [raw.LookupTableSizeV2(table_handle=table) for table in (filled, empty)]


def cases():
    yield Case.of(two_dense_tables, IDS)
    yield from static_tables()
    yield from mutable_tables()
