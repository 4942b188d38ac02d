"""What the Gestalt cues say about each small region of a window. Positive is figure."""

import math

import numpy as np

from figureground._base.types import Bytes, Floats, Labels
from figureground.extraction.hints import Hints
from figureground.extraction.tiling import Tiling, Values
from figureground.extraction.window import FIGURE, GROUND
from figureground.graphs.embedding import angular_embedding

_FAINT = 0.05  # a contour this weak is no obstacle
_REACH = 0.35  # the geodesic distance at which a scribble's say has fallen to 1/e


def from_ownership(tiling: Tiling, order: Floats | None) -> dict[str, Values]:
    """`order` is by default that of the tiling's own Angular Embedding."""
    area = tiling.area
    # A boundary pushes its owner towards figure, and the region behind it towards ground.
    push = tiling.length * tiling.contour * tiling.ownership
    pushes = np.bincount(tiling.links.ravel(), np.c_[push, -push].ravel(), len(area))
    if order is None:
        angles = angular_embedding(tiling.graph, n_vectors=1, tol=0.02, threads=1).order
    else:
        angles = tiling.means(order)
    ahead = angles - np.median(angles[_rim(tiling.regions)])
    spread = math.sqrt(np.average(ahead**2, weights=area)) + 1e-3
    return {"ownership": pushes * area.sum() / area / 100, "order": np.tanh(ahead / spread)}


def from_hints(tiling: Tiling, hints: Hints, codes: Bytes) -> dict[str, Values]:
    """Surroundedness, the place in the box, and the geodesic distances to the scribbles."""
    from scipy.sparse import csgraph, csr_array

    centres = np.array([tiling.means(index) for index in np.indices(codes.shape, "f4")]) + 0.5
    spans = np.diff(centres[:, tiling.links], axis=2)[..., 0]
    cost = np.maximum(tiling.contour - _FAINT, 0) + 0.5 * tiling.contrast
    cost += np.linalg.norm(spans, axis=0) / math.sqrt(codes.size) + 1e-6
    paths = csr_array((cost, tuple(tiling.links.T)), shape=(len(tiling.area),) * 2)

    def distance(sources: Labels) -> Values:
        return csgraph.dijkstra(paths, False, np.unique(sources), min_only=True)

    from_outside = distance(_rim(tiling.regions))
    evidence = {"bias": np.ones_like(tiling.area), "surroundedness": np.tanh(from_outside)}
    if hints.box is not None:
        box = tiling.window.to_grid(hints.box)
        radii = np.divide(box.shape, 2)[:, None]
        offsets = (centres - np.array([[box.top], [box.left]])) / radii - 1
        evidence["centre"] = -(offsets**2).sum(axis=0)
        evidence["margin"] = -(np.minimum(np.abs(offsets).max(axis=0), 1) ** 8)

    from_ground = from_outside + _REACH
    if (marked := tiling.window.marked(hints.ground) & (codes == GROUND)).any():
        from_scribble = distance(tiling.regions[marked])
        evidence["ground_reach"] = -np.exp(-from_scribble / _REACH)
        from_ground = np.minimum(from_ground, from_scribble)
    if (marked := codes == FIGURE).any():
        from_figure = distance(tiling.regions[marked])
        evidence["figure_reach"] = np.exp(-from_figure / _REACH)
        evidence["nearer"] = (from_ground - from_figure) / (from_ground + from_figure + 1e-3)
    return evidence


def _rim(regions: Labels) -> Labels:
    """The regions along the top and the sides. A figure often runs out of the bottom."""
    return np.concatenate([regions[0], regions[:, 0], regions[:, -1]])
