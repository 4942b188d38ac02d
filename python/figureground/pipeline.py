"""Maire's figure 1: image → cues → graph → embedding → contours → hierarchy → scene."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from figureground import checks, graph, images, models
from figureground import settings as settings_module
from figureground._native import core
from figureground.cues import ORIENTATIONS, Cues, Floats, check_shape, orient
from figureground.embedding import SOLVERS, Solver, check_vector_entries, embed
from figureground.hierarchy import Hierarchy
from figureground.images import ImageLike, Picture
from figureground.scene import Scene
from figureground.settings import Settings
from figureground.spectral import spectral_contours
from figureground.threads import thread_count

WORKING_PIXELS = 481 * 321  # the size of the photos that the models were fitted to


def segment(
    image: ImageLike | Picture | None,
    *,
    cues: str | models.Model | Cues = "learned",
    solver: Solver = "multilevel",
    settings: Settings | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    resolution: Literal["auto", "native"] = "auto",
    keep_stages: bool = False,
    threads: int | None = None,
) -> Scene:
    """Split a photo into nested regions, and order them from back to front.

    Args:
        image: A path, a Pillow image or an array. With your own `Cues` it may be None.
        cues: "learned", "classic", a model from `load_model`, or your own maps.
        solver: "multilevel", or the exact and far slower "spectra".
        settings: In place of the model's fitted ones.
        mask: (H, W), zero at the pixels to leave out.
        value_range: The values of black and white, if the array's own range is not right.
        resolution: "auto" works on a copy of about 481×321 and refines the boundaries against
            the full image. "native" works on every pixel, as is always done for your own maps.
        keep_stages: Keep the cues and the embedding on the scene.
        threads: By default the available cores, up to 16. The result does not depend on it.

    >>> from skimage import data
    >>> regions = segment(data.astronaut()).regions(n_regions=12)
    >>> regions.at(300, 200) > regions.at(100, 330)  # the astronaut is in front of the wall
    True
    """
    checks.choice("solver", solver, SOLVERS)
    checks.choice("resolution", resolution, ("auto", "native"))
    threads = thread_count(threads)
    source = cues if isinstance(cues, Cues) else models.resolve(cues)
    if settings is None:
        settings = Settings() if isinstance(source, Cues) else source.settings
    settings = settings_module.checked(settings)
    timings: dict[str, float] = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        timings[name] = time.perf_counter() - start

    with stage("image"):
        if image is None and isinstance(source, Cues):
            image = source.edges
        full = images.load(image, mask=mask, value_range=value_range)  # type: ignore[arg-type]
        native = resolution == "native" or isinstance(source, Cues)
        picture = full if native else full.resized(working_shape(full.shape))
        graph.check_entries(picture.shape, settings.radius)
        check_vector_entries(picture.shape[0] * picture.shape[1], settings.n_vectors)
    with stage("cues"):
        if isinstance(source, Cues):
            check_shape(source, picture.shape)
            found = source.masked(picture.mask)
        else:
            found = source.detect(picture, threads)
    with stage("graph"):
        measurements = graph.pixel_graph(found, picture.mask, settings, threads)
    with stage("embedding"):
        embedding = embed(measurements, settings, solver, threads)
        order = embedding.order.reshape(picture.shape).astype(np.float32, copy=False)
        del measurements
    with stage("contours"):
        orientations = ORIENTATIONS if found.oriented is None else found.oriented.shape[2]
        spectral = spectral_contours(
            embedding, picture.shape, orientations=orientations, mask=picture.mask, threads=threads
        )
        contours = global_contours(found, spectral, settings, threads)
    with stage("hierarchy"):
        hierarchy = calibrated_hierarchy(picture, found, contours, settings, threads)
    with stage("scene"):
        rgb = full.rgb8()
        if picture is not full:
            small = (picture.rgb8(), hierarchy.leaves, order, hierarchy.tree)
            arrays, order = core.enlarge(*small, rgb, full.mask, threads)
            hierarchy = Hierarchy(*arrays)
        boundaries = core.corner_levels(hierarchy.leaves, hierarchy.tree, threads)
    scene = Scene(rgb, hierarchy, boundaries, order, settings, timings, profile=full.profile)
    return replace(scene, cues=found, embedding=embedding) if keep_stages else scene


def working_shape(shape: tuple[int, int]) -> tuple[int, int]:
    """`shape`, shrunk to the models' scale unless it is already near it."""
    scale = (WORKING_PIXELS / (shape[0] * shape[1])) ** 0.5
    if scale > 0.95:
        return shape
    rows, columns = (min(max(round(side * scale), 1), WORKING_PIXELS) for side in shape)
    return rows, columns


def global_contours(cues: Cues, spectral: Floats, settings: Settings, threads: int) -> Floats:
    """gPb: the local contours mixed into sPb, in place."""
    local = orient(cues.edges, None, threads) if cues.oriented is None else cues.oriented
    core.mix_contours(local, spectral, settings.spectral_share, settings.spectral_half, threads)
    return spectral


def appearance(picture: Picture, cues: Cues, contours: Floats, threads: int) -> list[Floats]:
    """The maps from which `core.regroup` judges borders."""
    local = cues.edges if cues.oriented is None else cues.oriented
    return [*core.to_lab(picture.rgb(), threads), cues.edges, local, contours]


def calibrated_hierarchy(
    picture: Picture, cues: Cues, contours: Floats, settings: Settings, threads: int
) -> Hierarchy:
    """OWT-UCM, with each strength turned into the chance that a person draws the boundary."""
    leaves, merges, strengths = core.owt_ucm(contours, picture.mask, settings.small_area, threads)
    if settings.merging:
        tree, maps = (leaves.max(), merges, strengths), appearance(picture, cues, contours, threads)
        merges, strengths = core.regroup(leaves, tree, maps, settings.merging, threads)
    strengths = strengths.astype(np.float64).clip(0, 1)
    drawn = (strengths * (1 - settings.midpoint)) ** settings.steepness
    omitted = ((1 - strengths) * settings.midpoint) ** settings.steepness
    levels = drawn / np.maximum(drawn + omitted, np.finfo(np.float64).tiny)
    return Hierarchy(leaves, merges, np.maximum.accumulate(levels.astype(np.float32)))
