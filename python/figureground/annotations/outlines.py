"""The outlines of the regions in a label map."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.native import core


def boundary_map(labels: ArrayLike) -> NDArray[np.bool_]:
    """The thin boundaries of an (H, W) label map, exactly as BSDS derives them.

    A pixel stands for the corner below and to the right of it.

    >>> boundary_map([[1, 1, 2], [1, 1, 2]]).astype(int).tolist()
    [[0, 1, 0], [0, 1, 0]]
    """
    padded = np.pad(checks.plane("labels", labels), (0, 1), mode="edge")
    own = padded[:-1, :-1]
    corners = (own != padded[1:, :-1]) | (own != padded[:-1, 1:]) | (own != padded[1:, 1:])
    return core.thin_lines(corners).view(bool)


def beside_boundary(labels: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels with one of their eight neighbours of another value."""
    padded, (rows, columns) = np.pad(labels, 1, mode="edge"), labels.shape
    shifts = (padded[r : r + rows, c : c + columns] for r, c in np.ndindex(3, 3))
    return np.any([labels != shifted for shifted in shifts], axis=0)
