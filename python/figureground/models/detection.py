"""Chooses what finds the contours of each channel, and leaves out any bars or frame."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import Floats, Shape
from figureground.io.borders import content_box
from figureground.io.picture import Picture
from figureground.models import fields
from figureground.models.base import CueMaps, Model
from figureground.models.learned import LearnedModel
from figureground.models.loading import cue_model

_FRAME_OWNERSHIP = 0.01  # enough to put the frame behind, and too little to reorder the photo


class Roles(NamedTuple):
    """Indices of a scan's bands, less blank ones. Any other picture has the one channel 0."""

    dark_fields: tuple[int, ...]
    for_model: tuple[int, ...]


def channel_roles(picture: Picture, model: Model, dark_field: bool | None) -> Roles:
    """Only the default model gives way to a dark field unasked: any other was chosen on purpose."""
    if not isinstance(dark_field, bool | np.bool_ | None):
        raise TypeError(f"dark_field is {dark_field!r}, expected True, False or None")
    every = tuple(range(1 if picture.bands is None else picture.bands.shape[2]))
    if dark_field:
        return Roles(every, ())
    if dark_field is None and isinstance(model, LearnedModel) and model is cue_model("learned"):
        dark = tuple(k for k in every if fields.is_dark_field(_channel(picture, k), picture.mask))
        if dark:
            others = (k for k in every if k not in dark)
            return Roles(
                dark,
                tuple(k for k in others if not fields.is_blank(_channel(picture, k), picture.mask)),
            )
    return Roles((), every)


def detect_maps(model: Model, picture: Picture, roles: Roles, threads: int) -> CueMaps:
    box = content_box(picture) if picture.mask is None else None
    content = picture if box is None else picture.cropped(box)
    maps = functools.reduce(_strongest, _each_source(model, content, roles, threads))
    return maps if box is None else _framed(maps, box, picture.shape)


def _channel(picture: Picture, index: int) -> NDArray[Any]:
    return picture.pixels if picture.bands is None else picture.bands[..., index, None]


def _each_source(model: Model, picture: Picture, roles: Roles, threads: int) -> Iterator[CueMaps]:
    if roles.dark_fields:
        yield fields.field_maps([_channel(picture, k) for k in roles.dark_fields], picture.mask)
    for k in roles.for_model:
        grey = None if picture.bands is None else Picture(_channel(picture, k), picture.mask)
        yield model.detect(grey or picture, threads)


def _strongest(first: CueMaps, second: CueMaps) -> CueMaps:
    """A contour in one channel is as good as one in all. The stronger one names the owner."""
    figures = [maps.figure for maps in (first, second) if maps.figure is not None]
    return CueMaps(
        np.maximum(first.edges, second.edges),
        np.where((second.edges > first.edges)[..., None], second.ownership, first.ownership),
        np.maximum(first.oriented, second.oriented),
        np.max(figures, axis=0) if figures else None,
    )


def _framed(maps: CueMaps, box: tuple[int, int, int, int], shape: Shape) -> CueMaps:
    """The frame has no contour but its outline, which the photo owns."""
    left, top, right, bottom = box
    margins = (top, shape[0] - bottom), (left, shape[1] - right)

    def padded(values: Floats) -> Floats:
        return np.pad(values, [*margins, (0, 0)][: values.ndim])

    edges, ownership, oriented = map(padded, maps[:3])
    outline: list[tuple[Any, tuple[int, int]]] = (
        [(np.s_[top - 1, left:right], (1, 0)), (np.s_[bottom, left:right], (-1, 0))] if top else []
    )
    if left:
        outline += [(np.s_[top:bottom, left - 1], (0, 1)), (np.s_[top:bottom, right], (0, -1))]
    for line, inwards in outline:
        edges[line], oriented[line] = 1, 1
        ownership[line] = np.multiply(inwards, _FRAME_OWNERSHIP)
    figure = None if maps.figure is None else padded(maps.figure)
    return CueMaps(edges, ownership, oriented, figure, maps.merge_weights)
