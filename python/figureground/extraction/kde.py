"""Zhao and Davis's method: a Gaussian start, and colour as the only evidence."""

from collections.abc import Sequence

import numpy as np

from figureground._base.native import core
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import frame
from figureground.extraction.window import FIGURE, Window, bounded_shape

SCALES = (0.5, 0.6, 0.7, 0.8)  # the start's standard deviation, in half-sides of the box
_SIDE = 128  # about the size of the paper's pictures; a finer grid is no more accurate
_MARGIN = 0.2  # of the box, on each side: the ground that is sampled
_UNBOXED_SIZE = 0.7  # of the frame: the box that is assumed when there is none
_MOST_ROUNDS, _STABLE_SHARE = 20, 0.02


def assign(
    request: Request, *, scales: Sequence[float] = SCALES, shift: tuple[float, float] = (0, 0)
) -> Assignment:
    """`shift` moves the start by (rows, columns) of the picture, for the paper's experiments."""
    picture, hints = request.picture, request.hints
    box = frame(picture.shape) if hints.box is None else hints.box.grown(_MARGIN, picture.shape)
    window = Window.of(request.pyramid, box, bounded_shape(box.shape, _SIDE), request.threads)
    codes = window.codes(hints)

    start = window.to_grid(hints.box or box)
    radii = np.divide(start.shape, 2)
    centre = radii + start[1::-1]
    if hints.box is None:
        radii *= _UNBOXED_SIZE
        if hints.figure.size:
            centre = np.argwhere(codes == FIGURE).mean(axis=0) + 0.5
    centre += np.multiply(shift, window.shape) / box.shape

    result, scale = core.extract_kde(
        window.pixels,
        codes,
        ellipse=(*centre, *radii),
        scales=scales,
        evidence=request.remembered_colours(window),
        seed=request.seed,
        most_rounds=_MOST_ROUNDS,
        stable_share=_STABLE_SHARE,
        threads=request.threads,
    )
    return Assignment.from_core(window, result, round(scale, 6))
