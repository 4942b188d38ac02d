"""The benchmark's two steps on pixels: outlining regions, and matching outlines."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground import checks
from figureground._native import core
from figureground.metrics import inputs


def boundary_map(labels: ArrayLike) -> NDArray[np.bool_]:
    """The thin boundaries of an (H, W) label map, exactly as BSDS derives them.

    A pixel stands for the corner below and to the right of it.

    >>> boundary_map([[1, 1, 2], [1, 1, 2]]).astype(int).tolist()
    [[0, 1, 0], [0, 1, 0]]
    """
    padded = np.pad(inputs.plane("labels", labels), (0, 1), mode="edge")
    own = padded[:-1, :-1]
    corners = (own != padded[1:, :-1]) | (own != padded[:-1, 1:]) | (own != padded[1:, 1:])
    return core.thin_lines(corners).view(bool)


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
    first = inputs.plane("a", a) != 0
    second = checks.mask("b", b, first.shape)
    pairs = core.match_pixels(first, second, checks.number("max_distance", max_distance, 0))
    pixels = np.stack(np.divmod(pairs, first.shape[1]), axis=1)
    return pixels[0::2], pixels[1::2]
