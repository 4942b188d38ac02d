"""Changes to the levels at which the regions of a hierarchy merge."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats
from figureground.io.images import ImageLike, read_image
from figureground.io.picture import Picture
from figureground.models.cues import Cues
from figureground.models.settings import Settings
from figureground.segmentation.hierarchy import Hierarchy


def appearance(picture: Picture, cues: Cues, contours: ArrayLike, threads: int) -> list[Floats]:
    """The maps from which the merge classifier takes its features."""
    local = cues.edges if cues.oriented is None else cues.oriented
    return [
        *core.to_lab(picture.shown().rgb(), threads),
        cues.edges,
        local,
        np.asarray(contours, "f4"),
    ]


@timing.stage("hierarchy")
def regroup(
    hierarchy: Hierarchy,
    image: ImageLike,
    cues: Cues,
    contours: ArrayLike,
    *,
    threads: int | None = None,
) -> Hierarchy:
    """Redo the last merges with the classifier of `cues.merge_weights`, if there is one.

    It sees the regions' colour, texture and size. `contours` are those that gave `hierarchy`.
    """
    checks.instance("hierarchy", hierarchy, Hierarchy)
    weights = checks.instance("cues", cues, Cues).merge_weights
    if weights is None:
        return hierarchy
    leaves, threads = hierarchy.leaves, thread_count(threads)
    maps = appearance(read_image(image), cues, contours, threads)
    return Hierarchy(leaves, *core.regroup(leaves, hierarchy.tree, maps, weights, threads))


@timing.stage("hierarchy")
def calibrate(hierarchy: Hierarchy, settings: Settings) -> Hierarchy:
    """Platt scaling: each level becomes the share of people who would draw that boundary."""
    checks.instance("settings", settings, Settings)
    strengths = checks.instance("hierarchy", hierarchy, Hierarchy).levels.astype(np.float64)
    drawn = (strengths * (1 - settings.midpoint)) ** settings.steepness
    omitted = ((1 - strengths) * settings.midpoint) ** settings.steepness
    levels = drawn / np.maximum(drawn + omitted, np.finfo(np.float64).tiny)
    rising = np.maximum.accumulate(levels.astype(np.float32))
    return Hierarchy(hierarchy.leaves, hierarchy.merges, rising)
