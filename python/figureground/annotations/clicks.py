"""The clicks of a user who always goes for the worst mistake (Xu et al. 2016)."""

import numpy as np

from figureground._base.types import Mask


def next_click(found: Mask, truth: Mask) -> dict[str, list[tuple[int, int]]]:
    """The deepest pixel of what is missing or of what is extra, as an argument of `extract`."""
    from scipy import ndimage

    best, click = 0.0, {}
    for name, mistake in (("figure_points", truth & ~found), ("ground_points", found & ~truth)):
        for rows, columns in ndimage.find_objects(mistake.view(np.uint8)):
            depth = ndimage.distance_transform_edt(np.pad(mistake[rows, columns], 1))[1:-1, 1:-1]
            if depth.max() > best:
                row, column = divmod(int(depth.argmax()), depth.shape[1])
                best, click = depth.max(), {name: [(rows.start + row, columns.start + column)]}
    return click
