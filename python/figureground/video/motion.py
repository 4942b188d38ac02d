"""Carries a mask from one frame to the next."""

from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats
from figureground.extraction.look import Look
from figureground.extraction.window import Pyramid, Window


class Carried(NamedTuple):
    """On the new frame's window."""

    log_odds: Floats
    mismatch: Floats  # grey levels between each pixel and where it is thought to come from
    velocity: Floats  # of the figure: rows and columns of the picture


def carry(last: Look, before: Pyramid, window: Window, velocity: Floats, threads: int) -> Carried:
    """`last` is of the frame `before`, and `velocity` is the figure's so far."""
    earlier = Window.of(before, window.box, window.shape, threads)
    scale = np.divide(window.shape, window.box.shape)
    flow = core.backward_flow(window.own_pixels, earlier.own_pixels, *(-velocity * scale), threads)
    rows, columns = np.indices(window.shape, np.int32, sparse=True)
    steps = flow[..., :2].astype(np.int32)
    rows = (rows + steps[..., 0]).clip(0, window.shape[0] - 1)
    columns = (columns + steps[..., 1]).clip(0, window.shape[1] - 1)
    log_odds = last.seen_from(window).take(rows * window.shape[1] + columns)
    inside = log_odds[::3, ::3] > 0
    moved = -np.median(steps[::3, ::3][inside], axis=0) / scale if inside.any() else velocity
    return Carried(log_odds, np.ascontiguousarray(flow[..., 2]), moved.astype(np.float32))
