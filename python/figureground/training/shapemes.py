"""Fits the local figure/ground classifier of the paper's section 3."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from figureground import metrics
from figureground._base.native import core
from figureground._base.types import Floats
from figureground.io import images
from figureground.metrics import inputs
from figureground.models.classic import SHAPEMES, ClassicModel, Crest
from figureground.training.datasets import Example

_CLUSTERED = 30_000  # descriptors
_GAIN = 3**0.5  # the same as C = 3, an argument that scikit-learn is dropping


def _labelled_crest(
    model: ClassicModel, example: Example, threads: int
) -> tuple[Crest, NDArray[np.bool_]]:
    """People's labels, moved onto the detected contours: does the normal point at the figure?"""
    crest = Crest.of(model.contours(images.read_image(example.image), threads)[0], threads)
    detected = np.zeros(crest.thin.shape, bool)
    detected.flat[crest.pixels] = True
    reach = inputs.reach(inputs.TOLERANCE, detected.shape)
    pixels, vectors = [], []
    for towards in (labels.towards_figure for labels in example.owners):
        ours, theirs = metrics.match_pixels(detected, towards.any(axis=2), reach)
        pixels.append(np.ravel_multi_index(tuple(ours.T), detected.shape))
        vectors.append(towards[tuple(theirs.T)])
    wanted = np.concatenate(vectors)
    matched = Crest(crest.thin, crest.normal, np.concatenate(pixels))
    along = (matched.normals * wanted).sum(axis=1) / np.linalg.norm(wanted, axis=1)
    parallel = np.abs(along) > 0.6  # the rest matched some other contour that passes nearby
    return Crest(crest.thin, crest.normal, matched.pixels[parallel]), along[parallel] > 0


def fit_shapemes(
    model: ClassicModel, examples: Sequence[Example], threads: int
) -> tuple[Floats, Floats]:
    """The shapemes, and the classifier's weights, for the contours that `model` finds."""
    crests, labels = zip(*(_labelled_crest(model, e, threads) for e in examples), strict=True)
    count = sum(len(crest.pixels) for crest in crests)
    if count < SHAPEMES:
        raise ValueError(
            f"{count} contour points have figure/ground labels, expected {SHAPEMES} or more"
        )
    step = 1 + count // _CLUSTERED
    descriptors = [core.geometric_blur(c.thin, c.normal, c.pixels[::step], threads) for c in crests]
    centres = (
        KMeans(SHAPEMES, n_init=1, random_state=0).fit(np.concatenate(descriptors)).cluster_centers_
    )
    shapemes = (centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-12)).astype(
        np.float32
    )

    features = np.concatenate([crest.features(shapemes, threads) for crest in crests])
    answers = np.concatenate(labels)
    # Reversing a normal negates the features and the answer, which also makes both classes appear.
    features[::2], answers[::2] = -features[::2], ~answers[::2]
    regression = LogisticRegression(fit_intercept=False, max_iter=1000)
    regression.fit(_GAIN * features, answers)
    return shapemes, (_GAIN * regression.coef_[0]).astype(np.float32)
