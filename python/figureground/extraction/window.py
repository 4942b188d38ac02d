"""The part of a picture that is worked on, at a bounded resolution, and the way back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask, Shape
from figureground.extraction.boxes import Box
from figureground.extraction.hints import Hints, Marks
from figureground.io import colour
from figureground.io.picture import Picture, sampled
from figureground.models.cue_network import STRIDE

FREE, FIGURE, GROUND, ABSENT = range(4)  # the core's `Hint`


def bounded_shape(shape: Shape, side: int, *, enlarge: bool = False) -> Shape:
    """`shape`, shrunk if need be to about the area of a square of `side`."""
    scale = side / math.sqrt(shape[0] * shape[1])
    scale = scale if enlarge else min(scale, 1)
    rows, cols = (min(max(1, round(scale * length)), 8 * side) for length in shape)
    return rows, cols


def network_shape(shape: Shape, side: int, *, enlarge: bool = False) -> Shape:
    """`bounded_shape`, with sides that a network takes."""
    sides = bounded_shape(shape, side, enlarge=enlarge)
    rows, columns = (STRIDE * max(round(length / STRIDE), 1) for length in sides)
    return rows, columns


class Pyramid:
    """A picture at its own size, at half of that, and so on. Octaves are made when first needed."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._octaves: dict[int, Bytes] = {}

    def __reduce__(self) -> tuple[type, tuple[Picture]]:
        return Pyramid, (self.picture,)

    def octave(self, number: int, threads: int) -> Bytes:
        if number not in self._octaves:
            finer = self.picture.rgb8() if number == 0 else self.octave(number - 1, threads)
            self._octaves[number] = finer if number == 0 else core.halve(finer, threads)
        return self._octaves[number]

    def crop(self, box: Box, number: int, threads: int) -> Bytes:
        left, top = box.left >> number, box.top >> number
        right, bottom = -(-box.right >> number), -(-box.bottom >> number)
        return self.octave(number, threads)[top:bottom, left:right]


@dataclass(frozen=True, eq=False)
class Window:
    """A box of a picture, stretched over a working grid."""

    pyramid: Pyramid
    box: Box
    octave: int  # the coarsest that is as fine as the grid
    own_pixels: Bytes  # RGB on the working grid, in the picture's colour space
    pixels: Bytes  # the same in sRGB

    @classmethod
    def of(cls, pyramid: Pyramid, box: Box, shape: Shape, threads: int) -> Window:
        """The box may grow up and to the left, to start on a pixel of the octave."""
        ratio = min(have // want for have, want in zip(box.shape, shape, strict=True))
        octave = max(ratio, 1).bit_length() - 1
        box = box._replace(left=box.left >> octave << octave, top=box.top >> octave << octave)
        height, width = (side / 2**octave for side in box.shape)
        crop = Image.fromarray(np.ascontiguousarray(pyramid.crop(box, octave, threads)))
        resized = crop.resize(shape[::-1], Image.Resampling.BICUBIC, (0, 0, width, height), 3)
        pixels = np.asarray(resized)
        return cls(pyramid, box, octave, pixels, colour.to_srgb(pixels, pyramid.picture.profile))

    @property
    def shape(self) -> Shape:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def picture_shape(self) -> Shape:
        return self.pyramid.picture.shape

    def strongest(self, full_size: NDArray[Any]) -> NDArray[Any]:
        """A map's maximum in each working pixel, which keeps thin lines."""
        array = full_size[self.box.slices]
        rows, cols = (
            np.arange(new) * old // new for old, new in zip(array.shape, self.shape, strict=True)
        )
        ends = np.maximum(np.append(rows[1:], len(array)), rows + 1)
        # Down the rows, `reduceat` would step through memory column by column.
        bands = np.array([array[top:end].max(axis=0) for top, end in zip(rows, ends, strict=True)])
        return np.maximum.reduceat(bands, cols, axis=1)

    def nearest(self, values: NDArray[Any]) -> NDArray[Any]:
        """A map of the whole picture, of any resolution, at the centre of each working pixel."""
        for axis, first in enumerate((self.box.top, self.box.left)):
            count = self.shape[axis]
            centres = first + (np.arange(count) + 0.5) * self.box.shape[axis] / count
            scaled = centres * values.shape[axis] / self.picture_shape[axis]
            values = values.take(scaled.astype(np.intp), axis)
        return values

    def _cells(self, marks: Marks, grid: Shape) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        rows, columns = np.divmod(marks.astype(np.intp), self.picture_shape[1])
        height, width = self.box.shape
        return (rows - self.box.top) * grid[0] // height, (columns - self.box.left) * grid[
            1
        ] // width

    def marked(self, marks: Marks) -> Mask:
        """The working pixels that any of the marks touch."""
        if not (inside := marks[self.box.holds(marks, self.picture_shape)]).size:
            return np.zeros(self.shape, bool)
        grid = min(self.shape[0], self.box.shape[0]), min(self.shape[1], self.box.shape[1])
        hit = np.zeros(grid, bool)
        hit[self._cells(inside, grid)] = True
        return sampled(hit, self.shape)

    def marks_on(self, mask: Mask, marks: Marks) -> Marks:
        """Those that lie on a mask of the working grid."""
        inside = marks[self.box.holds(marks, self.picture_shape)]
        return inside[mask[self._cells(inside, self.shape)]]

    def to_grid(self, box: Box) -> Box:
        """The working pixels that a box of the picture touches."""
        moved = box.moved(-self.box.left, -self.box.top)
        return moved.rescaled(self.box.shape, self.shape).clipped(self.shape)

    def to_picture(self, box: Box) -> Box:
        return box.rescaled(self.shape, self.box.shape).moved(self.box.left, self.box.top)

    def codes(self, hints: Hints) -> Bytes:
        """The hints on the working grid. A pixel that has both scribbles counts as figure."""
        codes = np.full(self.shape, GROUND, np.uint8)
        codes[self.to_grid(hints.box or self.box).slices] = FREE
        codes[self.marked(hints.ground)], codes[self.marked(hints.figure)] = GROUND, FIGURE
        if (present := self.pyramid.picture.mask) is not None:
            codes[~self.strongest(present)] = ABSENT
        return codes

    def enlarged(self, figure: Floats, threads: int, *, as_mask: bool = False) -> NDArray[Any]:
        """A probability on the working grid, at the size of the box; or where it is over a half."""
        if self.shape == self.box.shape:
            return figure > 0.5 if as_mask else figure.copy()
        coarse, span = self.own_pixels, np.divide(self.box.shape, self.shape)
        for octave in range(self.octave, -1, -1):
            fine, (down, across) = self.pyramid.crop(self.box, octave, threads), 2**octave / span
            if as_mask and octave == 0:
                return core.upsample_to_mask(figure, coarse, fine, down, across, threads).view(bool)
            figure = core.upsample_along_edges(figure, coarse, fine, down, across, threads)
            coarse, span = fine, np.full(2, 2**octave)
        return figure

    def placed(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values of the box's size, in a map of the picture's that is zero elsewhere."""
        if self.box.shape == self.picture_shape:
            return values
        whole = np.zeros(self.picture_shape, values.dtype)
        whole[self.box.slices] = values
        return whole
