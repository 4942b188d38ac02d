"""The hints that a user, an earlier look or the last frame would give for a mask."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

from figureground._base.types import Bytes, Floats, Mask
from figureground.models.objects import CLICK_RADIUS, draw_click

Point = tuple[float, float]  # row and column, in shares of the side

DEEPEST = 12  # half-pixels; points further inside are all as likely


def point_in(region: Mask, random: Generator, preference: float = 3) -> Point | None:
    """The deeper inside a point lies, the likelier it is."""
    depth = ndimage.distance_transform_cdt(np.pad(region[1::2, 1::2], 1))[1:-1, 1:-1]
    if not depth.any():
        return None
    odds = (np.minimum(depth, DEEPEST).ravel().astype(np.float64) ** preference).cumsum()
    drawn = np.searchsorted(odds, (1 - random.random()) * odds[-1])
    row, column = divmod(int(drawn), depth.shape[1])
    return (row + 0.75) / depth.shape[0], (column + 0.75) / depth.shape[1]


def mark(plane: Bytes, region: Mask, random: Generator, *, stroke: bool = False) -> None:
    """Draws a click in `region`, or a line that stays within it."""
    if (found := point_in(region, random)) is None:
        return
    if not stroke:
        return draw_click(plane, *found)
    side, start = len(plane), np.array(found[::-1])
    ends = side * np.r_[start, start + random.uniform(-0.45, 0.45, 2)]
    canvas = Image.new("1", (side, side))
    width = round(2 * side * CLICK_RADIUS * random.uniform(0.4, 1.4))
    ImageDraw.Draw(canvas).line(ends.tolist(), 1, width)
    plane |= np.asarray(canvas) & (ndimage.minimum_filter(region, 5))


def box_around(mask: Mask, random: Generator) -> Mask:
    """Mostly snug, often loose, and now and then cutting the object."""
    is_loose, cuts = random.random(2) < (0.35, 0.06)
    spans = []
    for axis in (1, 0):
        first, last = np.flatnonzero(mask.any(axis))[[0, -1]]
        slack = random.uniform(0, 0.2, 2) if is_loose else random.normal(0.025, 0.025, 2)
        before, after = (slack - cuts * 0.3 * random.random(2) ** 3) * (last - first + 1)
        places = np.arange(len(mask))
        spans.append((places >= first - before - 0.5) & (places <= last + after + 0.5))
    return np.outer(*spans)


def smooth_noise(side: int, cells: int, random: Generator) -> Floats:
    coarse = Image.fromarray(random.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((side, side), Image.Resampling.BILINEAR))


def roughened(mask: Mask, other: Mask, random: Generator) -> Mask:
    """As the last frame, a coarser look or a region of a hierarchy would give it."""
    side, amount = len(mask), random.random() ** 1.5
    if random.random() < 0.12:
        changed = mask | other if random.random() < 0.5 else mask & ~other
        mask = changed if changed.sum() > 0.3 * mask.sum() else mask
    centred = np.indices(mask.shape, np.float32) - side / 2
    zoom = np.exp(random.normal(0, 0.08 * amount))
    warps = np.array([smooth_noise(side, 6, random) * 0.04 + random.normal(0, 0.05) for _ in "yx"])
    warped = centred * zoom + side / 2 + side * amount * warps
    places = warped.round().astype(int).clip(0, side - 1)
    moved = mask[places[0], places[1]].astype(np.float32)
    blurred, noise = ndimage.uniform_filter(moved, 11), smooth_noise(side, 8, random)
    soft = moved + amount * (blurred - moved + 0.2 * noise * (blurred > 0.01))
    return (soft > random.uniform(0.35, 0.65)) & (noise < random.uniform(0.9, 4))
