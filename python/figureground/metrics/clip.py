"""Region similarity J and contour accuracy F, as in DAVIS (Perazzi et al. 2016)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import Mask
from figureground.metrics import inputs
from figureground.metrics.mask import binarised

_TOLERANCE = 0.008  # of the diagonal


@dataclass(frozen=True, eq=False)
class ClipScores:
    j: float  # IoU: the mean over each clip's frames but the first, then over the clips
    f: float  # the F-measure of the outlines, likewise
    clip_js: NDArray[np.float64] = field(repr=False)
    clip_fs: NDArray[np.float64] = field(repr=False)


def clips(results: Iterable[Iterable[Any]], truths: Iterable[Iterable[Any]]) -> ClipScores:
    """Score tracked masks. Each item is a clip: a `Cutout` or a mask for each frame.

    The first frame's mask was given, so it does not count.

    >>> still = [np.eye(4, dtype=bool)] * 3
    >>> clips([still], [still]).j
    1.0
    """
    means = []
    for name, result, _, truth in inputs.paired("results", results, truths):
        frames = itertools.islice(inputs.paired(name, result, truth), 1, None)
        scores = [_scores(*binarised(*frame, ignore=None)) for frame in frames]
        if not scores:
            raise ValueError(f"{name} has one frame, expected at least two")
        means.append(np.mean(scores, axis=0))
    js, fs = np.transpose(means)
    return ClipScores(float(js.mean()), float(fs.mean()), js, fs)


def _scores(found: Mask, wanted: Mask) -> tuple[float, float]:
    from scipy import spatial

    j = 1 - int((found != wanted).sum()) / max(int((found | wanted).sum()), 1)
    ours, theirs = np.argwhere(_outline(found)), np.argwhere(_outline(wanted))
    if len(ours) == 0 or len(theirs) == 0:
        return j, float(len(ours) == len(theirs))
    reach = math.ceil(_TOLERANCE * math.hypot(*found.shape))
    precision, recall = (
        np.mean(spatial.KDTree(b).query(a)[0] <= reach) for a, b in ((ours, theirs), (theirs, ours))
    )
    return j, 2 * precision * recall / (precision + recall or 1)


def _outline(mask: Mask) -> Mask:
    """Unlike BSDS's, it is not thinned."""
    padded = np.pad(mask, (0, 1), mode="edge")
    return (mask != padded[1:, :-1]) | (mask != padded[:-1, 1:]) | (mask != padded[1:, 1:])
