"""The benchmark's one-to-one matching of boundary pixels."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.native import core


def match_pixels(
    a: ArrayLike, b: ArrayLike, max_distance: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Match the non-zero pixels of two (H, W) maps one to one, within `max_distance` pixels.

    There are as many pairs as there can be and, given that, their total distance is the least.
    Returns two (n, 2) arrays of (row, column): the pixels of `a`, in raster order, and their
    partners in `b`.

    >>> [pixels.tolist() for pixels in match_pixels([[1, 0, 0, 1]], [[0, 0, 1, 0]], 2)]
    [[[0, 3]], [[0, 2]]]
    """
    first = checks.plane("a", a) != 0
    second = checks.mask("b", b, first.shape)
    pairs = core.match_pixels(first, second, checks.number("max_distance", max_distance, 0))
    pixels = np.stack(np.divmod(pairs, first.shape[1]), axis=1)
    return pixels[0::2], pixels[1::2]
