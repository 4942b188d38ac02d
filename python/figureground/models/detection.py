"""Runs a model on the photo itself, without any bars or frame around it."""

import numpy as np

from figureground._base.types import Floats, Shape
from figureground.io.borders import content_box
from figureground.io.picture import Picture
from figureground.models.base import CueMaps, Model

_FRAME_OWNERSHIP = 0.01  # enough to put the frame behind, and too little to reorder the photo


def detect_maps(model: Model, picture: Picture, threads: int) -> CueMaps:
    box = content_box(picture) if picture.mask is None else None
    if box is None:
        return model.detect(picture, threads)
    return _framed(model.detect(picture.cropped(box), threads), box, picture.shape)


def _framed(maps: CueMaps, box: tuple[int, int, int, int], shape: Shape) -> CueMaps:
    """The frame has no contour but its outline, which the photo owns."""
    left, top, right, bottom = box
    margins = (top, shape[0] - bottom), (left, shape[1] - right)

    def padded(values: Floats) -> Floats:
        return np.pad(values, [*margins, (0, 0)][: values.ndim])

    edges, ownership, oriented = map(padded, maps[:3])
    outline = (
        [(np.s_[top - 1, left:right], (1, 0)), (np.s_[bottom, left:right], (-1, 0))] if top else []
    )
    if left:
        outline += [(np.s_[top:bottom, left - 1], (0, 1)), (np.s_[top:bottom, right], (0, -1))]
    for line, inwards in outline:
        edges[line], oriented[line] = 1, 1
        ownership[line] = np.multiply(inwards, _FRAME_OWNERSHIP)
    figure = None if maps.figure is None else padded(maps.figure)
    return CueMaps(edges, ownership, oriented, figure, maps.merge_weights)
