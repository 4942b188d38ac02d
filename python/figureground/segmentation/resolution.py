"""To the scale at which the cues find objects, and back to the photo's own."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Shape
from figureground.io.borders import content_box
from figureground.io.images import ImageLike, read_image
from figureground.io.picture import Picture
from figureground.models.settings import Settings
from figureground.segmentation.hierarchy import Hierarchy
from figureground.segmentation.scene import Scene

WORKING_PIXELS = 481 * 321  # the size of the photos that the models were fitted to
_NEAR_ENOUGH = 0.95  # a picture is not shrunk by less than this


def working_shape(photo: Picture) -> Shape:
    """Bars or a frame around the photo do not count towards its area."""
    shape = photo.shape
    left, top, right, bottom = content_box(photo) or (0, 0, shape[1], shape[0])
    scale = (WORKING_PIXELS / ((right - left) * (bottom - top))) ** 0.5
    if scale > _NEAR_ENOUGH:
        return shape
    rows, columns = (min(max(round(side * scale), 1), WORKING_PIXELS) for side in shape)
    return rows, columns


@timing.stage("image")
def working_copy(image: ImageLike) -> Picture:
    """The picture shrunk to about the area of 481×321, unless it is near that or smaller."""
    photo = read_image(image)
    return photo.resized(working_shape(photo))


@timing.stage("scene")
def enlarge(
    hierarchy: Hierarchy,
    order: ArrayLike,
    working: ImageLike,
    image: ImageLike,
    settings: Settings,
    *,
    threads: int | None = None,
) -> Scene:
    """The scene of `image`, from the hierarchy and the order of its working copy.

    Boundaries move by up to a working pixel, to where the full image's colours change.
    """
    checks.instance("hierarchy", hierarchy, Hierarchy)
    checks.instance("settings", settings, Settings)
    small, photo, threads = read_image(working), read_image(image), thread_count(threads)
    if hierarchy.shape != small.shape:
        raise ValueError(f"hierarchy has shape {hierarchy.shape}, expected {small.shape}")
    angles = checks.real_array("order", order).astype(np.float32, copy=False)
    if angles.shape not in (small.shape, (hierarchy.leaves.size,)):
        raise ValueError(f"order has shape {angles.shape}, expected {small.shape}, or that flat")
    if not np.isfinite(angles).all():
        raise ValueError("order holds NaN or infinity, expected finite angles")
    angles = angles.reshape(small.shape)
    rgb = photo.rgb8()
    if small.shape != photo.shape:
        found = (small.rgb8(), hierarchy.leaves, angles, hierarchy.tree)
        arrays, angles = core.enlarge(*found, rgb, photo.mask, threads)
        hierarchy = Hierarchy(*arrays)
    boundaries = core.corner_levels(hierarchy.leaves, hierarchy.tree, threads)
    carried: dict[str, Any] = {"profile": photo.profile, "alpha": photo.alpha, "dpi": photo.dpi}
    return Scene(rgb, hierarchy, boundaries, angles, settings, **carried)
