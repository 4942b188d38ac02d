"""The watershed of a height map, by its peaks."""

import numpy as np

from figureground._base.types import Floats, Labels, Mask


def basins(height: Floats, inside: Mask) -> Labels:
    """For each pixel `inside`, the peak that steepest ascent leads to, from 1; and 0 elsewhere."""
    padded = np.pad(np.where(inside, height, -np.inf), 1, constant_values=-np.inf)
    pixels, flat, width = np.flatnonzero(np.pad(inside, 1)), padded.ravel(), padded.shape[1]
    uphill = pixels.copy()
    for step in (-width, -1, 1, width):
        # Ties go to the later pixel, so that no path runs in a circle.
        higher = (np.greater if step < 0 else np.greater_equal)(flat[pixels + step], flat[uphill])
        uphill[higher] = pixels[higher] + step
    parent = np.searchsorted(pixels, uphill)
    while not np.array_equal(further := parent[parent], parent):
        parent = further
    labels = np.zeros(inside.shape, np.int32)
    labels[inside] = np.cumsum(parent == np.arange(len(parent)))[parent]
    return labels


def joined_basins(height: Floats, inside: Mask, share: float) -> Labels:
    """`basins`, joined wherever the pass between two is above `share` of the lower peak."""
    labels = basins(height, inside)
    peaks = greatest(height, labels).tolist()
    passes = []
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        meet = (labels[before] != labels[after]) & inside[before] & inside[after]
        level = np.minimum(height[before][meet], height[after][meet])
        passes.append(np.column_stack([level, labels[before][meet], labels[after][meet]]))
    crossings = np.concatenate(passes)
    crossings = crossings[np.argsort(-crossings[:, 0], kind="stable")]
    ends = crossings[:, 1:].astype(np.int64)
    highest = np.sort(np.unique(ends @ [len(peaks), 1], return_index=True)[1])

    parent = list(range(len(peaks)))

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = node = parent[parent[node]]
        return node

    for level, pair in zip(crossings[highest, 0].tolist(), ends[highest].tolist(), strict=True):
        lower, higher = sorted(map(root, pair), key=peaks.__getitem__)
        if level >= share * peaks[lower]:
            parent[lower] = higher
    roots = [root(node) for node in range(len(peaks))]
    return np.unique(roots, return_inverse=True)[1].astype(np.int32)[labels]


def greatest(height: Floats, labels: Labels) -> Floats:
    """By label, and at least 0."""
    peaks = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(peaks, labels.ravel(), height.astype(np.float32, copy=False).ravel())
    return peaks
