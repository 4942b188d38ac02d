"""From cues to an order and a hierarchy. `segment` and training both compose the stages here."""

from typing import NamedTuple

import numpy as np

from figureground._base.types import Floats
from figureground.graphs.embedding import Embedding, Solver, angular_embedding
from figureground.io.images import Picture
from figureground.models.cues import Cues
from figureground.models.settings import Settings
from figureground.segmentation.contours import global_contours, spectral_contours
from figureground.segmentation.graph import pixel_graph
from figureground.segmentation.hierarchy import Hierarchy, owt_ucm
from figureground.segmentation.levels import calibrate, regroup

#: The settings that `globalise` does not read.
LATER_SETTINGS = (
    *("spectral_share", "spectral_half", "small_area", "merging"),
    *("midpoint", "steepness", "threshold"),
)


class Globalised(NamedTuple):
    embedding: Embedding
    order: Floats
    spectral: Floats


def analyse(
    picture: Picture, cues: Cues, settings: Settings, solver: Solver, threads: int
) -> tuple[Embedding, Floats, Hierarchy]:
    embedding, order, spectral = globalise(picture, cues, settings, solver, threads)
    contours = global_contours(cues, spectral, settings, overwrite=True, threads=threads)
    return embedding, order, partition(picture, cues, contours, settings, threads)


def globalise(
    picture: Picture, cues: Cues, settings: Settings, solver: Solver, threads: int
) -> Globalised:
    """Maire 2010, §2.2 to 2.4: local cues become an order and contours that agree everywhere."""
    embedding = angular_embedding(
        pixel_graph(cues, settings, mask=picture.mask, threads=threads),
        n_vectors=settings.n_vectors,
        tol=settings.tol,
        solver=solver,
        per_component=True,
        threads=threads,
    )
    order = embedding.order.reshape(cues.shape).astype(np.float32, copy=False)
    spectral = spectral_contours(
        embedding, cues.shape, orientations=cues.orientations, mask=picture.mask, threads=threads
    )
    return Globalised(embedding, order, spectral)


def partition(
    picture: Picture, cues: Cues, contours: Floats, settings: Settings, threads: int
) -> Hierarchy:
    """The OWT-UCM of Arbeláez et al. 2011, with calibrated levels."""
    found = owt_ucm(contours, mask=picture.mask, small_area=settings.small_area, threads=threads)
    if settings.merging:
        found = regroup(found, picture, cues, contours, threads=threads)
    return calibrate(found, settings)
