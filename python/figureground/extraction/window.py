"""The part of a picture that is worked on, at a bounded resolution, and the way back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base.native import core
from figureground.extraction.boxes import Box
from figureground.extraction.hints import Hints
from figureground.io.images import Picture

FREE, FIGURE, GROUND, ABSENT = range(4)  # the core's `Hint`


def bounded_shape(shape: tuple[int, int], side: int, *, enlarge: bool = False) -> tuple[int, int]:
    """`shape`, shrunk if need be to about the area of a square of `side`."""
    scale = side / math.sqrt(shape[0] * shape[1])
    scale = scale if enlarge else min(scale, 1)
    rows, cols = (min(max(1, round(scale * length)), 8 * side) for length in shape)
    return rows, cols


@dataclass(frozen=True)
class Window:
    """A box of a picture, stretched over a working grid."""

    box: Box
    picture_shape: tuple[int, int]
    pixels: NDArray[np.uint8]  # RGB, on the working grid
    present: NDArray[np.bool_] | None  # on the working grid
    pyramid: tuple[NDArray[np.uint8], ...]  # the box at full size, at half of that, and so on

    @classmethod
    def of(cls, picture: Picture, box: Box, shape: tuple[int, int], threads: int) -> "Window":
        crop = picture.cropped(box)
        pyramid = [crop.rgb8()]
        while all(have >= 2 * want for have, want in zip(pyramid[-1].shape, shape, strict=False)):
            pyramid.append(core.halve(pyramid[-1], threads))
        height, width = (side / 2 ** (len(pyramid) - 1) for side in box.shape)
        resized = Image.fromarray(pyramid[-1]).resize(
            shape[::-1], Image.Resampling.BICUBIC, (0, 0, width, height), reducing_gap=3
        )
        present = None if crop.mask is None else _strongest(crop.mask, shape)
        return cls(box, picture.shape, np.asarray(resized), present, tuple(pyramid))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def strongest(self, full_size: NDArray[Any]) -> NDArray[Any]:
        """A map's maximum in each working pixel, which keeps thin lines."""
        return _strongest(full_size[self.box.slices], self.shape)

    def nearest(self, values: NDArray[Any]) -> NDArray[Any]:
        """A map of the whole picture, of any resolution, at the centre of each working pixel."""
        for axis, first in enumerate((self.box.top, self.box.left)):
            count = self.shape[axis]
            centres = first + (np.arange(count) + 0.5) * self.box.shape[axis] / count
            scaled = centres * values.shape[axis] / self.picture_shape[axis]
            values = values.take(scaled.astype(np.intp), axis)
        return values

    def to_grid(self, box: Box) -> Box:
        """The working pixels that a box of the picture touches."""
        return _rescaled(_moved(box, -self.box.left, -self.box.top), self.box.shape, self.shape)

    def to_picture(self, box: Box) -> Box:
        return _moved(_rescaled(box, self.shape, self.box.shape), self.box.left, self.box.top)

    def codes(self, hints: Hints) -> NDArray[np.uint8]:
        """The hints on the working grid. A pixel that has both scribbles counts as figure."""
        codes = np.full(self.shape, GROUND, np.uint8)
        codes[self.to_grid(hints.box or self.box).slices] = FREE
        for scribble, code in ((hints.ground, GROUND), (hints.figure, FIGURE)):
            if scribble is not None:
                codes[self.strongest(scribble)] = code
        if self.present is not None:
            codes[~self.present] = ABSENT
        return codes

    def enlarged(self, figure: NDArray[np.float32], threads: int) -> NDArray[np.float32]:
        """A probability on the working grid, brought to the picture's size; 0 outside the box."""
        if self.shape != self.box.shape:
            coarse, span = self.pixels, np.divide(self.box.shape, self.shape)
            for octave, fine in reversed(list(enumerate(self.pyramid))):
                down, across = 2**octave / span
                figure = core.upsample_along_edges(figure, coarse, fine, down, across, threads)
                coarse, span = fine, np.full(2, 2**octave)
        if self.box.shape == self.picture_shape:
            return figure
        whole = np.zeros(self.picture_shape, np.float32)
        whole[self.box.slices] = figure
        return whole


def _strongest(array: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    rows, cols = (np.arange(new) * old // new for old, new in zip(array.shape, shape, strict=True))
    ends = np.maximum(np.append(rows[1:], len(array)), rows + 1)
    # Down the rows, `reduceat` would step through memory column by column.
    bands = np.array([array[top:end].max(axis=0) for top, end in zip(rows, ends, strict=True)])
    return np.maximum.reduceat(bands, cols, axis=1)


def _moved(box: Box, across: int, down: int) -> Box:
    return Box(box.left + across, box.top + down, box.right + across, box.bottom + down)


def _rescaled(box: Box, old: tuple[int, int], new: tuple[int, int]) -> Box:
    left, top = box.left * new[1] // old[1], box.top * new[0] // old[0]
    right, bottom = -(-box.right * new[1] // old[1]), -(-box.bottom * new[0] // old[0])
    return Box(left, top, right, bottom)
