"""Superpixels: their count, their sizes, and the boundaries that they keep."""

import numpy as np
import pytest
from skimage import data, measure, segmentation

import figureground as fg

PHOTO = data.coffee()[::2, ::2]


@pytest.fixture(scope="module")
def scene():
    return fg.segment(PHOTO)


def assert_connected(labels, count):
    assert np.array_equal(np.unique(labels[labels > 0]), np.arange(count) + 1)
    assert measure.label(labels, connectivity=1).max() == count


@pytest.mark.parametrize("n", [1, 2, 50, 500, 5000])
def test_as_many_as_asked_for_connected_and_of_like_size(scene, n):
    labels = fg.superpixels(scene, n)
    assert_connected(labels, n)
    areas = np.bincount(labels.ravel())[1:]
    assert areas.max() < 3 * areas.mean()
    assert areas.std() < 0.6 * areas.mean()


def test_an_image_its_scene_and_its_hierarchy_agree(scene):
    expected = fg.superpixels(PHOTO, 100, threads=1)
    for source in (scene, scene.hierarchy):
        np.testing.assert_array_equal(fg.superpixels(source, 100, threads=2), expected)


def test_boundaries_are_kept():
    y, x = np.indices((90, 120))
    truth = (np.hypot(y - 40, x - 50) < 27) + 2 * (x + y > 140)
    labels = fg.superpixels(fg.owt_ucm(segmentation.find_boundaries(truth)), 40)
    stray = sum(
        (labels == k).sum() - np.bincount(truth[labels == k]).max() for k in np.unique(labels)
    )
    assert stray < 0.002 * truth.size


def test_masks_and_the_limits_of_the_count():
    kept = np.zeros(PHOTO.shape[:2], bool)
    kept[10:40, 10:60] = kept[100:150, 200:230] = True
    for asked, made in ((300, 300), (1, 2), (10**30, kept.sum())):
        labels = fg.superpixels(PHOTO, asked, mask=kept)
        np.testing.assert_array_equal(labels > 0, kept)
        assert_connected(labels, made)


@pytest.mark.parametrize("shape", [(1, 1), (1, 90), (3, 2)])
def test_tiny_pictures(shape):
    assert_connected(fg.superpixels(np.zeros(shape), 5), min(5, np.prod(shape)))


def test_channels_first():
    bands = np.random.default_rng(0).random((2, 40, 50))
    labels = fg.superpixels(bands, 12, channel_axis=0)
    assert labels.shape == (40, 50)
    assert_connected(labels, 12)


def test_bad_arguments(scene):
    for n in (0, 2.5, True):
        with pytest.raises((TypeError, ValueError), match=f"n is {n}"):
            fg.superpixels(PHOTO, n)
    with pytest.raises(ValueError, match="expected neither"):
        fg.superpixels(scene, 10, mask=PHOTO[..., 0])
