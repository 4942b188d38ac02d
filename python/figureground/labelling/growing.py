"""Grows or shrinks a mask along the hierarchy: by the regions that nest around one point."""

import numpy as np

from figureground._base.native import core
from figureground._base.types import Mask
from figureground.objects.proposals import accumulated, members
from figureground.segmentation.hierarchy import Hierarchy

_LEAST_CHANGE = 0.08  # of the mask's area; most merges add only a sliver, which no one would see


def resized(hierarchy: Hierarchy, mask: Mask, point: tuple[int, int], steps: int) -> Mask | None:
    """None if the hierarchy ends before so many steps.

    A step up joins the smallest region around `point` that adds to the mask. A step down keeps
    what is in the largest one that takes from it.
    """
    if not (label := hierarchy.leaves[point]):
        return None
    around = np.flatnonzero(accumulated(hierarchy, np.arange(hierarchy.n_leaves) == label - 1))
    for _ in range(abs(steps)):
        sums = core.region_sums(hierarchy.leaves, hierarchy.n_leaves, mask.astype(np.float32), 1)
        area, shared = accumulated(hierarchy, sums[1:])[around].T  # from the smallest region up
        change = area - shared if steps > 0 else mask.sum() - shared
        if not (nodes := around[change >= _LEAST_CHANGE * mask.sum()]).size:
            return None
        region = members(hierarchy, int(nodes[0 if steps > 0 else -1]))[hierarchy.leaves]
        mask = mask | region if steps > 0 else mask & region
    return mask
