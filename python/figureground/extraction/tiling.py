"""A window as a graph of small regions, and the Sampling-Expectation loop that runs on it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Labels
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import Box
from figureground.extraction.window import Window
from figureground.graphs.graph import Graph
from figureground.models.cues import Cues
from figureground.models.settings import Settings
from figureground.segmentation.graph import region_borders

Values = NDArray[np.floating]

_TILES_ACROSS = 16
_ORDERING = Settings(rho=0.1, alpha=0.03, tau=0.05, distances=(2,))
_ANCHOR = 20  # a hinted pixel counts as this many others
_MOST_ROUNDS, _STABLE_SHARE = 5, 0.003


class LoopWeights(NamedTuple):
    """See `Guidance` in guided.hpp."""

    smoothness: float  # of a link, for each unit of its length
    contour: float  # a link's smoothness falls by e for each 1 / this of contour strength
    contrast: float  # and likewise of the difference in mean colour
    jump: float
    region_colour: float
    pixel_colour: float


@dataclass(frozen=True, eq=False)
class Tiling:
    """Lengths are in units of the window's side, so that they do not depend on its grid."""

    window: Window
    regions: Labels  # on the working grid, from 0
    area: Values  # of each region, in pixels
    links: Labels  # (links, 2): regions that touch
    length: Values  # of each link's border
    contour: Values  # its mean strength
    ownership: Values  # its mean ownership: positive if the first region owns it
    contrast: Values  # between the mean colours at its ends; black to white is √3
    graph: Graph

    @classmethod
    def of(
        cls, window: Window, cues: Cues, basins: Labels | None = None, box: Box | None = None
    ) -> Tiling:
        """`basins` are by default the watershed of the contours. No region crosses `box`."""
        side = math.sqrt(cues.edges.size)
        labels = core.tiled_basins(basins, cues.edges, math.ceil(side / _TILES_ACROSS))
        if box is not None:
            labels[window.to_grid(box).slices] += labels.max()
            labels = np.cumsum(np.bincount(labels.ravel()) > 0, dtype=np.int32)[labels]
        count = int(labels.max())
        graph, borders = region_borders(cues, labels, count, _ORDERING, 1)
        first, second, length, contour, ownership = (c[borders.length > 0] for c in borders)
        sums = core.region_byte_sums(labels, count, window.pixels, 1)[1:]
        colours = sums[:, 1:] / sums[:, :1] / 255
        links = np.column_stack([first, second]).astype(np.int32) - 1
        contrast = np.linalg.norm(colours[links[:, 0]] - colours[links[:, 1]], axis=1)
        along = length / side, contour / length, ownership / length
        return cls(window, labels - 1, sums[:, 0].copy(), links, *along, contrast, graph)

    def means(self, values: NDArray[Any]) -> Values:
        return core.region_sums(self.regions, len(self.area) - 1, values, 1)[:, 1] / self.area

    def assign(
        self, request: Request, codes: Bytes, evidence: Values, detail: Floats, weights: LoopWeights
    ) -> Assignment:
        """The prior's log-odds are each region's `evidence` plus each pixel's `detail`."""
        if (remembered := request.remembered_colours(self.window)) is not None:
            evidence = evidence + self.means(remembered)
        barrier = weights.contour * self.contour + weights.contrast * self.contrast
        result = core.extract_guided(
            self.window.pixels,
            codes,
            self.regions,
            self.links,
            affinity=weights.smoothness * codes.size * self.length * np.exp(-barrier),
            evidence=evidence,
            detail=detail,
            region_colour=weights.region_colour,
            pixel_colour=weights.pixel_colour,
            jump=weights.jump,
            anchor=_ANCHOR,
            seed=request.seed,
            most_rounds=_MOST_ROUNDS,
            stable_share=_STABLE_SHARE,
            threads=request.threads,
        )
        return Assignment.from_core(self.window, result)
