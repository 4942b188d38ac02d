"""Fits the weights of the half-disc gradients in mPb and gPb."""

from collections.abc import Iterable

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats
from figureground.io import images
from figureground.models.classic import GRADIENTS
from figureground.segmentation.hierarchy import owt_ucm
from figureground.training.agreement import Doubles, rising_logistic, share_drawn
from figureground.training.datasets import Example

_CHROMA = slice(3, 9)
_CANDIDATE_REGIONS = 150
_STRONG = 99.5  # this percentile of the candidates gets strength 1


def _samples(example: Example, threads: int) -> tuple[Doubles, Doubles]:
    """The gradients along the boundaries of a fine partition, and how many people drew those."""
    rgb = images.read_image(example.image).rgb()
    gradients = core.multiscale_contours(rgb, np.eye(GRADIENTS), None, threads)
    mean = np.clip(sum(gradients) / GRADIENTS, 0, 1)
    labels = owt_ucm(mean, threads=threads).cut(n_regions=_CANDIDATE_REGIONS)
    padded = np.pad(labels, (0, 1), mode="edge")
    on = (padded[1:, :-1] != labels) | (padded[:-1, 1:] != labels)
    doubled = core.estimate_normals(on, threads)[on]
    channel = np.rint(np.arctan2(doubled[:, 1], doubled[:, 0]) * 4 / np.pi).astype(int) % 8
    features = np.column_stack([gradient[(*np.nonzero(on), channel)] for gradient in gradients])
    return features[::8], share_drawn(example, on)[::8]


def fit_gradient_weights(examples: Iterable[Example], threads: int) -> Floats:
    """(2, 12): the weights for colour photos and for grey ones. None is negative."""
    both = zip(*(_samples(example, threads) for example in examples), strict=True)
    colour, share = (np.concatenate(samples) for samples in both)
    if len(share) == 0:
        raise ValueError("the photos have no contours to learn from")
    grey = colour.copy()
    grey[:, _CHROMA] = 0
    rows = []
    for features in (colour, grey):
        weights, _ = rising_logistic(features, share)
        rows.append(weights / max(np.percentile(features @ weights, _STRONG), 1e-6))
    return np.array(rows, np.float32)
