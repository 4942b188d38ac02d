"""Nodes of the hierarchy that may be objects, the likeliest first."""

from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats, Labels, Mask
from figureground.extraction.boxes import Box
from figureground.segmentation.hierarchy import Hierarchy

_LEAST_SHARE, _MOST_SHARE = 8e-4, 0.7  # of the picture
_SAME_BOX = 0.5  # IoU
_ORDER_GAIN = 10  # per radian


class Proposal(NamedTuple):
    box: Box
    leaves: Mask  # by label


def members(hierarchy: Hierarchy, node: int) -> Mask:
    """The labels of a node's leaves."""
    inside, waiting = np.zeros(hierarchy.n_leaves + 1, bool), [node]
    while waiting:
        if (node := waiting.pop()) < hierarchy.n_leaves:
            inside[node + 1] = True
        else:
            waiting += hierarchy.merges[node - hierarchy.n_leaves].tolist()
    return inside


def accumulated(
    hierarchy: Hierarchy, of_leaves: np.ndarray, combine: np.ufunc = np.add
) -> np.ndarray:
    """A row for each node, from a row for each leaf."""
    rows = np.concatenate([of_leaves, of_leaves[: len(hierarchy.merges)]])
    for node, (first, second) in enumerate(hierarchy.merges.tolist(), hierarchy.n_leaves):
        rows[node] = combine(rows[first], rows[second])
    return rows


def proposals(hierarchy: Hierarchy, order: Floats, count: int) -> list[Proposal]:
    """An object lasts over many levels, fills its box, and lies in front of what it merges with."""
    leaves, (height, width) = hierarchy.leaves, hierarchy.shape
    area, total = accumulated(
        hierarchy, core.region_sums(leaves, hierarchy.n_leaves, order, 1)[1:]
    ).T
    flip = np.array([-1, -1, 1, 1])
    boxes: Labels = flip * accumulated(
        hierarchy, flip * core.region_boxes(leaves, hierarchy.n_leaves)[1:], np.maximum
    )
    born, died, ahead = (
        np.r_[np.zeros(hierarchy.n_leaves), hierarchy.levels],
        np.ones(len(area)),
        np.zeros(len(area)),
    )
    died[hierarchy.merges] = hierarchy.levels[:, None]
    ahead[hierarchy.merges] = np.diff((total / area)[hierarchy.merges]) * (-1, 1)

    share, fill = area / area.max(), area / np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    sides = (boxes == (0, 0, width, height)).sum(axis=1)
    odds = (died - born / 2) * share**0.25 * fill * 0.5**sides * (2 + np.tanh(_ORDER_GAIN * ahead))
    found: list[Proposal] = []
    for node in np.argsort(-odds, kind="stable").tolist():
        box = Box(*boxes[node].tolist())
        if _LEAST_SHARE < share[node] < _MOST_SHARE and all(
            box.overlap(p.box) < _SAME_BOX for p in found
        ):
            found.append(Proposal(box, members(hierarchy, node)))
        if len(found) == count:
            break
    return found
