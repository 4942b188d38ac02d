"""Painted discs to cut out, and what holds of every cutout."""

import numpy as np
import pytest

SHAPE = (120, 160)
BOX = (40, 20, 120, 100)
ORANGE, BLUE, GREEN = (225, 120, 30), (40, 90, 170), (50, 190, 70)

both_methods = pytest.mark.parametrize("method", ["guided", "kde"])


def coverage(centre=(60, 80), radius=32, shape=SHAPE):
    """The share of each pixel that a disc covers."""
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    return np.clip(radius + 0.5 - np.hypot(rows + 0.5 - centre[0], cols + 0.5 - centre[1]), 0, 1)


def paint(*layers, noise=4):
    image = np.full((*layers[0][0].shape, 3), BLUE, float)
    for alpha, colour in layers:
        image += alpha[..., None] * (np.array(colour) - image)
    image += np.random.default_rng(0).normal(0, noise, image.shape)
    return image.round().clip(0, 255).astype(np.uint8)


def dab(row, col, radius=0.6):
    return coverage((row + 0.5, col + 0.5), radius) > 0.5


def iou(found, alpha):
    return (found & (alpha > 0.5)).sum() / (found | (alpha > 0.5)).sum()


DISC = coverage()
PHOTO = paint((DISC, ORANGE))
LEFT, RIGHT = coverage((60, 42), 28), coverage((70, 122), 20)
PAIR = paint((LEFT, ORANGE), (RIGHT, GREEN))


def assert_sound(cutout, shape):
    assert cutout.mask.shape == cutout.probability.shape == shape
    assert (cutout.mask.dtype, cutout.probability.dtype) == (bool, np.float32)
    assert ((cutout.probability >= 0) & (cutout.probability <= 1)).all()
    assert np.array_equal(cutout.mask, cutout.probability > 0.5)
    assert 0 <= cutout.significance <= 1
    rgba = cutout.rgba()
    assert rgba.shape == (*shape, 4)
    assert not rgba[rgba[..., 3] == 0].any()
