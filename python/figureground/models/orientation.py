"""Contour strength for each orientation."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.native import core
from figureground._base.types import Floats

ORIENTATIONS = 8
MAX_ORIENTATIONS = 64
_MOST_PLAIN_ORIENTATIONS = 16  # a longer last axis is more likely a volume's
_SELECTIVITY = 0.7  # the share of a contour's strength that an arc across it does not get


def orientations_last(edges: ArrayLike, axis: int | None) -> NDArray[Any]:
    """`edges` with `axis` at the end. Without one, what may be a volume is refused."""
    array = checks.real_array("edges", edges)
    if axis is not None:
        if array.ndim != 3:
            raise ValueError(
                f"edges has shape {array.shape}, expected 3 axes with orientation_axis"
            )
        return np.moveaxis(array, checks.integer("orientation_axis", axis, -3, 2), 2)
    if array.ndim == 3:
        *sides, last = array.shape
        if last > ORIENTATIONS and (last > _MOST_PLAIN_ORIENTATIONS or last >= min(sides)):
            raise ValueError(
                f"edges has shape {array.shape}, expected (H, W), or (H, W, K) with a few "
                "orientations last: it may be a volume; pass one plane at a time, or name the "
                "orientation_axis= to `owt_ucm` or `Cues`"
            )
    return array


def orient(edges: Floats, normals: Floats | None, threads: int) -> Floats:
    """(H, W, 8) from a plain map, and (cos 2θ, sin 2θ) of its normals, estimated if not given."""
    if normals is None:
        normals = core.estimate_normals(edges, threads)
    return core.orient(edges, normals, _SELECTIVITY, threads)
