"""Maire 2010, figure 1: image → cues → graph → embedding → contours → hierarchy → scene."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from numpy.typing import ArrayLike

from figureground._base import checks, timing
from figureground._base.threads import thread_count
from figureground.graphs.embedding import SOLVERS, Solver, check_vector_entries
from figureground.io.images import ImageLike, read_image
from figureground.io.picture import Picture
from figureground.models.base import Model
from figureground.models.cues import Cues, check_shape, cues_of_picture
from figureground.models.detection import Roles, channel_roles
from figureground.models.fields import within_area
from figureground.models.loading import cue_model
from figureground.models.settings import Settings
from figureground.segmentation.analysis import analyse, at_pixels
from figureground.segmentation.graph import check_entries
from figureground.segmentation.resolution import enlarge, working_copy
from figureground.segmentation.scene import Scene

_FIELD_PIXELS = 4096 * 4096  # small things do not survive shrinking, so only memory limits a field


def segment(
    image: ImageLike | None,
    *,
    cues: str | Model | Cues = "learned",
    graph: Literal["regions", "pixels"] | None = None,
    solver: Solver = "multilevel",
    settings: Settings | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    page: int | None = None,
    channel_axis: int | None = None,
    dark_field: bool | None = None,
    resolution: Literal["auto", "native"] = "auto",
    keep_stages: bool = False,
    threads: int | None = None,
) -> Scene:
    """Split a photo into nested regions, and order them from back to front.

    Args:
        image: A path, a Pillow image or an array. With your own `Cues` it may be None.
        cues: "learned", "classic", a model from `load_model`, or your own maps.
        graph: The nodes of the embedding. By default "regions" for the learned cues, and for any
            others "pixels", as in the paper.
        solver: "multilevel", or the exact and far slower "spectra".
        settings: In place of the model's fitted ones.
        mask: (H, W), zero at the pixels to leave out.
        value_range: The values of black and white, where the default is wrong.
        page: Which page or frame of a file, from 0.
        channel_axis: Of an array whose channels are all measurements.
        dark_field: Whether this is a scan of small bright things on a dark ground, which get cues
            of their own, at up to 16 MP. By default it is recognised, if `cues` is "learned".
        resolution: "auto" works on a copy of about 481×321 and refines the boundaries against
            the full image. "native" works on every pixel, as is always done for your own maps.
        keep_stages: Keep the cues and the embedding on the scene.
        threads: By default the available cores, up to 16. The result does not depend on it.

    >>> from skimage import data
    >>> regions = segment(data.astronaut()).regions(n_regions=12)
    >>> regions.at(300, 200) > regions.at(100, 330)  # the astronaut is in front of the wall
    True
    """
    source, settings, threads = _checked(cues, settings, graph, solver, resolution, threads)
    reading = {"mask": mask, "value_range": value_range, "page": page, "channel_axis": channel_axis}
    if image is None and isinstance(source, Cues):
        image = source.edges

    timings: dict[str, float] = {}
    with timing.recording(timings):
        photo = read_image(image, **reading)  # type: ignore[arg-type]
        roles = _roles(photo, source, dark_field)
        picture = photo if resolution == "native" else _at_working_size(photo, roles)
        found = _cues_of(picture, source, roles, settings, threads)
        analysis = analyse(picture, found, settings, solver, threads)
        scene = enlarge(
            analysis.hierarchy, analysis.order, picture, photo, settings, threads=threads
        )
    if keep_stages:
        scene = replace(scene, cues=found, embedding=at_pixels(analysis, settings, solver, threads))
    return replace(scene, timings=timings, source=getattr(source, "kind", "own"))


def _checked(
    cues: object,
    settings: Settings | None,
    graph: str | None,
    solver: str,
    resolution: str,
    threads: int | None,
) -> tuple[Model | Cues, Settings, int]:
    checks.choice("solver", solver, SOLVERS)
    checks.choice("resolution", resolution, ("auto", "native"))
    source = cues if isinstance(cues, Cues) else cue_model(cues)
    if settings is None:
        settings = Settings() if isinstance(source, Cues) else source.settings
    checks.instance("settings", settings, Settings)
    return source, replace(settings, graph=graph or settings.graph), thread_count(threads)


@timing.stage("cues")
def _roles(photo: Picture, source: Model | Cues, dark_field: bool | None) -> Roles | None:
    """None for the user's own maps."""
    if isinstance(source, Model):
        return channel_roles(photo, source, dark_field)
    if dark_field:
        raise ValueError(f"dark_field is {dark_field}, expected None with your own fg.Cues")
    return None


def _at_working_size(photo: Picture, roles: Roles | None) -> Picture:
    if roles is None:
        return photo
    return within_area(photo, _FIELD_PIXELS) if roles.dark_fields else working_copy(photo)


@timing.stage("cues")
def _cues_of(
    picture: Picture, source: Model | Cues, roles: Roles | None, settings: Settings, threads: int
) -> Cues:
    """A picture that a later stage would refuse is refused first."""
    if settings.graph == "pixels":
        check_entries(picture.shape, settings.radius)
        check_vector_entries(picture.shape[0] * picture.shape[1], settings.n_vectors)
    if isinstance(source, Model):
        assert roles is not None
        return cues_of_picture(picture, source, roles, threads)
    check_shape(source, picture.shape)
    return source.masked(picture.mask)
