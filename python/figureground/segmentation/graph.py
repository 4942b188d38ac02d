"""From cues to the C and Θ of Maire 2010: on pixels, in raster order, or on regions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats, Labels
from figureground.graphs import matrices
from figureground.graphs.embedding import Embedding
from figureground.graphs.graph import Graph
from figureground.models.cues import Cues, check_shape, unit_map
from figureground.models.settings import Settings
from figureground.segmentation.hierarchy import Hierarchy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_ENTRIES = 1_000_000_000  # about 12 GB


def check_entries(shape: tuple[int, int], radius: int) -> None:
    entries = shape[0] * shape[1] * round(np.pi * (radius + 0.5) ** 2)
    if entries > MAX_ENTRIES:
        raise ValueError(
            f"{shape[0]} x {shape[1]} pixels at radius {radius} make a graph of {entries:,} "
            f"entries, expected at most {MAX_ENTRIES:,}"
        )


@timing.stage("graph")
def pixel_graph(
    cues: Cues, settings: Settings, *, mask: ArrayLike | None = None, threads: int | None = None
) -> Graph:
    """Maire's eq. 14 in one pass: what `intervening_contour` and `add_ordering` give together."""
    s = checks.instance("settings", settings, Settings)
    checks.instance("cues", cues, Cues)
    check_entries(cues.shape, s.radius)
    rows = core.pixel_graph(
        cues.edges,
        cues.ownership,
        cues.known_order,
        None if mask is None else checks.mask("mask", mask, cues.shape),
        s.rho,
        s.radius,
        s.alpha,
        s.phi,
        s.tau,
        s.distances,
        thread_count(threads),
    )
    return Graph(*rows)


class Borders(NamedTuple):
    """Columns with a row for each linked pair of regions; see `RegionLink` in the core."""

    first: Labels
    second: Labels
    length: Floats
    contour: Floats
    ownership: Floats


def region_borders(
    cues: Cues, regions: Labels, count: int, settings: Settings, threads: int
) -> tuple[Graph, Borders]:
    s = settings
    maps = cues.edges, cues.ownership, cues.known_order
    graph, borders = core.region_graph(
        regions, count, *maps, s.rho, s.alpha * s.region_gain, s.phi, s.tau, s.distances, threads
    )
    return Graph(*graph), Borders(*borders)


@timing.stage("graph")
def region_graph(
    cues: Cues, hierarchy: Hierarchy, settings: Settings, *, threads: int | None = None
) -> Graph:
    """The entries of `pixel_graph` summed between the leaves. Node i is leaf i + 1.

    α is multiplied by `region_gain`, and `radius` is not read: the affinity of two pixels that
    share a side counts three times, for itself and for the two diagonals that cross with it.
    """
    checks.instance("settings", settings, Settings)
    check_shape(
        checks.instance("cues", cues, Cues),
        checks.instance("hierarchy", hierarchy, Hierarchy).shape,
    )
    return region_borders(
        cues, hierarchy.leaves, hierarchy.n_leaves, settings, thread_count(threads)
    )[0]


@timing.stage("embedding")
def region_order(embedding: Embedding, hierarchy: Hierarchy) -> Floats:
    """(H, W): each leaf's order, with a mean of zero over the pixels of each connected part."""
    leaves, count = checks.instance("hierarchy", hierarchy, Hierarchy).leaves, hierarchy.n_leaves
    if len(order := checks.instance("embedding", embedding, Embedding).order) != count:
        raise ValueError(
            f"embedding has {len(order)} nodes, expected one for each of {count} leaves"
        )
    parts = hierarchy.region_of_leaf(threshold=None, n_regions=1)[1:] - 1
    area = hierarchy.leaf_areas()[1:]
    means = np.bincount(parts, area * order) / np.bincount(parts, area)
    # The table is of floats, whose bits `relabel` moves as they are.
    table = np.r_[0, order - means[parts]].astype(np.float32).view(np.int32)
    return core.relabel(leaves, table, 1).view(np.float32)


def intervening_contour(
    edges: ArrayLike,
    *,
    radius: int = Settings.radius,
    rho: float = Settings.rho,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> csr_array:
    """The affinities of Maire's eq. 1: exp(−strongest contour between two pixels / `rho`).

    Pixels within `radius` + ½ of each other are joined. Those outside `mask` get empty rows.

    >>> intervening_contour(np.zeros((4, 5))).shape
    (20, 20)
    """
    from scipy.sparse import csr_array

    kept = None if mask is None else checks.mask("mask", mask, np.shape(edges)[:2])
    cues = Cues(unit_map("edges", edges, kept), copy=False)
    graph = pixel_graph(cues, Settings(radius=radius, rho=rho), mask=kept, threads=threads)
    rows = (graph.weights.real.astype(np.float64), graph.neighbours, graph.starts.astype(np.int32))
    return csr_array(rows, shape=(cues.edges.size,) * 2)


def add_ordering(
    confidence: Any,
    cues: Cues,
    *,
    alpha: float = Settings.alpha,
    phi: float = Settings.phi,
    tau: float = Settings.tau,
    distances: tuple[float, ...] = Settings.distances,
    threads: int | None = None,
) -> tuple[csr_array, csr_array]:
    """Add the links of Maire's eq. 12 to 14 to pixel affinities, and return C and Θ.

    Pixels that have no affinity, being masked, get no link. See `Settings` for the options.
    """
    from scipy.sparse import csr_array

    s = Settings(alpha=alpha, phi=phi, tau=tau, distances=distances)
    checks.instance("cues", cues, Cues)
    matrix = matrices.confidence(confidence)
    if matrix.shape[0] != cues.edges.size:
        raise ValueError(
            f"confidence has shape {matrix.shape}, expected a row for each of the cues' "
            f"{cues.edges.size} pixels"
        )
    if cues.ownership is not None:
        kept = (np.diff(matrix.indptr) > 0).reshape(cues.shape)
        weights, rows, columns = core.ordering_links(
            cues.edges,
            cues.ownership,
            cues.known_order,
            kept,
            s.alpha,
            s.phi,
            s.tau,
            s.distances,
            thread_count(threads),
        )
        matrix = matrix + csr_array((weights, (rows, columns)), shape=matrix.shape)
    ordering = csr_array(
        (np.angle(matrix.data), matrix.indices, matrix.indptr), matrix.shape, copy=True
    )
    ordering.eliminate_zeros()
    return abs(matrix), ordering
