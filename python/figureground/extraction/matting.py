"""Alpha from a trimap."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from figureground._base import checks, scaling
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Bytes, Floats, Shape
from figureground.io.images import ImageLike, read_image

UNKNOWN = 128
_SURE = 0.1  # as in PyMatting: a trimap within this of 0 or 1 is known


def matte(image: ImageLike, trimap: ArrayLike, *, threads: int | None = None) -> Floats:
    """(H, W) alpha, from 0 to 1: the figure's share of each pixel, hair and fur included.

    Args:
        image: A path, a Pillow image or an array. Alpha is 0 where it is transparent.
        trimap: (H, W): 0 for ground, 1 or 255 for figure, and anything between for unknown.
        threads: By default the available cores, up to 16. The result does not depend on it.

    >>> ramp = np.tile(np.uint8([0, 0, 0, 50, 150, 200, 200, 200]), (5, 1))
    >>> trimap = np.tile([0, 0, 0.5, 0.5, 0.5, 0.5, 1, 1], (5, 1))
    >>> matte(ramp, trimap)[2, 2:6].round(1)
    array([0. , 0.2, 0.8, 1. ], dtype=float32)
    """
    picture = read_image(image)
    codes = _codes(trimap, picture.shape)
    if picture.mask is not None:
        codes = np.where(picture.mask | (codes == 0), codes, np.uint8(UNKNOWN))
    alpha = core.solve_matte(picture.rgb8(), codes, thread_count(threads))
    return alpha if picture.mask is None else alpha * picture.mask


def _codes(trimap: ArrayLike, shape: Shape) -> Bytes:
    array = checks.real_array("trimap", trimap)
    if array.shape[2:] in ((1,), (3,)) and (array == array[..., :1]).all():
        array = array[..., 0]
    if array.shape != shape:
        raise ValueError(f"trimap has shape {array.shape}, expected the image's {shape}, in grey")
    low, high = float(array.min()), float(array.max())
    white = 255 if 1.5 < high <= 255 and low >= 0 else scaling.nominal_white(array.dtype, low, high)
    if white is None:
        raise ValueError(f"trimap runs from {low:g} to {high:g}, expected 0 to 1, or 0 to 255")
    figure, ground = array >= (1 - _SURE) * white, array <= _SURE * white
    if not (figure | ground).all():
        for name, known in (("figure", figure), ("ground", ground)):
            if not known.any():
                raise ValueError(
                    f"trimap marks no {name}, expected 0 for ground and {white} for figure"
                )
    return figure * np.uint8(255 - UNKNOWN) + ~ground * np.uint8(UNKNOWN)
