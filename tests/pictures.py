"""Small pictures for the tests of reading."""

import struct
import zlib

import numpy as np
from formats import shapes

RGB = shapes()
NOISE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
GREY = NOISE[..., 0]
DEEP = np.random.default_rng(1).integers(0, 4096, (20, 30, 3), np.uint16)
KEPT = np.hypot(*np.ogrid[-10:10, -12:18]) < 9


def assert_same(picture, expected):
    np.testing.assert_array_equal(picture.pixels, expected.pixels, strict=True)
    np.testing.assert_array_equal(picture.mask, expected.mask)
    assert picture.pixels.flags.c_contiguous


def by_own_range(values):
    return (values - values.min()) / np.ptp(values)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def with_chunk(png, kind, data):
    return png[:33] + png_chunk(kind, data) + png[33:]
