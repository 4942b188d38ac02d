"""`extract`: from a picture and hints to a cutout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from figureground._base import checks
from figureground._base.threads import thread_count
from figureground.extraction import guided, kde
from figureground.extraction.assignment import Request
from figureground.extraction.colours import ColourModel
from figureground.extraction.cutout import Cutout, Origin
from figureground.extraction.hints import Hints
from figureground.extraction.sources import Detector, Maps, Source
from figureground.io import images
from figureground.io.images import ImageLike, Picture
from figureground.models.base import Model
from figureground.models.cues import Cues, check_shape
from figureground.models.loading import cue_model
from figureground.segmentation.scene import Scene

METHODS = ("guided", "kde")


def extract(
    image: ImageLike | Picture | Scene | Cutout,
    *,
    box: Sequence[float] | None = None,
    figure: ArrayLike | None = None,
    ground: ArrayLike | None = None,
    method: str | None = None,
    cues: str | Model | Cues | None = None,
    colours: ColourModel | None = None,
    seed: int | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    threads: int | None = None,
) -> Cutout:
    """Cut a figure out of its ground. With no hint, the figure is the picture's main object.

    Args:
        image: A path, a Pillow image or an array. Or a `Scene`, whose contours and order are then
            used. Or an earlier `Cutout`, whose hints, options and analysis are kept, so that one
            more scribble is quick; new scribbles paint over old ones.
        box: (left, top, right, bottom) around the whole figure. All outside it is ground.
        figure: (H, W), non-zero at pixels that are certainly figure.
        ground: (H, W), non-zero at pixels that are certainly ground.
        method: "guided", the default, or "kde" for Zhao and Davis's method on colour alone.
        cues: For "guided": "learned", the default, "classic", a loaded model, or your own `Cues`.
        colours: `Cutout.colours` of another picture, to find the same figure in this one.
        seed: Of the sampling; 0 by default. The same seed always gives the same result.
        mask: (H, W), zero at pixels to leave out. They, and transparent ones, are never figure.
        value_range: The pixel values of black and white, where the default is wrong.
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
    before = _origin(image, mask, value_range)
    picture = before.request.picture
    method = before.method if method is None else checks.choice("method", method, METHODS)
    if method == "kde" and cues is not None:
        raise ValueError("cues is given, but method 'kde' uses colour alone")
    hints = before.request.hints.added(picture, box, figure, ground)
    request = Request(
        picture,
        hints,
        colours or before.request.colours,
        before.request.seed if seed is None else checks.integer("seed", seed, 0, 2**63),
        thread_count(threads),
    )
    source = before.source if cues is None else _source(cues, picture)
    analysis = before.analysis if cues is None else None

    if method == "guided":
        result, analysis = guided.assign(request, source, analysis)
        bounds = analysis.box
    else:
        result, bounds = kde.assign(request), hints.box
    probability = result.window.enlarged(result.figure, request.threads)
    replace(hints, box=bounds).impose(probability, picture.mask)
    inside = probability > 0.5
    if hints.box is not None and hints.ground is None and not inside.any():
        # The box says that there is a figure, so the likeliest pixels must be it.
        probability /= probability.max() or 1
        inside = probability > 0.5

    # Colours learned from a figure that no one has confirmed would drift from frame to frame.
    confirmed = any(hint is not None for hint in (hints.box, hints.figure, hints.ground))
    return Cutout(
        mask=inside,
        probability=probability,
        box=None if bounds is None else bounds[:],
        colours=result.colours if confirmed or request.colours is None else request.colours,
        significance=result.significance,
        rounds=result.rounds,
        scale=result.scale,
        _origin=Origin(request, method, source, analysis),
    )


def _origin(
    image: ImageLike | Picture | Scene | Cutout,
    mask: ArrayLike | None,
    value_range: tuple[float, float] | None,
) -> Origin:
    """What the arguments of `extract` add to."""
    source: Source = Detector("learned")
    if isinstance(image, Cutout | Scene):
        for name, value in (("mask", mask), ("value_range", value_range)):
            if value is not None:
                raise ValueError(
                    f"{name} is given, expected None: a {type(image).__name__} has its own"
                )
        if isinstance(image, Cutout):
            return image._origin
        source = Maps.of_scene(image)
        picture = images.read_image(image.image, mask=image.hierarchy.leaves)
        picture = replace(picture, profile=image.profile)
    else:
        picture = images.read_image(image, mask=mask, value_range=value_range)
    return Origin(Request(picture, Hints(), None, 0, 1), "guided", source, None)


def _source(cues: str | Model | Cues, picture: Picture) -> Source:
    if not isinstance(cues, Cues):
        model = cue_model(cues)
        return Detector(cues if isinstance(cues, str) else model)
    check_shape(cues, picture.shape)
    return Maps.of_cues(cues)
