"""Synthetic pictures with true cues, and checks on partitions."""

import numpy as np
from scipy import ndimage
from skimage import measure

import figureground as fg


def stacked(seed=0, shape=(72, 96)):
    """Each pixel's place from the back, for four discs that each overlap the one before."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape) * 72 / shape[0]
    depth = np.zeros(shape, int)
    for place in range(1, 5):
        centre = rng.uniform(28, 44), 5 + 17.5 * place
        depth[np.hypot(rows - centre[0], columns - centre[1]) < rng.uniform(14, 17)] = place
    return depth[:, :: rng.choice([-1, 1])]


def outline(labels):
    """A thin contour, on the higher label's side."""
    return labels > ndimage.minimum_filter(labels, footprint=[[0, 1, 0], [1, 1, 1], [0, 1, 0]])


def true_cues(depth, flipped=0, seed=0):
    slope = np.dstack(np.gradient(ndimage.gaussian_filter(depth.astype(float), 1)))
    ownership = slope / np.maximum(np.linalg.norm(slope, axis=2, keepdims=True), 1e-9)
    ownership[np.random.default_rng(seed).random(depth.shape) < flipped] *= -1
    return fg.Cues(outline(depth), ownership)


def painted(depth, seed=0):
    colours = np.array(
        [(30, 60, 130), (240, 200, 40), (150, 20, 30), (220, 230, 240), (20, 110, 40)]
    )
    noise = np.random.default_rng(seed).integers(-6, 7, (*depth.shape, 3))
    return np.uint8(colours[depth] + noise)


def covering(labels, truth):
    """The mean over the pixels of `truth` of their region's best IoU with one of `labels`."""
    shared = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shared, (truth, labels), 1)
    union = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return (shared / np.maximum(union, 1)).max(axis=1) @ shared.sum(axis=1) / truth.size


def same_partition(first, second):
    pairs = np.unique(np.c_[first.ravel(), second.ravel()], axis=0)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


def assert_connected(labels):
    """The labels are 1..n, and each is one 4-connected region."""
    assert measure.label(labels, connectivity=1).max() == labels.max()
    assert np.bincount(labels.ravel())[1:].all()


def assert_valid(scene, mask=None):
    kept = np.ones(scene.image.shape[:2], bool) if mask is None else mask
    np.testing.assert_array_equal(scene.hierarchy.leaves > 0, kept)
    assert scene.order.dtype == scene.boundaries.dtype == np.float32
    assert np.isfinite(scene.order).all()
    assert not scene.order[~kept].any()
    assert 0 <= scene.boundaries.min() <= scene.boundaries.max() <= 1
    np.testing.assert_array_equal(scene.boundaries, scene.hierarchy.to_ucm2()[2::2, 2::2])
    parts = ndimage.label(kept)[1]
    for count in (1, 5, 40, scene.hierarchy.n_leaves):
        regions = scene.regions(n_regions=count)
        assert_connected(regions.labels)
        assert len(regions) == max(min(count, scene.hierarchy.n_leaves), parts)
        assert (np.diff(regions.mean_order[1:]) >= 0).all()


def arrays_of(scene):
    tree = scene.hierarchy
    return scene.image, scene.order, scene.boundaries, tree.leaves, tree.merges, tree.levels


def assert_identical(first, second):
    for ours, theirs in zip(arrays_of(first), arrays_of(second), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
