"""A window as a graph of small regions, and what each kind of cue says about each of them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground.extraction.hints import Hints
from figureground.extraction.sources import WindowCues
from figureground.extraction.window import FIGURE, GROUND, Window
from figureground.graphs.embedding import angular_embedding
from figureground.graphs.graph import Graph
from figureground.models.settings import Settings

Values = NDArray[np.floating]

_TILES_ACROSS = 16
_ORDERING = Settings(rho=0.1, alpha=0.1, n_vectors=1)  # z₀ alone
_FAINT = 0.05  # a contour this weak is no obstacle
_REACH = 0.35  # the path length at which a scribble's say has fallen to 1/e


@dataclass(frozen=True)
class RegionGraph:
    """Lengths are in units of the window's side, so that they do not depend on its grid."""

    window: Window
    regions: NDArray[np.int32]  # on the working grid
    area: Values  # of each region, in pixels
    centres: Values  # (2, regions), on the working grid
    links: NDArray[np.int32]  # (links, 2)
    length: Values  # of each link's boundary
    contour: Values  # its mean strength
    contrast: Values  # between the mean colours at its ends; black to white is √3
    figure: NDArray[np.float32] | None  # the detector's log-odds, on the working grid
    cues: dict[str, Values]  # the evidence that does not depend on hints

    @classmethod
    def of(cls, cues: WindowCues) -> "RegionGraph":
        window = cues.window
        side = math.sqrt(cues.contours.size)
        ownership = np.zeros((*window.shape, 2), "f4") if cues.ownership is None else cues.ownership
        regions, links, sides, contour, owned = core.build_region_graph(
            cues.basins, cues.contours, ownership, math.ceil(side / _TILES_ACROSS)
        )
        count = int(regions.max()) + 1
        sums = core.region_byte_sums(regions, count - 1, window.pixels, 1)
        area, colours = sums[:, 0].copy(), sums[:, 1:] / sums[:, :1] / 255
        contrast = np.linalg.norm(colours[links[:, 0]] - colours[links[:, 1]], axis=1)
        centres = np.array(
            [_means(regions, area, index) for index in np.indices(window.shape, "f4")]
        )
        length = sides / side

        # A boundary pushes its owner towards figure, and the region behind it towards ground.
        push = length * contour * owned
        pushes = np.bincount(links.ravel(), np.c_[push, -push].ravel(), count)
        evidence: dict[str, NDArray[np.floating]] = {"ownership": pushes / (area / side**2) / 100}
        if cues.order is None:
            order = _order(count, links, length, contour, owned)
        else:
            order = _means(regions, area, cues.order)
        ahead = order - np.median(order[_rim(regions)])
        evidence["order"] = np.tanh(ahead / (math.sqrt(np.average(ahead**2, weights=area)) + 1e-3))
        if cues.figure is not None:
            evidence["figure"] = _means(regions, area, cues.figure)
        return cls(
            window, regions, area, centres + 0.5, links, length, contour, contrast, cues.figure,
            evidence,
        )  # fmt: skip

    def means(self, values: NDArray[Any]) -> Values:
        return _means(self.regions, self.area, values)

    def evidence(self, hints: Hints, codes: NDArray[np.uint8]) -> dict[str, Values]:
        """Each kind of evidence that there is, by the name of its weight. Positive is figure."""
        from scipy.sparse import csgraph, csr_array

        spans = np.diff(self.centres[:, self.links], axis=2)[..., 0]
        cost = np.maximum(self.contour - _FAINT, 0) + 0.5 * self.contrast
        cost += np.linalg.norm(spans, axis=0) / math.sqrt(codes.size) + 1e-6
        paths = csr_array((cost, tuple(self.links.T)), shape=(len(self.area),) * 2)

        def distance(sources: NDArray[np.int32]) -> Values:
            return csgraph.dijkstra(paths, False, np.unique(sources), min_only=True)

        from_outside = distance(_rim(self.regions))
        evidence = {
            "bias": np.ones_like(self.area),
            "enclosure": np.tanh(from_outside),
            **self.cues,
        }
        if hints.box is not None:
            box = self.window.to_grid(hints.box)
            radii = np.divide(box.shape, 2)[:, None]
            offsets = (self.centres - np.array([[box.top], [box.left]])) / radii - 1
            evidence["centre"] = -(offsets**2).sum(axis=0)
            evidence["margin"] = -(np.minimum(np.abs(offsets).max(axis=0), 1) ** 8)

        from_ground = from_outside + _REACH
        if hints.ground is not None:
            marked = self.window.strongest(hints.ground) & (codes == GROUND)
            if marked.any():
                from_scribble = distance(self.regions[marked])
                evidence["ground_reach"] = -np.exp(-from_scribble / _REACH)
                from_ground = np.minimum(from_ground, from_scribble)
        if (marked := codes == FIGURE).any():
            from_figure = distance(self.regions[marked])
            evidence["figure_reach"] = np.exp(-from_figure / _REACH)
            evidence["nearer"] = (from_ground - from_figure) / (from_ground + from_figure + 1e-3)
        return evidence


def _means(regions: NDArray[np.int32], area: Values, values: NDArray[Any]) -> Values:
    return core.region_sums(regions, len(area) - 1, values, 1)[:, 1] / area


def _rim(regions: NDArray[np.int32]) -> NDArray[np.int32]:
    """The regions along the top and the sides. A figure often runs out of the bottom."""
    return np.concatenate([regions[0], regions[:, 0], regions[:, -1]])


def _order(
    count: int, links: NDArray[np.int32], length: Values, contour: Values, owned: Values
) -> Values:
    """∠z₀ of the Angular Embedding whose nodes are the regions."""
    from scipy.sparse import csr_array

    if not owned.any():
        return np.zeros(count)
    # Maire's eq. 12 to 14, with one link for each pair of regions.
    turn = np.exp(1j * _ORDERING.phi * np.sign(owned))
    ordering = _ORDERING.alpha * contour * np.abs(owned) * turn
    weights = length * (np.exp(-contour / _ORDERING.rho) + ordering)
    upper = csr_array((weights, tuple(links.T)), shape=(count, count))
    matrix = upper + upper.T.conj()
    graph = Graph(matrix.data, matrix.indices, matrix.indptr)
    return angular_embedding(
        graph, n_vectors=1, tol=_ORDERING.tol, per_component=True, threads=1
    ).order
