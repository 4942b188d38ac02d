"""Regions of like size that follow the hierarchy's boundaries."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from figureground._base import checks
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Labels
from figureground.io.images import ImageLike, read_image
from figureground.segmentation.hierarchy import Hierarchy
from figureground.segmentation.pipeline import segment
from figureground.segmentation.scene import Scene

_CELLS = 2  # of the grid, for each superpixel


def superpixels(
    image: ImageLike | Scene | Hierarchy,
    n: int,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    threads: int | None = None,
) -> Labels:
    """(H, W) labels 1..n of connected regions of like size, and 0 where masked.

    A grid cuts the hierarchy's leaves into pieces. These merge again, small ones first, and
    across weak boundaries before strong ones. There are exactly `n`, unless the image has fewer
    pixels than that, or a mask leaves more separate parts.

    Args:
        image: As for `segment`; or its result, where you need other options or several `n`.
        mask: (H, W), zero at the pixels to leave out.
        channel_axis: Of an array whose channels are all measurements.

    >>> from skimage import data
    >>> int(superpixels(data.coffee(), 500).max())
    500
    """
    n, threads = checks.integer("n", n, 1), thread_count(threads)
    if isinstance(image, Scene | Hierarchy):
        if mask is not None or channel_axis is not None:
            raise ValueError(
                f"mask or channel_axis is given, expected neither with an fg.{type(image).__name__}"
            )
        found = image
    else:
        found = segment(read_image(image, mask=mask, channel_axis=channel_axis), threads=threads)
    hierarchy = found.hierarchy if isinstance(found, Scene) else found

    pieces = _cut_by_grid(hierarchy.leaves, _CELLS * n)
    leaf_of_piece = np.zeros(pieces.max() + 1, np.int32)
    leaf_of_piece[pieces] = hierarchy.leaves
    count = min(n, len(leaf_of_piece))
    table = core.merge_to_superpixels(pieces, leaf_of_piece, hierarchy.tree, count, threads)
    return core.relabel(pieces, table, threads)


def _cut_by_grid(leaves: Labels, cells: int) -> Labels:
    """The connected parts of `leaves` in squares, of which at least `cells` are not masked."""
    side = max(int((np.count_nonzero(leaves) / cells) ** 0.5), 1)
    rows, columns = (np.arange(length, dtype=np.int32) // side % 2 for length in leaves.shape)
    # Squares that share a side differ in colour, as on a chessboard.
    return core.connected_pieces(2 * leaves - (rows[:, None] ^ columns) * (leaves > 0))
