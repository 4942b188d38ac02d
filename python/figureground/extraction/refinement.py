"""The default method: the object network's log-odds are the prior of the Sampling-Expectation loop.

The network says which object is meant. Colour and contours put its outline on the right pixels.
"""

from dataclasses import dataclass

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats, Mask
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.hints import Hints
from figureground.extraction.look import Look, framing, view
from figureground.extraction.selection import Selection, select
from figureground.extraction.tiling import LoopWeights, Tiling
from figureground.extraction.window import Window
from figureground.models import cue_network
from figureground.models.cues import Cues
from figureground.models.loading import cue_model
from figureground.models.objects import WHOLE

_SUREST = 8.0  # log-odds
_REGION_SHARE = 0.7  # of the prior, that is spread evenly over each small region
_LOOP = LoopWeights(1, contour=6, contrast=2, jump=0.5, region_colour=0.4, pixel_colour=0.3)
_MASK_MARGIN = 0.3
_HINT_REACH = 7  # working pixels


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a later hint builds on."""

    selection: Selection
    tiling: Tiling


def assign(request: Request, new: Hints, earlier: Analysis | None) -> tuple[Assignment, Analysis]:
    """`new` are the hints of the request that `earlier` has not seen."""
    selection = select(request, new, earlier.selection if earlier else None)
    window = selection.look.window
    stays = earlier is not None and earlier.tiling.window is window
    tiling = (
        earlier.tiling if earlier and stays else tiled(window, request.threads, request.hints.box)
    )
    return refine(request, tiling, selection.look.log_odds), Analysis(selection, tiling)


def tiled(window: Window, threads: int, box: Box | None = None) -> Tiling:
    edges = cue_network.contours(cue_model("learned").network, window.pixels, threads)  # type: ignore[attr-defined]
    return Tiling.of(window, Cues(edges, copy=False), box=box)


def refine(request: Request, tiling: Tiling, log_odds: Floats) -> Assignment:
    codes = tiling.window.codes(request.hints)
    prior = _obeying(log_odds.clip(-_SUREST, _SUREST), request.hints, tiling.window)
    evidence, detail = _REGION_SHARE * tiling.means(prior), (1 - _REGION_SHARE) * prior
    return tiling.assign(request, codes, evidence, detail, _LOOP)


def _obeying(prior: Floats, hints: Hints, window: Window) -> Floats:
    """Where the network has overruled a hint, the pixels around it are moved to the hint's side."""
    for sign, marks in ((1, hints.figure), (-1, hints.ground)):
        if marks.size and (overruled := window.marked(marks) & (sign * prior < 0)).any():
            near = core.gaussian_blur(overruled, _HINT_REACH, 1)
            pull = np.minimum(near * np.float32(2 * np.pi * _HINT_REACH**2), 1)
            prior = prior + pull * (sign * _SUREST - prior)
    return prior


def look_of_mask(request: Request, mask: Mask) -> Look:
    """A mask of the picture's size, as if the network had been sure of it."""
    box = framing(Box.around(mask), _MASK_MARGIN, mask.shape) if mask.any() else frame(mask.shape)
    window = view(request, box)
    share = core.gaussian_blur(window.nearest(mask), 0.7, 1)
    return Look(window, _SUREST * (2 * share - 1), _SUREST, np.eye(3, dtype=np.float32)[WHOLE])


def given(found: Look, tiling: Tiling, agreement: float = 1) -> Analysis:
    """Of an object that no later hint is to turn down."""
    return Analysis(Selection(found, agreement, is_given=True), tiling)
