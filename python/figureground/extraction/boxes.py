"""Rectangles of pixels."""

import numbers
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from figureground._base import checks


class Box(NamedTuple):
    """As in Pillow: the right column and the bottom row lie outside."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def checked(cls, box: Any, shape: tuple[int, int]) -> Box:
        """A user's box, rounded to pixels and clipped to the image."""
        if not isinstance(box, tuple | list | np.ndarray) or len(box) != 4:
            raise TypeError(f"box is {box!r}, expected (left, top, right, bottom)")
        sides = tuple(checks.number("a side of box", side, -np.inf) for side in box)
        whole = all(isinstance(side, numbers.Integral) for side in box)
        if not whole and all(abs(side - 0.5) < 1 for side in sides) and min(shape) > 2:
            raise ValueError(f"box is {sides}, expected pixels, not shares of the width and height")
        given = cls(*map(round, sides))
        if min(given.shape) <= 0:
            raise ValueError(
                f"box {tuple(given)} is empty, expected (left, top, right, bottom) "
                "with left < right and top < bottom"
            )
        clipped = given.clipped(shape)
        if min(clipped.shape) <= 0:
            raise ValueError(
                f"box {tuple(given)} lies off the image, "
                f"expected it to overlap {tuple(frame(shape))}"
            )
        return clipped

    @classmethod
    def around(cls, mask: NDArray[np.bool_]) -> Box:
        """The smallest box around a mask that is not empty."""
        rows, cols = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        return cls(int(cols[0]), int(rows[0]), int(cols[-1]) + 1, int(rows[-1]) + 1)

    @classmethod
    def around_marks(cls, marks: NDArray[np.int32], shape: tuple[int, int]) -> Box:
        rows, cols = np.divmod(marks, shape[1])
        return cls(int(cols.min()), int(rows.min()), int(cols.max()) + 1, int(rows.max()) + 1)

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def clipped(self, shape: tuple[int, int]) -> Box:
        left, top, right, bottom = self
        return Box(max(left, 0), max(top, 0), min(right, shape[1]), min(bottom, shape[0]))

    def grown(self, share: float, shape: tuple[int, int]) -> Box:
        """Larger on each side by a share of its height or width, within an image of `shape`."""
        down, across = (max(1, round(share * side)) for side in self.shape)
        left, top, right, bottom = self
        return Box(left - across, top - down, right + across, bottom + down).clipped(shape)

    def joined(self, other: Box) -> Box:
        return Box(
            *map(min, self[:2], other[:2], strict=True), *map(max, self[2:], other[2:], strict=True)
        )

    def overlap(self, other: Box) -> float:
        """Their IoU."""
        shared = Box(
            *map(max, self[:2], other[:2], strict=True), *map(min, self[2:], other[2:], strict=True)
        )
        return shared.area / (self.area + other.area - shared.area) if min(shared.shape) > 0 else 0

    def moved(self, across: int, down: int) -> Box:
        return Box(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def rescaled(self, old: tuple[int, int], new: tuple[int, int]) -> Box:
        """The pixels of a grid of shape `new` that it touches."""
        left, top = self.left * new[1] // old[1], self.top * new[0] // old[0]
        return Box(left, top, -(-self.right * new[1] // old[1]), -(-self.bottom * new[0] // old[0]))

    def holds(self, marks: NDArray[np.int32], shape: tuple[int, int]) -> NDArray[np.bool_]:
        """Which of some pixels, by their number in raster order, lie within."""
        rows, cols = np.divmod(marks, shape[1])
        return (rows >= self.top) & (rows < self.bottom) & (cols >= self.left) & (cols < self.right)

    def clear_outside(self, array: NDArray[Any]) -> None:
        array[: self.top] = array[self.bottom :] = 0
        array[:, : self.left] = array[:, self.right :] = 0


def frame(shape: tuple[int, int]) -> Box:
    return Box(0, 0, shape[1], shape[0])
