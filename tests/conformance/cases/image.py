"""Resizing, warping, colours and non-maximum suppression."""

import itertools

import numpy as np
from harness import Case, const, floats, ints

ALIGNMENTS = ({}, {"align_corners": True}, {"half_pixel_centers": True})
KERNELS = ("lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic")


def resize_cases():
    sizes = [((1, 3, 4, 1), (6, 8)), ((2, 7, 9, 3), (3, 4)), ((1, 4, 3, 5), (1, 7)), ((1, 1, 6, 2), (3, 6))]
    for op in ("ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic", "ResizeArea"):
        alignments = ALIGNMENTS[:2] if op == "ResizeArea" else ALIGNMENTS
        for (shape, size), alignment in itertools.product(sizes, alignments):
            yield Case(op, images=floats(shape), size=const(size), **alignment)
        for dtype in (np.uint8, np.int8, np.int64, np.float64):
            yield Case(op, images=ints(1, 3, 4, 3, low=-99, high=99, dtype=dtype), size=[5, 3], **alignments[-1])
        yield Case(op, images=floats(0, 2, 2, 1), size=[3, 3])
        yield Case(op, images=floats(1, 2, 2, 1), size=[0, 3])
        yield Case(op, images=floats(1, 0, 2, 1), size=[1, 3])
    yield Case("ResizeBilinear", images=floats(1, 2, 2, 1), size=[3, 3], align_corners=True, half_pixel_centers=True)
    for alignment in ALIGNMENTS:
        ramp = np.arange(82, dtype=np.int32).reshape(1, 1, 82, 1)
        yield Case("ResizeNearestNeighbor", images=ramp, size=[1, 123], **alignment).named("ties")

    image = floats(1, 9, 4, 2)
    for kernel, antialias in itertools.product(KERNELS, (False, True)):
        placement = {"scale": [0.4, 1.5], "translation": [0.3, -1.25]}
        yield Case("ScaleAndTranslate", images=image, size=[4, 6], **placement, kernel_type=kernel, antialias=antialias)
    pixels = ints(2, 4, 4, 3, high=256, dtype=np.uint8)
    for scale in ([0.5, 1.0], [0.13, 0.01], [0.0, 1.0]):
        yield Case("ScaleAndTranslate", images=pixels, size=[2, 4], scale=scale, translation=[0.0, 0.0])


def crop(image, boxes, sources, size, **attributes):
    return Case(
        "CropAndResize", image=image, boxes=np.float32(boxes), box_ind=np.int32(sources), crop_size=size, **attributes
    )


def warp_cases():
    boxes = [[0, 0, 1, 1], [0.9, 0.8, 0.1, 0.3], [-0.3, 0.2, 0.7, 1.4], [0.5, 0.5, 0.5, 0.5]]
    for method, size in itertools.product(("bilinear", "nearest"), ([3, 4], [1, 1], [7, 1])):
        yield crop(floats(2, 5, 6, 5), boxes, [0, 1, 1, 0], size, method=method, extrapolation_value=-3.0)
    for dtype in (np.uint8, np.int32):
        yield crop(ints(1, 4, 4, 3, high=256, dtype=dtype), boxes, [0] * 4, [2, 3])
    yield crop(floats(1, 2, 2, 1), np.zeros((0, 4)), [], [2, 2])
    yield crop(floats(1, 2, 2, 1), boxes[:1], [1], [2, 2])
    yield crop(floats(1, 2, 2, 1), [[0, np.nan, 1, 1]], [0], [2, 2])

    transforms = np.float32([[1.7, 2.4, -9.3, -3.1, 1.2, 4.6, 0, 0], [1, 0.25, -1.5, 0, 1, 0.5, -0.25, 0.125]])
    warp = {"transforms": transforms, "output_shape": [5, 6], "fill_value": 7.5}
    for interpolation in ("NEAREST", "BILINEAR"):
        for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"):
            image = floats(2, 4, 3, 2)
            yield Case("ImageProjectiveTransformV3", images=image, **warp, interpolation=interpolation, fill_mode=mode)
        for dtype in (np.uint8, np.int64, np.float64):
            image = ints(2, 4, 4, 1, high=256, dtype=dtype)
            yield Case("ImageProjectiveTransformV3", images=image, **warp, interpolation=interpolation)
        shared = {"transforms": transforms[1:], "output_shape": [3, 3], "interpolation": interpolation}
        yield Case("ImageProjectiveTransformV2", images=floats(2, 1, 4, 3), **shared)
    yield Case("ImageProjectiveTransformV3", images=floats(3, 2, 2, 1), **warp, interpolation="NEAREST")


