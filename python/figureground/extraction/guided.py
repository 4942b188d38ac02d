"""Sampling-Expectation with contours, ownership, order and a figure map as evidence."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import Box
from figureground.extraction.evidence import RegionGraph, Values
from figureground.extraction.sources import Source
from figureground.extraction.weights import FITTED, Kind, Weights, set_name
from figureground.extraction.window import FREE

_MARGIN = 0.07  # of the box, on each side: the ground that is sampled, and shown to the detector
_FAINTEST = 0.15  # probability in the whole frame that still earns a closer look
_SLACK = 0.08  # of a figure found in the whole frame, on each side: its box
_LEAST_SPAN = 0.25  # of the box's area, that a figure map must span to be about the same object
_LEAST_AGREEMENT = 0.3  # of a figure scribble, that a figure map must cover to be so
_GROWTH, _MOST_GROWTHS = 0.25, 2  # of a box that was found too small
_ANCHOR = 20  # a hinted pixel counts as this many others
_SPECK = 6e-4  # of the window: a sure island or hole of this size is kept, a doubtful one is not
_SMOOTHING = 0.7  # working pixels: takes the corners off the regions' outlines
_MOST_ROUNDS, _STABLE_SHARE = 5, 0.003


@dataclass(frozen=True)
class Analysis:
    """The costly part, which later scribbles reuse: a box, given or found, and its regions."""

    box: Box | None
    graph: RegionGraph
    kind: Kind


@dataclass(frozen=True)
class Problem:
    """All that the loop needs, apart from the weights."""

    request: Request
    graph: RegionGraph
    codes: NDArray[np.uint8]
    evidence: dict[str, Values]
    remembered: NDArray[np.float32] | None

    @classmethod
    def of(cls, request: Request, analysis: Analysis) -> "Problem":
        request = replace(request, hints=replace(request.hints, box=analysis.box))
        graph = analysis.graph
        codes = graph.window.codes(request.hints)
        evidence = graph.evidence(request.hints, codes)
        return cls(request, graph, codes, evidence, request.remembered_colours(graph.window))

    def solve(self, weights: Weights) -> Assignment:
        graph = self.graph
        evidence = sum(weights.get(name, 0) * values for name, values in self.evidence.items())
        if self.remembered is not None:
            evidence += graph.means(self.remembered)
        barrier = weights["contour"] * graph.contour + weights["contrast"] * graph.contrast
        detail = np.zeros(graph.window.shape, np.float32)
        if graph.figure is not None:
            detail += weights.get("pixel_figure", 0) * graph.figure
        result = core.extract_guided(
            graph.window.pixels,
            self.codes,
            graph.regions,
            graph.links,
            affinity=weights["smoothness"] * self.codes.size * graph.length * np.exp(-barrier),
            evidence=evidence,
            detail=detail,
            region_colour=weights["region_colour"],
            pixel_colour=weights["pixel_colour"],
            jump=weights["jump"],
            anchor=_ANCHOR,
            seed=self.request.seed,
            most_rounds=_MOST_ROUNDS,
            stable_share=_STABLE_SHARE,
            threads=self.request.threads,
        )
        return Assignment.from_core(graph.window, result)


def assign(
    request: Request, source: Source, earlier: Analysis | None
) -> tuple[Assignment, Analysis]:
    """`earlier` is an analysis of the same picture, from the same source."""
    hints, shape = request.hints, request.picture.shape

    if hints.box is not None:
        if earlier is None or earlier.box != hints.box:
            earlier = analyse(request, source, hints.box)
        return _solve(request, earlier), earlier

    if earlier is None or earlier.box is None:
        whole = analyse(request, source, None)
        rough = _solve(request, whole)
        if (box := _box_around(rough, request)) is None:
            return rough, whole
        analysis = analyse(request, source, box, found=True)
    elif hints.figure is None or earlier.box.holds(hints.figure):
        analysis, box = earlier, earlier.box
    else:  # make room for whatever the scribbles outside the box lie on
        stray = replace(request, hints=replace(hints, figure=earlier.box.outside(hints.figure)))
        rough = _solve(stray, analyse(stray, source, None))
        box = earlier.box.joined(_box_around(rough, stray) or earlier.box)
        analysis = analyse(request, source, box)

    result = _solve(request, analysis)
    for _ in range(_MOST_GROWTHS):
        if (larger := _opened(box, result, shape)) == box:
            break
        box = larger
        analysis = replace(analyse(request, source, box), kind=analysis.kind)
        result = _solve(request, analysis)
    return result, analysis


def _solve(request: Request, analysis: Analysis) -> Assignment:
    problem = Problem.of(request, analysis)
    result = problem.solve(FITTED[set_name(analysis.kind, boxed=analysis.box is not None)])
    return replace(result, figure=_tidied(result.figure, problem.codes))


def analyse(request: Request, source: Source, box: Box | None, *, found: bool = False) -> Analysis:
    """`found` says that the box is our own guess, and so no sign of what the user means."""
    view = None if box is None else box.grown(_MARGIN, request.picture.shape)
    cues = source.cues(request.picture, view, request.threads)
    graph = RegionGraph.of(cues)
    if graph.figure is None:
        return Analysis(box, graph, "classic" if cues.classic else "contours")

    # The figure map counts only if its object is the one that the user means.
    window, figure = graph.window, graph.figure > 0
    agrees: bool | np.bool_ = True
    if box is not None:
        inside = figure[window.to_grid(box).slices]
        agrees = inside.any() and np.prod(Box.around(inside).shape) >= _LEAST_SPAN * inside.size
    if agrees and (box is None or found):
        if request.hints.figure is not None:
            agrees = figure[window.strongest(request.hints.figure)].mean() >= _LEAST_AGREEMENT
        elif (remembered := request.remembered_colours(window)) is not None:
            agrees = remembered[figure].sum() > 0
    return Analysis(box, graph, "figure" if agrees else "contours")


def _tidied(figure: NDArray[np.float32], codes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Without the specks that single pixels' colours leave where the regions are in doubt."""
    from scipy import ndimage

    # A piece's worth is the sum of its pixels' certainty. One that holds a hint always stays.
    worth = np.where(codes == FREE, np.abs(2 * figure - 1) / figure.size, 1).ravel()
    for side in (figure > 0.5, figure <= 0.5):
        pieces = ndimage.label(side)[0]
        specks = np.bincount(pieces.ravel(), worth) < _SPECK
        figure = np.where(specks.take(pieces) & side, 1 - figure, figure)
    smooth = core.gaussian_blur(figure, _SMOOTHING, 1)
    return np.where(codes == FREE, np.minimum(smooth, 1), figure)


def _box_around(rough: Assignment, request: Request) -> Box | None:
    """A box around the figure and its scribbles, or None if nothing stands out."""
    window, figure = rough.window, rough.figure > max(rough.figure.max() / 2, _FAINTEST)
    if request.hints.figure is not None:  # other objects are not the one that was asked for
        from scipy import ndimage

        pieces = ndimage.label(figure)[0]
        figure &= np.isin(pieces, pieces[window.strongest(request.hints.figure)])
    if not figure.any():
        return None
    return window.to_picture(Box.around(figure)).grown(_SLACK, request.picture.shape)


def _opened(box: Box, result: Assignment, shape: tuple[int, int]) -> Box:
    """The box, moved out on each side where it cuts through the figure."""
    inside = result.figure[result.window.to_grid(box).slices] > 0.5
    # The outermost pixels are dragged towards the ground beyond them, so look a little further in.
    depth = max(1, min(inside.shape) // 64)
    rims = inside.T[:depth], inside[:depth], inside.T[-depth:], inside[-depth:]
    sides = zip(box, box.grown(_GROWTH, shape), rims, strict=True)
    return Box(*(moved if rim.mean() > 0.02 else side for side, moved, rim in sides))
