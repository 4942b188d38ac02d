"""Masks as polygons and back, for the formats that take nothing else."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground._base.types import Mask, Shape

Polygon = NDArray[np.int64]  # (n, 2): x and y of the corners of pixels

_TOLERANCE = 0.75  # pixels; enough to straighten a staircase


def outlines(mask: Mask) -> list[Polygon]:
    """One for each connected piece. A hole is joined to it by a cut of no width."""
    pieces = core.connected_pieces(mask)
    polygons = []
    for number, (left, top, right, bottom) in enumerate(
        core.region_boxes(pieces, int(pieces.max()))[1:], 1
    ):
        whole, *holes = map(_simplified, _rings(pieces[top:bottom, left:right] == number))
        for hole in holes:
            nearest = np.square(whole - hole[0]).sum(axis=1).argmin()
            whole = np.concatenate([whole[: nearest + 1], hole, hole[:1], whole[nearest:]])
        polygons.append(whole + np.array([left, top]))
    return polygons


def inside(polygon: NDArray[Any], shape: Shape) -> Mask:
    """The pixels that have an odd number of its sides to the left of their centres."""
    crossings = np.zeros((shape[0], shape[1] + 1), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        if y0 > y1:  # so that the two sides of a cut cancel exactly
            x0, y0, x1, y1 = x1, y1, x0, y0
        rows = np.arange(*np.ceil([y0 - 0.5, y1 - 0.5]).clip(0, shape[0]), dtype=int)
        x = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
        crossings[rows, np.floor(x + 0.5).clip(0, shape[1]).astype(int)] ^= True
    return np.logical_xor.accumulate(crossings, axis=1)[:, :-1]


def _rings(mask: Mask) -> Iterator[Polygon]:
    """Closed walks along the cracks, with the mask on the right; the outermost first."""
    padded, steps = np.pad(mask, 1), defaultdict(list)
    # A side of a pixel: the neighbour beyond it, and the corners where it starts and ends.
    sides = ((-1, 0, 0, 0, 1, 0), (0, 1, 1, 0, 1, 1), (1, 0, 1, 1, 0, 1), (0, -1, 0, 1, 0, 0))
    for down, right, *corners in sides:
        beyond = padded[1 + down :, 1 + right :][: mask.shape[0], : mask.shape[1]]
        for x0, y0, x1, y1 in (np.tile(np.argwhere(mask & ~beyond)[:, ::-1], 2) + corners).tolist():
            steps[x0, y0].append((x1, y1))
    for start in list(steps):
        while steps[start]:
            ring = [start]
            while (corner := steps[ring[-1]].pop()) != start:
                ring.append(corner)
            yield np.array(ring)


def _simplified(ring: Polygon) -> Polygon:
    """Douglas and Peucker 1973. A ring too small for that stays as it is."""
    closed = np.concatenate([ring, ring[:1]])
    far = int(np.square(ring - ring[0]).sum(axis=1).argmax())
    kept, spans = [0, far], [(0, far), (far, len(ring))]
    while spans:
        first, last = spans.pop()
        offsets = closed[first : last + 1] - closed[first]
        away = np.abs(offsets[:, 0] * offsets[-1, 1] - offsets[:, 1] * offsets[-1, 0])
        if away.max() > _TOLERANCE * np.hypot(*offsets[-1]):
            kept.append(middle := first + int(away.argmax()))
            spans += [(first, middle), (middle, last)]
    return ring[sorted(kept)] if len(kept) > 3 else ring
