"""Tensor lists, tensor arrays and optionals."""

import numpy as np
import tensorflow as tf
from harness import Case, bools, floats, ints, strings

raw = tf.raw_ops
FLOAT = {"element_dtype": tf.float32}


def listed(x, shape=-1):
    return raw.TensorListFromTensor(tensor=x, element_shape=shape)


def reserved(count, shape=-1, dtype=tf.float32):
    return raw.TensorListReserve(element_shape=shape, num_elements=count, element_dtype=dtype)


def stacked(handle, dtype=tf.float32, shape=-1, **attrs):
    return raw.TensorListStack(input_handle=handle, element_shape=shape, element_dtype=dtype, **attrs)


def with_item(handle, index, item, **attrs):
    return raw.TensorListSetItem(input_handle=handle, index=index, item=item, **attrs)


def item_of(handle, index, shape=-1, dtype=tf.float32):
    return raw.TensorListGetItem(input_handle=handle, index=index, element_shape=shape, element_dtype=dtype)


def joined(handle, shape=-1, lengths=()):
    lengths = tf.constant(lengths, tf.int64)
    return raw.TensorListConcatV2(input_handle=handle, element_shape=shape, leading_dims=lengths, **FLOAT)


def items():
    def earlier_list_is_kept(x, item):
        first = with_item(listed(x), 0, item)
        return stacked(with_item(first, 1, -item)), stacked(first), x

    def push_and_pop(x, limit):
        handle = raw.EmptyTensorList(element_shape=[-1], max_num_elements=limit, **FLOAT)
        for item in (x, x[1:]):
            handle = raw.TensorListPushBack(input_handle=handle, tensor=item)
        rest, last = raw.TensorListPopBack(input_handle=handle, element_shape=-1, **FLOAT)
        return stacked(rest), last, raw.TensorListLength(input_handle=handle)

    for x in (floats(3, 2), ints(2, 1, 2, dtype=np.int64), bools(3), strings([["a", ""], ["\0", "d"]]), floats(2, 0)):
        yield Case.of(lambda x: (stacked(listed(x), x.dtype), item_of(listed(x), 1, dtype=x.dtype)), x)
        yield Case.of(lambda x: stacked(with_item(reserved(3, dtype=x.dtype), 1, x), x.dtype), x).named("zeros")
    for index in (-1, 0, 2, 3):
        yield Case.of(lambda x, i: item_of(listed(x), i), floats(3, 2), index)
        yield Case.of(lambda x, i: item_of(with_item(reserved(3), 0, x), i), floats(2), index)
    for grows in (False, True):
        yield Case.of(
            lambda x, g=grows: stacked(with_item(reserved(1), 2, x, resize_if_index_out_of_bounds=g)), floats(2)
        )
    yield Case.of(earlier_list_is_kept, floats(2, 3), floats(3))
    for limit in (-1, 1, 2):
        yield Case.of(push_and_pop, floats(3), limit)
    for count in (0, 2):
        yield Case.of(lambda n: raw.TensorListPopBack(input_handle=reserved(n), element_shape=[2], **FLOAT)[1], count)
    for size in (-1, 0, 1, 5):
        yield Case.of(
            lambda x, n: stacked(raw.TensorListResize(input_handle=listed(x, [2]), size=n)), floats(3, 2), size
        )


def shapes():
    for shape in (-1, [], [-1, 3]):
        for dtype in (tf.int32, tf.int64):

            def element_shape(shape, dtype=dtype):
                return raw.TensorListElementShape(input_handle=reserved(1, shape), shape_type=dtype)

            yield Case.of(element_shape, np.array(shape, np.int32), declare_shapes=False)
    for count, declared, hint in [(0, [2, -1], [-1, 3]), (2, [2, -1], [2, -1]), (2, [2], [3]), (-1, [2], [2])]:
        yield Case.of(lambda n, a, b: stacked(reserved(n, a), shape=b), count, declared, hint)
    yield Case.of(lambda n: item_of(reserved(n), 0), 1).named("no shape")
    yield Case.of(lambda x, shape: stacked(listed(x, shape)), floats(2, 3), [4])
    yield Case.of(lambda x, shape: stacked(with_item(reserved(1, shape), 0, x)), floats(3), [4])
    yield Case.of(lambda x: stacked(with_item(listed(x), 0, x)), floats(2, 3), declare_shapes=False)
    yield Case.of(lambda x: stacked(listed(x), num_elements=3), floats(2, 3), declare_shapes=False)