def color_cases():
    corners = np.float32(list(itertools.product((0, 0.5, 1), repeat=3))).reshape(3, 9, 3)
    for images in (corners, floats(2, 3, 3, 3, low=0), floats(1, 9, 3, low=-50, high=255)):
        yield Case("RGBToHSV", images=images)
        for delta in (-0.7, 0.2):
            yield Case("AdjustHue", images=images, delta=delta)
        for scale in (0.3, 2.5):
            yield Case("AdjustSaturation", images=images, scale=scale)
        yield Case("AdjustContrastv2", images=images, contrast_factor=1.75)
    yield Case("HSVToRGB", images=corners)
    for op in ("RGBToHSV", "HSVToRGB"):
        yield Case(op, images=floats(20, 3, low=0, dtype=np.float64))
        yield Case(op, images=floats(0, 3))
        yield Case(op, images=floats(2, 4))
    yield Case("AdjustContrastv2", images=floats(2, 1, 3, 2, 5), contrast_factor=-0.5)
    yield Case("AdjustHue", images=floats(2, 3), delta=0.1)


def suppression_cases():
    boxes = floats(40, 4, low=0)
    boxes[3] = boxes[4]
    boxes[5, 2] = boxes[5, 0]
    for scores in (floats(40), ints(40, high=4, dtype=np.float32) / 4):
        yield Case("NonMaxSuppression", boxes=boxes, scores=scores, max_output_size=50, iou_threshold=0.25)
        given = {"boxes": boxes, "scores": scores, "max_output_size": 30, "iou_threshold": 0.2}
        yield Case("NonMaxSuppressionV2", **given)
        yield Case("NonMaxSuppressionV3", **given, score_threshold=0.25)
        for pads in (False, True):
            yield Case("NonMaxSuppressionV4", **given, score_threshold=0.25, pad_to_max_output_size=pads)
            for sigma in (0.0, 0.1):
                soft = {"soft_nms_sigma": sigma, "pad_to_max_output_size": pads}
                yield Case("NonMaxSuppressionV5", **given, score_threshold=0.2, **soft)
    for change in [
        {"max_output_size": 0},
        {"max_output_size": 3},
        {"max_output_size": -1},
        {"iou_threshold": 0.0},
        {"iou_threshold": 1.0},
        {"iou_threshold": 1.5},
        {"boxes": floats(0, 4), "scores": floats(0)},
        {"boxes": boxes[:4], "scores": np.float32([np.nan, -np.inf, np.inf, 1])},
        {"scores": floats(39)},
    ]:
        yield Case("NonMaxSuppressionV3", **given | change, score_threshold=-np.inf)

    scores = np.float32(np.arange(2 * 12 * 3) * 29 % 72 / 72).reshape(2, 12, 3)
    for box_classes, total, pads, clips in [
        (1, 5, False, True),
        (3, 20, False, False),
        (3, 20, True, True),
        (2, 5, False, True),
    ]:
        yield Case(
            "CombinedNonMaxSuppression",
            boxes=floats(2, 12, box_classes, 4, low=-0.2, high=1.2),
            scores=scores,
            max_output_size_per_class=4,
            max_total_size=total,
            iou_threshold=0.1,
            score_threshold=0.4,
            pad_per_class=pads,
            clip_boxes=clips,
        )


def cases():
    for family in (resize_cases, warp_cases, color_cases, suppression_cases):
        yield from family()
