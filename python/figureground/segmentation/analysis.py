"""From cues to an order and a hierarchy. `segment` and training both compose the stages here."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from figureground._base.types import Floats
from figureground.graphs.embedding import Embedding, Solver, angular_embedding
from figureground.graphs.graph import Graph
from figureground.io.picture import Picture
from figureground.models.cues import Cues
from figureground.models.settings import Settings
from figureground.segmentation.contours import global_contours, local_contours, spectral_contours
from figureground.segmentation.graph import pixel_graph, region_graph, region_order
from figureground.segmentation.hierarchy import Hierarchy, owt_ucm
from figureground.segmentation.levels import calibrate, regroup

#: The settings that `globalise` does not read.
LATER_SETTINGS = (
    *("spectral_share", "spectral_half", "small_area", "merging"),
    *("midpoint", "steepness", "threshold", "ownership_trust"),
)


class Analysis(NamedTuple):
    embedding: Embedding
    order: Floats
    hierarchy: Hierarchy
    leaf_graph: Graph | None = None


def analyse(
    picture: Picture, cues: Cues, settings: Settings, solver: Solver, threads: int
) -> Analysis:
    on_graph = _on_regions if settings.graph == "regions" else _on_pixels
    return on_graph(picture, cues, settings, solver, threads)


def _on_pixels(
    picture: Picture, cues: Cues, settings: Settings, solver: Solver, threads: int
) -> Analysis:
    """Maire 2010, figure 1."""
    embedding, spectral = globalise(picture, cues, settings, solver, threads)
    contours = global_contours(cues, spectral, settings, overwrite=True, threads=threads)
    hierarchy = partition(picture, cues, contours, settings, threads)
    return Analysis(embedding, embedding.order.reshape(cues.shape).astype(np.float32), hierarchy)


def _on_regions(
    picture: Picture, cues: Cues, settings: Settings, solver: Solver, threads: int
) -> Analysis:
    """The hierarchy comes first, and the embedding has only its leaves to order."""
    hierarchy = partition(picture, cues, local_contours(cues, threads=threads), settings, threads)
    graph = region_graph(cues, hierarchy, settings, threads=threads)
    embedding = _embed(graph, replace(settings, n_vectors=1), solver, threads)
    return Analysis(embedding, region_order(embedding, hierarchy), hierarchy, graph)


def globalise(
    picture: Picture, cues: Cues, settings: Settings, solver: Solver, threads: int
) -> tuple[Embedding, Floats]:
    """Maire 2010, §2.2 to 2.4: the embedding of the pixels, and its contours, sPb."""
    mask = picture.mask
    embedding = _embed(
        pixel_graph(cues, settings, mask=mask, threads=threads), settings, solver, threads
    )
    return embedding, spectral_contours(
        embedding, cues.shape, orientations=cues.orientations, mask=mask, threads=threads
    )


def partition(
    picture: Picture, cues: Cues, contours: Floats, settings: Settings, threads: int
) -> Hierarchy:
    """The OWT-UCM of Arbeláez et al. 2011, with calibrated levels."""
    found = owt_ucm(
        contours,
        mask=picture.mask,
        small_area=settings.small_area,
        orientation_axis=2,
        threads=threads,
    )
    if settings.merging:
        found = regroup(found, picture, cues, contours, threads=threads)
    return calibrate(found, settings)


def _embed(graph: Graph, settings: Settings, solver: Solver, threads: int) -> Embedding:
    return angular_embedding(
        graph,
        n_vectors=settings.n_vectors,
        tol=settings.tol,
        solver=solver,
        per_component=True,
        threads=threads,
    )


def at_pixels(found: Analysis, settings: Settings, solver: Solver, threads: int) -> Embedding:
    """The embedding with a row for each pixel: on the region graph, that of the pixel's leaf."""
    if found.leaf_graph is None:
        return found.embedding
    # The order needed only z₀.
    embedding = _embed(found.leaf_graph, settings, solver, threads)
    leaves = found.hierarchy.leaves.ravel()

    def spread(values: np.ndarray) -> np.ndarray:
        return np.insert(values, 0, 0, axis=0)[leaves]

    components = None if embedding.components is None else spread(embedding.components)
    return replace(
        embedding,
        vectors=spread(embedding.vectors),
        order=found.order.ravel(),
        components=components,
    )
