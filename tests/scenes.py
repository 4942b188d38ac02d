"""A scene whose regions and order are known exactly."""

import numpy as np
from scipy import ndimage

import figureground as fg

COLOURS = np.uint8([(30, 110, 60), (240, 200, 40), (120, 40, 160)])


def cards(scale=1, mask=None):
    """Two cards on a ground, 48×64 times `scale`, and each pixel's place from the back."""
    depth = np.zeros((48, 64), int)
    depth[8:30, 8:36], depth[20:40, 24:56] = 1, 2
    depth = depth.repeat(scale, axis=0).repeat(scale, axis=1)
    leaves, merges, levels = (depth + 1).astype(np.int32), [[0, 1], [3, 2]], [0.6, 0.8]
    if mask is not None:  # no part merges with another
        leaves, count = np.zeros_like(leaves), 0
        for place in range(3):
            parts, more = ndimage.label(mask & (depth == place))
            leaves[parts > 0], count = parts[parts > 0] + count, count + more
        merges, levels = [], []
    hierarchy = fg.Hierarchy(leaves, np.array(merges, np.int32), np.array(levels, np.float32))
    boundaries, order = hierarchy.to_ucm2()[2::2, 2::2], np.float32(depth - 1) / 4
    return fg.Scene(COLOURS[depth], hierarchy, boundaries, order, fg.Settings(threshold=0.5)), depth
