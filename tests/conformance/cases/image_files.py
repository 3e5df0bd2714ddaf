"""Decoding of JPEG, PNG, GIF and BMP. Pixels must match exactly. Writing the files needs Pillow."""

import io
import itertools
import struct
import zlib

import numpy as np
import tensorflow as tf
from harness import Case, ints, strings
from PIL import Image

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# The first row and column of each pass of an interlaced PNG, and its steps.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def decode(op, file, **arguments):
    return Case(op, contents=strings(file), **arguments).within(0)


def picture(height, width, mode="RGB"):
    """Smooth colours with some noise."""
    coarse = Image.fromarray(ints(3, 3, 3, high=256, dtype=np.uint8)).resize((width, height), Image.BICUBIC)
    return Image.fromarray(np.asarray(coarse) ^ ints(height, width, 3, high=8, dtype=np.uint8)).convert(mode)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png(color_type, depth, chunks=(), interlaced=False):
    """Pillow writes few of the kinds of PNG that there are."""
    height, width = 5, 6
    pixels = ints(height, width, SAMPLES[color_type], high=1 << depth)
    pixels[0, 0] = 1
    rows = b""
    for top, left, down, across in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in pixels[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += b"\0" + np.packbits(bits.astype(np.uint8)).tobytes()
    header = (b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced))
    palette = [(b"PLTE", ints(3 << depth, high=256, dtype=np.uint8).tobytes())] if color_type == PALETTE else []
    file = b"\x89PNG\r\n\x1a\n"
    for name, data in [header, *palette, *chunks, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]:
        file += struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
    return file


def jpeg_cases():
    image = picture(19, 21)
    for subsampling in ("4:4:4", "4:2:2", "4:2:0"):
        file = saved(image, "JPEG", subsampling=subsampling, quality=90)
        for options in ({}, {"fancy_upscaling": False}, {"ratio": 2}, {"ratio": 4}, {"ratio": 8}):
            yield decode("DecodeJpeg", file, **options).named(f"{subsampling} {options}")
    yield decode("DecodeJpeg", file, dct_method="INTEGER_ACCURATE")
    yield decode("DecodeJpeg", file, ratio=3)
    for options in (
        {"progressive": True},
        {"restart_marker_blocks": 1},
        {"quality": 100},
        {"quality": 5},
        {"keep_rgb": True},
    ):
        yield decode("DecodeJpeg", saved(image, "JPEG", **options)).named(str(options))
    for mode in ("L", "RGB", "CMYK"):
        small = saved(picture(9, 7, mode), "JPEG")
        yield Case("ExtractJpegShape", contents=strings(small))
        for channels in (0, 1, 3, 4):
            yield decode("DecodeJpeg", small, channels=channels).named(f"{mode} to {channels}")
    yield Case("ExtractJpegShape", contents=strings(file), output_type=tf.int64)
    yield Case("ExtractJpegShape", contents=strings(file[:100]))

    large = saved(picture(40, 52), "JPEG")
    for window in (
        [0, 0, 4, 52],
        [3, 5, 7, 9],
        [17, 16, 5, 16],
        [30, 41, 7, 11],
        [33, 41, 7, 11],
        [35, 0, 6, 1],
        [0, -1, 2, 2],
        [0, 0, 0, 1],
    ):
        yield decode("DecodeAndCropJpeg", large, crop_window=window).named(str(window))
    yield decode("DecodeAndCropJpeg", large, crop_window=[2, 9, 6, 5], ratio=2, channels=1)
    for broken in (large[:-60], large[:200], large[:3] + bytes(300), saved(image, "JPEG", progressive=True)[:-40]):
        yield decode("DecodeJpeg", broken)
    yield decode("DecodeJpeg", large[:-20], acceptable_fraction=0.5, channels=1)


def png_cases():
    depths = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), PALETTE: (1, 4, 8), GREY_ALPHA: (8, 16), RGBA: (8, 16)}
    files = {f"type {kind}, {depth} bits": png(kind, depth) for kind in depths for depth in depths[kind]}
    files |= {
        "transparent grey": png(GREY, 8, [(b"tRNS", b"\0\1")]),
        "transparent colour": png(RGB, 16, [(b"tRNS", b"\0\1" * 3)]),
        "transparent palette": png(PALETTE, 2, [(b"tRNS", b"\x10\x80")]),
    }
    for (name, file), channels in itertools.product(files.items(), (0, 1, 3, 4)):
        yield decode("DecodePng", file, channels=channels).named(f"{name} to {channels}")
    for kind, depth, channels in [(GREY, 2, 0), (RGB, 8, 4), (RGB, 16, 1), (RGB, 16, 4), (GREY_ALPHA, 16, 0)]:
        yield decode("DecodePng", png(kind, depth, interlaced=True), channels=channels, dtype=tf.uint16)
    for chunk in [(b"sRGB", b"\0"), (b"gAMA", struct.pack(">I", 60000))]:
        yield decode("DecodePng", png(RGB, 8, [chunk]), channels=1).named("grey with gamma")
    filtered = saved(picture(12, 12), "PNG")
    yield decode("DecodePng", filtered)
    for broken in (filtered[:-30], filtered[:20], filtered[:8], filtered[:16] + bytes(8) + filtered[24:]):
        yield decode("DecodePng", broken)


def any_format_cases():
    frames = [picture(5, 6).quantize(7) for _ in range(3)]
    frames[1] = frames[0].copy()
    frames[1].putpixel((2, 2), 6 - frames[0].getpixel((2, 2)) or 1)
    animation = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    files = [saved(picture(5, 6), kind) for kind in ("JPEG", "PNG", "GIF", "BMP")] + [animation]
    for file in files:
        for op in ("DecodeImage", "DecodeJpeg", "DecodePng", "DecodeGif", "DecodeBmp"):
            yield decode(op, file).named(repr(file[:4]))
        yield decode("DecodeImage", file, dtype=tf.uint16, expand_animations=False)
        yield decode("DecodeImage", file, dtype=tf.float32, channels=3)
    for disposal in (1, 2, 3):
        options = {"transparency": 2, "disposal": disposal, "background": 1}
        yield decode("DecodeGif", saved(frames[0], "GIF", save_all=True, append_images=frames[1:], **options))
    yield decode("DecodeGif", saved(picture(17, 16).quantize(4), "GIF", interlace=True))
    yield decode("DecodeImage", animation, channels=1)
    for mode, channels in itertools.product(("L", "RGB", "RGBA"), (0, 3, 4)):
        yield decode("DecodeBmp", saved(picture(3, 5, mode), "BMP"), channels=channels).named(f"{mode} to {channels}")
    bitmap = files[3]
    yield decode("DecodeBmp", bitmap[:22] + struct.pack("<i", -5) + bitmap[26:]).named("top down")
    for broken in (bitmap[:-4], bitmap[:20], b"", b"not an image", [bitmap]):
        yield decode("DecodeImage", broken)


def cases():
    for family in (jpeg_cases, png_cases, any_format_cases):
        yield from family()
