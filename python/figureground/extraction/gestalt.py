"""A prior from cues alone, with no object network: surroundedness, ownership and the order."""

from dataclasses import dataclass, replace

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats, Shape
from figureground.extraction import evidence
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import Box
from figureground.extraction.sources import Source
from figureground.extraction.tiling import LoopWeights, Tiling, Values
from figureground.extraction.window import FREE

_MARGIN = 0.07  # of the box, on each side: the ground that is sampled, and shown to the detector
_FAINTEST = 0.15  # probability in the whole frame that still earns a closer look
_SLACK = 0.08  # of a figure found in the whole frame, on each side: its box
_GROWTH, _MOST_GROWTHS = 0.25, 2  # of a box that was found too small
_LEAST_AGREEMENT = 0.3  # of the hints, that a figure map must cover to be about the same object
_SUREST = 1e-3  # how near to 0 and 1 a figure map is believed
_SMOOTHING = 0.7  # working pixels: takes the corners off the regions' outlines

# Log-odds for each unit of evidence. Those of ownership and order are for fully trusted cues.
_SHARED = {"ownership": 7, "order": 2, "figure": 0.6, "ground_reach": 5, "figure_reach": 5.5}
_IN_A_BOX = _SHARED | {"bias": 0.4, "surroundedness": 0.3, "centre": 0.55, "margin": 1.9}
_IN_THE_FRAME = _SHARED | {"bias": -2.5, "surroundedness": 2, "nearer": 2}
_BOX_LOOP = LoopWeights(2, contour=6.5, contrast=2.3, jump=0.8, region_colour=1.2, pixel_colour=0.3)
_FRAME_LOOP = LoopWeights(
    0.7, contour=7, contrast=1.5, jump=1, region_colour=0.3, pixel_colour=0.25
)


@dataclass(frozen=True, eq=False)
class Analysis:
    """The costly part, which later scribbles reuse: a box, given or found, and its regions."""

    box: Box | None
    tiling: Tiling
    evidence: dict[str, Values]  # that does not depend on hints
    figure: Floats | None


def assign(
    request: Request, source: Source, earlier: Analysis | None
) -> tuple[Assignment, Analysis]:
    """`earlier` is an analysis of the same picture, from the same source."""
    hints, shape = request.hints, request.picture.shape
    if hints.box is not None:
        if earlier is None or earlier.box != hints.box:
            earlier = _analyse(request, source, hints.box)
        return _solve(request, earlier), earlier

    rough = _solve(request, whole := _analyse(request, source, None))
    if (box := _box_around(rough, request)) is None:
        return rough, whole
    for growths in range(_MOST_GROWTHS + 1):
        result = _solve(request, analysis := _analyse(request, source, box))
        box = _opened(box, result, shape) if growths < _MOST_GROWTHS else box
        if box == analysis.box:
            break
    return result, analysis


def _analyse(request: Request, source: Source, box: Box | None) -> Analysis:
    view = None if box is None else box.grown(_MARGIN, request.picture.shape)
    window, cues, trust, order, basins = source.cues(request, view)
    tiling = Tiling.of(window, cues, basins, box)
    owned = {name: trust * v for name, v in evidence.from_ownership(tiling, order).items()}
    return Analysis(box, tiling, owned, cues.figure)


def _solve(request: Request, analysis: Analysis) -> Assignment:
    hints, tiling = replace(request.hints, box=analysis.box), analysis.tiling
    codes = tiling.window.codes(hints)
    terms = analysis.evidence | evidence.from_hints(tiling, hints, codes)
    weights, loop = (_IN_THE_FRAME, _FRAME_LOOP) if hints.box is None else (_IN_A_BOX, _BOX_LOOP)
    prior = sum((weights.get(name, 0) * values for name, values in terms.items()), 0 * tiling.area)
    detail = np.zeros(codes.shape, np.float32)
    if (figure := analysis.figure) is not None and _is_about_the_hints(figure, request, tiling):
        detail += weights["figure"] * np.log((figure + _SUREST) / (1 + _SUREST - figure))
    result = tiling.assign(request, codes, prior, detail, loop)
    smooth = np.minimum(core.gaussian_blur(result.figure, _SMOOTHING, 1), 1)
    return replace(result, figure=np.where(codes == FREE, smooth, result.figure))


def _is_about_the_hints(figure: Floats, request: Request, tiling: Tiling) -> bool:
    """A figure map is of the main object, and the user may mean another."""
    hints, window = request.hints, tiling.window
    if (marked := window.marked(hints.figure)).any():
        return bool((figure[marked] > 0.5).mean() >= _LEAST_AGREEMENT)
    inside = figure[window.to_grid(hints.box or window.box).slices] > 0.5
    return hints.box is None or bool(
        inside.any() and Box.around(inside).area >= _LEAST_AGREEMENT * inside.size
    )


def _box_around(rough: Assignment, request: Request) -> Box | None:
    """A box around the figure and its scribbles, or None if nothing stands out."""
    window, figure = rough.window, rough.figure > max(float(rough.figure.max()) / 2, _FAINTEST)
    if request.hints.figure.size:  # other objects are not the one that was asked for
        pieces = core.connected_pieces(figure)
        figure &= np.isin(pieces, pieces[window.marked(request.hints.figure)])
    if not figure.any():
        return None
    return window.to_picture(Box.around(figure)).grown(_SLACK, request.picture.shape)


def _opened(box: Box, result: Assignment, shape: Shape) -> Box:
    """The box, moved out on each side where it cuts through the figure."""
    inside = result.figure[result.window.to_grid(box).slices] > 0.5
    # The outermost pixels are dragged towards the ground beyond them, so look a little further in.
    depth = max(1, min(inside.shape) // 64)
    rims = inside.T[:depth], inside[:depth], inside.T[-depth:], inside[-depth:]
    sides = zip(box, box.grown(_GROWTH, shape), rims, strict=True)
    return Box(*(moved if rim.mean() > 0.02 else side for side, moved, rim in sides))
