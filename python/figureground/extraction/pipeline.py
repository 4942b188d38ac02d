"""`extract`: from a picture and hints to a cutout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from figureground._base import checks
from figureground._base.threads import thread_count
from figureground._base.types import Mask
from figureground.extraction import confidence, gestalt, kde, refinement
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.colours import ColourModel
from figureground.extraction.cutout import Cutout, Origin
from figureground.extraction.hints import Hints
from figureground.extraction.sources import Detector, Maps, Source
from figureground.extraction.window import Pyramid
from figureground.io.images import ImageLike, read_image
from figureground.io.picture import Picture
from figureground.models.base import Model
from figureground.models.cues import Cues, check_shape
from figureground.models.loading import cue_model, object_model
from figureground.models.objects import ObjectModel
from figureground.segmentation.scene import Scene

METHODS = ("guided", "kde")


def extract(
    image: ImageLike | Scene | Cutout,
    *,
    box: Sequence[float] | None = None,
    figure: ArrayLike | None = None,
    ground: ArrayLike | None = None,
    figure_points: ArrayLike | None = None,
    ground_points: ArrayLike | None = None,
    method: str | None = None,
    model: ObjectModel | None = None,
    cues: str | Model | Cues | None = None,
    colours: ColourModel | None = None,
    seed: int | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    page: int | None = None,
    threads: int | None = None,
) -> Cutout:
    """Cut a figure out of its ground. With no hint, the figure is the picture's main object.

    Args:
        image: A path, a Pillow image or an array. Or a `Scene`. Or an earlier `Cutout`, whose
            hints, options and analysis are kept, so that a correction is quick; new hints paint
            over old ones.
        box: (left, top, right, bottom) around the figure. All outside it is ground.
        figure: (H, W), non-zero at pixels that are certainly figure.
        ground: (H, W), non-zero at pixels that are certainly ground.
        figure_points: Clicks on the figure, as (row, column). One means the whole object.
        ground_points: Clicks on the ground.
        method: "guided", the default, or "kde" for Zhao and Davis's method on colour alone.
        model: An object network from `load_model`, in place of the shipped one.
        cues: "classic", a loaded model or your own `Cues`, to go by these and by no object network.
        colours: `Cutout.colours` of another picture, to find the same figure in this one.
        seed: Of the sampling; 0 by default. The same seed always gives the same result.
        mask: (H, W), zero at pixels to leave out. They, and transparent ones, are never figure.
        value_range: The pixel values of black and white, where the default is wrong.
        page: Which page or frame of a file, from 0.
        threads: By default the available cores, up to 16. The result does not depend on it.

    Example:
        >>> import numpy as np
        >>> photo = np.full((60, 80, 3), (40, 90, 200), np.uint8)
        >>> photo[20:40, 30:55] = 230, 60, 30
        >>> int(extract(photo, box=(25, 15, 60, 45)).mask.sum())
        500
    """
    if colours is not None and not isinstance(colours, ColourModel):
        raise TypeError(f"colours is of type {type(colours).__name__}, expected `Cutout.colours`")
    before = _origin(image, mask=mask, value_range=value_range, page=page)
    picture = before.request.picture
    method = before.method if method is None else checks.choice("method", method, METHODS)
    source = before.source if cues is None else _source(cues, picture)
    if method == "kde" and cues is not None:
        raise ValueError("cues is given, but method 'kde' uses colour alone")
    if model is not None and (method == "kde" or source is not None):
        raise ValueError("model is given, but only the default method and cues use one")
    points = {"figure_points": figure_points, "ground_points": ground_points}
    new = Hints.checked(picture, box, figure=figure, ground=ground, **points)
    request = Request(
        before.request.pyramid,
        before.request.hints.added(new, picture),
        colours or before.request.colours,
        before.request.seed if seed is None else checks.integer("seed", seed, 0, 2**63),
        thread_count(threads),
        before.request.own_model if model is None else object_model(model),
    )
    unchanged = cues is None and model is None and colours is None and method == before.method
    return _cut(Origin(request, method, source, before.analysis if unchanged else None), new)


def _cut(origin: Origin, new: Hints) -> Cutout:
    """`origin` holds the analysis from before the `new` hints, if there is one."""
    request, hints = origin.request, origin.request.hints
    analysis: Any = None
    if origin.method == "kde":
        result, box = kde.assign(request), hints.box
        expected = confidence.soft_iou(result.figure)
    elif origin.source is not None:
        result, analysis = gestalt.assign(request, origin.source, origin.analysis)
        box, expected = analysis.box, confidence.soft_iou(result.figure)
    else:
        result, analysis = refinement.assign(request, new, origin.analysis)
        box = hints.box or result.window.box
        expected = confidence.expected_iou(analysis.selection, hints, request.model)
    return Cutout.of(result, expected, box, replace(origin, analysis=analysis))


def of_analysis(
    request: Request, result: Assignment, analysis: refinement.Analysis, expected: float
) -> Cutout:
    return Cutout.of(
        result, expected, request.hints.box or result.window.box, Origin(request, analysis=analysis)
    )


def of_mask(request: Request, mask: Mask, confidence: float) -> Cutout:
    """A cutout of exactly that mask, which hints can then correct."""
    found = refinement.look_of_mask(request, mask)
    tiling = refinement.tiled(found.window, request.threads)
    result = refinement.refine(request, tiling, found.log_odds)
    cutout = of_analysis(request, result, refinement.given(found, tiling), confidence)
    return replace(cutout, _fixed_mask=mask)


def _origin(image: ImageLike | Scene | Cutout, **reading: Any) -> Origin:
    """What the arguments of `extract` add to."""
    if not isinstance(image, Cutout | Scene):
        return Origin(Request(Pyramid(read_image(image, **reading))))
    for name, value in reading.items():
        if value is not None:
            raise ValueError(
                f"{name} is given, expected None: a {type(image).__name__} has its own"
            )
    if isinstance(image, Cutout):
        return image._origin
    source = None if image.source == "learned" else Maps.of_scene(image)
    return Origin(Request(Pyramid(image.picture)), source=source)


def _source(cues: str | Model | Cues, picture: Picture) -> Source | None:
    if isinstance(cues, Cues):
        check_shape(cues, picture.shape)
        return Maps.of_cues(cues)
    model = cue_model(cues)
    return (
        None
        if model is cue_model("learned")
        else Detector(cues if isinstance(cues, str) else model)
    )
