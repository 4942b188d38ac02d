"""How well cut-out figures agree with true masks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base import checks
from figureground.metrics import inputs


@dataclass(frozen=True, eq=False)
class MaskScores:
    iou: float  # intersection over union: the mean over the images
    error_rate: float  # the share of pixels on the wrong side: the mean over the images
    image_ious: NDArray[np.float64] = field(repr=False)
    image_error_rates: NDArray[np.float64] = field(repr=False)


def masks(results: Iterable[Any], truths: Iterable[Any], *, ignore: int | None = 128) -> MaskScores:
    """Score figure masks against true ones.

    A mask is bool, or runs from 0 to 1, or is uint8 or uint16; above half way is figure. Two empty
    masks have IoU 1.

    Args:
        results: For each image, a `Cutout` or an (H, W) mask.
        truths: For each image, an (H, W) mask.
        ignore: The value that marks pixels of a truth as not to be scored, like GrabCut's band of
            mixed pixels. None scores every pixel.

    >>> masks([[[1, 1, 1, 0]]], [np.uint8([[255, 128, 0, 0]])]).iou
    0.5
    """
    if ignore is not None:
        checks.integer("ignore", ignore, -(2**31), 2**31)
    ious, errors = [], []
    for named in inputs.paired("results", results, truths):
        found, wanted = binarised(*named, ignore=ignore)
        either, wrong = int((found | wanted).sum()), int((found != wanted).sum())
        ious.append(1 - wrong / max(either, 1))
        errors.append(wrong / found.size)
    return MaskScores(
        float(np.mean(ious)), float(np.mean(errors)), np.array(ious), np.array(errors)
    )


def binarised(
    name: str, result: Any, truth_name: str, truth: Any, *, ignore: int | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Both masks; with `ignore`, only their scored pixels."""
    truth = checks.plane(truth_name, truth)
    result = checks.plane(name, result.mask if hasattr(result, "rgba") else result, truth.shape)
    scored = np.s_[...] if ignore is None else truth != ignore
    if truth[scored].size == 0:
        raise ValueError(f"{truth_name} is {ignore} everywhere, expected some pixels to score")
    found = inputs.unit_range(name, result)[scored] > 0.5
    return found, inputs.unit_range(truth_name, truth[scored]) > 0.5
