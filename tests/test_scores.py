"""The shipped models keep their scores, on a few photos that their weights were not fitted to."""

from dataclasses import replace

import numpy as np
import pytest

import figureground as fg
from figureground import annotations, metrics
from figureground.models.runtime import Network

# A few borders decide a photo's order, so that score needs more photos to be steady.
PHOTOS, ORDERED_PHOTOS, THRESHOLDS = 8, 50, 12

# ODS, covering and order accuracy: at most 0.01, 0.02 and 0.01 below what the models score here.
LEAST = {
    ("learned", "regions"): (0.795, 0.735, 0.843),
    ("learned", "pixels"): (0.797, 0.719, 0.835),
    ("classic", "pixels"): (0.705, 0.702, 0.728),
}


@pytest.fixture(scope="module")
def sample(data):
    """The first photos of BSDS's `test` with their segmentations, and of `testfg` with owners."""

    def first(labels, split, count):
        for path in sorted(labels.iterdir())[:count]:
            truth = data / "bsds500/groundTruth" / split / f"{path.stem}.mat"
            photo = data / "bsds500/images" / split / f"{path.stem}.jpg"
            yield photo, annotations.read_segmentations(truth), path

    drawn = [entry[:2] for entry in first(data / "bsds500/groundTruth/test", "test", PHOTOS)]
    owned = [
        (photo, annotations.read_ownership(path, people))
        for photo, people, path in first(data / "ownership/testfg", "train", ORDERED_PHOTOS)
    ]
    return drawn, owned


def scores(sample, **options):
    (photos, people), (others, owners) = (zip(*part, strict=True) for part in sample)
    scenes = [fg.segment(photo, **options) for photo in photos]
    outlines = [[metrics.boundary_map(labels) for labels in each] for each in people]
    return np.array(
        [
            metrics.boundaries(scenes, outlines, thresholds=THRESHOLDS).ods,
            metrics.regions(scenes, people, thresholds=THRESHOLDS).covering.ods,
            metrics.order_accuracy((fg.segment(photo, **options) for photo in others), owners),
        ]
    )


@pytest.mark.parametrize(("model", "graph"), LEAST)
def test_the_shipped_models_keep_their_scores(sample, model, graph):
    np.testing.assert_array_less(LEAST[model, graph], scores(sample, cues=model, graph=graph))


def test_worse_weights_fall_below_every_bound(sample):
    model, rng = fg.load_model("learned"), np.random.default_rng(0)
    kernels = {
        name: (array * rng.normal(1, 0.1, array.shape)).astype(array.dtype)
        for name, array in model.network.weights.items()
        if array.ndim == 4
    }
    worse = replace(
        model, network=Network(model.architecture, {**model.network.weights, **kernels})
    )
    np.testing.assert_array_less(scores(sample, cues=worse), LEAST["learned", "regions"])
