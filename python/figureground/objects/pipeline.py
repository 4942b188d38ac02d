"""`objects`: scene → proposals → the object network's candidates → labels → their order."""

from __future__ import annotations

import numpy as np

from figureground._base import checks
from figureground._base.native import core
from figureground._base.parallel import mapped
from figureground._base.threads import thread_count
from figureground._base.types import Labels, Mask
from figureground.extraction.assignment import Request
from figureground.extraction.window import Pyramid, bounded_shape
from figureground.io.images import ImageLike
from figureground.io.picture import sampled
from figureground.models.loading import object_model
from figureground.models.objects import ObjectModel
from figureground.objects.search import MIN_CONFIDENCE, Candidate, search
from figureground.objects.stacking import stacked
from figureground.objects.things import Object, Objects
from figureground.segmentation.pipeline import segment
from figureground.segmentation.scene import Scene

_SPECK = 0.03  # of an object's area: smaller islands and holes go
_STACKING_SIDE = 400


def objects(
    image: ImageLike | Scene,
    *,
    min_confidence: float = MIN_CONFIDENCE,
    model: ObjectModel | None = None,
    threads: int | None = None,
) -> Objects:
    """Find the whole things in a photo, from back to front.

    Args:
        image: A path, a Pillow image or an array. Or a `Scene`, which saves segmenting again.
        min_confidence: From 0 to 1. Lower finds more.
        model: An object network from `load_model`, in place of the shipped one.
        threads: By default the available cores, up to 16. The result does not depend on it.

    >>> photo = np.full((120, 160, 3), (40, 90, 200), np.uint8)
    >>> photo[40:80, 60:110] = 230, 60, 30
    >>> [thing.box for thing in objects(photo)]
    [(60, 40, 110, 80)]
    """
    checks.number("min_confidence", min_confidence, 0, 1)
    model, threads = model and object_model(model), thread_count(threads)
    scene = image if isinstance(image, Scene) else segment(image, threads=threads)
    request = Request(Pyramid(scene.picture), threads=threads, own_model=model)
    found = search(request, scene, min_confidence)
    labels = _painted(request, found)

    grid = bounded_shape(labels.shape, _STACKING_SIDE)
    ranked, pairs = (
        stacked(sampled(labels, grid), len(found), sampled(scene.nearness, grid))
        if found
        else ([], [])
    )
    boxes = core.region_boxes(labels, len(found)).tolist()
    ranked = [old for old in ranked if boxes[old][2] > boxes[old][0]]
    renumbered = np.zeros(len(found) + 1, np.int32)
    renumbered[ranked] = np.arange(len(ranked)) + 1
    labels = renumbered[labels]
    labels.flags.writeable = False
    things: dict[int, Object] = {}
    for old in ranked:
        hides = tuple(things[other] for other in things if tuple(sorted((old, other))) in pairs)
        things[old] = Object(
            len(things) + 1, tuple(boxes[old]), found[old - 1].confidence, hides, labels
        )
    return Objects(labels, tuple(things.values()), request.picture, threads)


def _painted(request: Request, found: list[Candidate]) -> Labels:
    """Candidate i as i + 1, at full size. The surer one has a pixel that two claim."""

    def enlarged(candidate: Candidate) -> Mask:
        figure = 1 / (1 + np.exp(-candidate.look.log_odds.clip(-20, 20)))
        return candidate.look.window.enlarged(figure, 1, as_mask=True)

    labels, present = np.zeros(request.picture.shape, np.int32), request.picture.mask
    for number, mask in enumerate(mapped(enlarged, found, request.threads), 1):
        region = labels[found[number - 1].look.window.box.slices]
        mask &= (free := region == 0)
        core.remove_specks(mask.view(np.uint8), _SPECK * np.count_nonzero(mask), 1)
        region[mask & free] = number
    return labels if present is None else labels * present