def bulk():
    def gathered(x, indices):
        return raw.TensorListGather(input_handle=listed(x, [2]), indices=indices, element_shape=-1, **FLOAT)

    def scattered(x, indices, count):
        return stacked(raw.TensorListScatterV2(tensor=x, indices=indices, element_shape=-1, num_elements=count))

    def scattered_into(x, indices):
        return stacked(raw.TensorListScatterIntoExistingList(input_handle=listed(-x), tensor=x, indices=indices))

    def split(x, lengths):
        handle = raw.TensorListSplit(tensor=x, element_shape=[-1, 2], lengths=lengths)
        return item_of(handle, 1), joined(handle), raw.TensorListConcat(input_handle=handle, **FLOAT)

    def batches(x):
        lists = raw.TensorListPushBackBatch(input_handles=tf.stack([listed(x), listed(-x)]), tensor=x)
        return [stacked(part) for part in tf.unstack(raw.TensorListConcatLists(input_a=lists, input_b=lists, **FLOAT))]

    def nested(x):
        outer = with_item(reserved(2, dtype=tf.variant), 1, listed(x))
        return stacked(item_of(outer, 1, dtype=tf.variant))

    for indices in ([2, 0, 2], ints(0), [3]):
        yield Case.of(gathered, floats(3, 2), indices)
    for indices, count in [([3, 0], -1), ([1, 0], 4), ([3, 0], 2), ([-1, 0], -1)]:
        yield Case.of(scattered, floats(2, 3), indices, count)
    yield Case.of(lambda x: stacked(raw.TensorListScatter(tensor=x, indices=[2, 0], element_shape=-1)), floats(2, 3))
    yield Case.of(scattered_into, floats(2, 3), [2, 0])
    for lengths in ([1, 3, 0, 1], [1, 1], [6, -1]):
        yield Case.of(split, floats(5, 2), np.array(lengths, np.int64))
    yield Case.of(lambda x: joined(with_item(reserved(3), 1, x)), floats(2, 3)).named("the length of the others")
    yield Case.of(lambda n: joined(reserved(n), [-1, 2], [1, 3]), 2)
    yield Case.of(lambda n: joined(reserved(n), [-1, 2]), 0)
    yield Case.of(lambda n: joined(reserved(n), [-1, 2]), 2)
    yield Case.of(batches, floats(2, 3))
    yield Case.of(nested, floats(2, 3))


def arrays():
    def array(size, dtype=tf.float32, **attrs):
        return raw.TensorArrayV3(size=size, dtype=dtype, clear_after_read=False, **attrs)

    def write_and_read(x, written, read, **attrs):
        handle, flow = array(2, x.dtype, **attrs)
        flow = raw.TensorArrayWriteV3(handle=handle, index=0, value=x, flow_in=flow)
        flow = raw.TensorArrayWriteV3(handle=handle, index=written, value=x, flow_in=flow)
        item = raw.TensorArrayReadV3(handle=handle, index=read, flow_in=flow, dtype=x.dtype)
        size = raw.TensorArraySizeV3(handle=handle, flow_in=flow)
        with tf.control_dependencies([item, size]), tf.control_dependencies([raw.TensorArrayCloseV3(handle=handle)]):
            return tf.identity(item), size

    def scatter_and_gather(x, written, read):
        handle, flow = array(4, element_shape=[2])
        flow = raw.TensorArrayScatterV3(handle=handle, indices=written, value=x, flow_in=flow)
        return raw.TensorArrayGatherV3(handle=handle, indices=read, flow_in=flow, dtype=x.dtype, element_shape=[2])

    def split_and_concat(x, lengths):
        handle, flow = array(3)
        flow = raw.TensorArraySplitV3(handle=handle, value=x, lengths=lengths, flow_in=flow)
        return raw.TensorArrayConcatV3(handle=handle, flow_in=flow, dtype=x.dtype)

    def empty(size):
        handle, flow = array(size)
        return raw.TensorArrayConcatV3(handle=handle, flow_in=flow, dtype=tf.float32, element_shape_except0=[3])

    growing = {"dynamic_size": True}
    for written, read, attrs in [
        (1, 1, {}),
        (0, 0, {}),
        (2, 0, {}),
        (1, -1, {}),
        (3, 3, growing),
        (3, 2, growing),
        (3, 2, growing | {"identical_element_shapes": True}),
    ]:
        yield Case.of(lambda x, w, r, attrs=attrs: write_and_read(x, w, r, **attrs), floats(2), written, read)
    yield Case.of(write_and_read, strings(["a", "b"]), 1, 1)
    for written, read in [([3, 0], [0, 1, 3]), ([1, 2], ints(0)), ([1, 4], [1]), ([1, 2], [4])]:
        yield Case.of(scatter_and_gather, floats(2, 2), written, read)
    for lengths in ([1, 0, 3], [2, 2], [1, 1, 1]):
        yield Case.of(split_and_concat, floats(4, 2), np.array(lengths, np.int64))
    yield Case.of(empty, 0)


def optionals():
    def unwrapped(optional):
        return raw.OptionalGetValue(optional=optional, output_types=[tf.float32, tf.string], output_shapes=[None, []])

    def has_value(x):
        return [raw.OptionalHasValue(optional=o) for o in (raw.OptionalNone(), raw.OptionalFromValue(components=[x]))]

    yield Case.of(lambda x, y: unwrapped(raw.OptionalFromValue(components=[x, y])), floats(2), "a")
    yield Case.of(lambda x: unwrapped(raw.OptionalFromValue(components=[x])), floats(2))
    yield Case.of(lambda: unwrapped(raw.OptionalNone()))
    yield Case.of(has_value, floats(2))


def cases():
    for group in (items, shapes, bulk, arrays, optionals):
        yield from group()
