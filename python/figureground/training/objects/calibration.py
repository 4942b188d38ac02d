"""Fits `Cutout.confidence` to the IoU that is reached on photos that the network never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize, special
from tqdm import tqdm

from figureground._base.types import Bytes, Floats, Mask
from figureground.annotations.clicks import next_click
from figureground.extraction import confidence
from figureground.extraction.boxes import Box
from figureground.extraction.cutout import Cutout
from figureground.extraction.pipeline import extract
from figureground.metrics import masks
from figureground.models.objects import ObjectModel
from figureground.training.objects.corpus import Photo
from figureground.training.objects.views import beside

_MOST_THINGS, _CLICKS = 3, 3
_RESTRAINT = 1.0  # as firm as this many cases: few photos leave the calibration near where it was


def _click(found: Mask, truth: Mask) -> dict[str, Any]:
    """Typed so that it can be unpacked into `extract`."""
    return next_click(found, truth)


def _cutouts(
    photo: Photo, random: np.random.Generator, **options: Any
) -> Iterator[tuple[Cutout, Mask]]:
    """With each kind of hint, and the truth."""
    pixels: Bytes = photo.pixels()
    shape = pixels.shape[:2]
    if (main := photo.main_mask(shape)) is not None and main.any():
        yield extract(pixels, **options), main
        if (ground := beside(Box.around(main), shape, random)) is not None:
            view = Box(*ground.astype(int).ravel().tolist()).slices
            yield extract(pixels[view], **options), main[view]
    things = [thing.mask for thing in photo.things(shape) if thing.named]
    for index in random.permutation(len(things))[:_MOST_THINGS]:
        truth = things[index]
        yield extract(pixels, box=Box.around(truth).grown(0.05, shape), **options), truth
        cutout = extract(pixels, **_click(np.zeros_like(truth), truth), **options)
        for _ in range(random.integers(_CLICKS)):
            cutout = extract(cutout, threads=options["threads"], **_click(cutout.mask, truth))
        yield cutout, truth


def cases(
    model: ObjectModel, photos: Sequence[Photo], threads: int, progress: bool
) -> tuple[Floats, Floats]:
    """The features of each case, and its IoU."""
    features, ious, random = [], [], np.random.default_rng(0)
    for photo in tqdm(photos, "calibrating", unit="photo", disable=not progress):
        for cutout, truth in _cutouts(photo, random, model=model, threads=threads):
            if cutout.mask.any():
                origin = cutout._origin
                selection, hints = origin.analysis.selection, origin.request.hints
                features.append(confidence.features(selection, hints))
                ious.append(masks([cutout.mask], [truth]).iou)
    return np.array(features, np.float32), np.array(ious, np.float32)


def calibrated(
    model: ObjectModel, photos: Sequence[Photo], threads: int, progress: bool
) -> ObjectModel:
    """By logistic regression."""
    features, ious = cases(model, photos, threads, progress)
    if len(ious) == 0:
        return model

    def loss(weights: Any) -> tuple[float, Any]:
        log_odds, moved = features @ weights, weights - model.calibration
        entropy = np.sum(np.logaddexp(0, log_odds) - ious * log_odds)
        slope = (special.expit(log_odds) - ious) @ features
        return entropy + _RESTRAINT * moved @ moved / 2, slope + _RESTRAINT * moved

    fitted = optimize.minimize(loss, model.calibration.astype(np.float64), jac=True).x
    return replace(model, calibration=fitted.astype(np.float32))
