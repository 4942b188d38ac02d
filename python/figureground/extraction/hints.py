"""What the user says about where the figure is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.types import Shape
from figureground.extraction.boxes import Box, frame
from figureground.io.picture import Picture

#: Pixels by their number in raster order, ascending. A click is a scribble of one pixel.
Marks = NDArray[np.int32]


def _no_marks() -> Marks:
    return np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Hints:
    """Hints that agree with each other, and lie on pixels that take part."""

    box: Box | None = None
    figure: Marks = field(default_factory=_no_marks)
    ground: Marks = field(default_factory=_no_marks)

    def __bool__(self) -> bool:
        return self.box is not None or self.figure.size + self.ground.size > 0

    @classmethod
    def checked(cls, picture: Picture, box: Any, **given: ArrayLike | None) -> Hints:
        """From the arguments of `extract`."""
        figure, ground = (
            _marks(side, given[side], given[f"{side}_points"], picture)
            for side in ("figure", "ground")
        )
        if (both := np.intersect1d(figure, ground, assume_unique=True)).size:
            raise ValueError(
                f"figure and ground both mark {_describe(both, picture.shape)}, "
                "expected them not to overlap"
            )
        return cls(None if box is None else Box.checked(box, picture.shape), figure, ground)

    def added(self, new: Hints, picture: Picture) -> Hints:
        """These hints and newer ones, which paint over them."""
        hints = Hints(
            new.box or self.box,
            _painted(self.figure, new.figure, erased=new.ground),
            _painted(self.ground, new.ground, erased=new.figure),
        )
        hints._check_room(picture)
        return hints

    def _check_room(self, picture: Picture) -> None:
        shape = picture.shape
        box = self.box or frame(shape)
        if (stray := self.figure[~box.holds(self.figure, shape)]).size:
            raise ValueError(
                f"figure marks {_describe(stray, shape)}, outside box {tuple(box)}; "
                "expected the box to hold the whole figure"
            )
        free = box.area if picture.mask is None else np.count_nonzero(picture.mask[box.slices])
        if free == 0:
            raise ValueError(
                f"box {tuple(box)} holds only masked or transparent pixels, expected some others"
            )
        if np.count_nonzero(box.holds(self.ground, shape)) == free:
            where = "the image" if self.box is None else f"box {tuple(box)}"
            raise ValueError(f"ground covers all of {where}, expected room for a figure")

    def impose(self, figure: NDArray[Any], present: NDArray[np.bool_] | None) -> None:
        """Set a full-size mask, probability or alpha to 0 or 1 wherever it is known."""
        if self.box is not None:
            self.box.clear_outside(figure)
        if present is not None:
            figure *= present
        figure.flat[self.ground], figure.flat[self.figure] = 0, 1


def _marks(
    side: str, scribble: ArrayLike | None, points: ArrayLike | None, picture: Picture
) -> Marks:
    marks = _no_marks() if points is None else _points(f"{side}_points", points, picture.shape)
    if scribble is not None:
        shape = np.shape(scribble)
        if shape != picture.shape and shape in ((2,), (*shape[:1], 2)):
            raise ValueError(
                f"{side} looks like points, expected an array of shape {picture.shape}; "
                f"pass points as {side}_points="
            )
        painted = checks.mask(side, scribble, picture.shape)
        painted.flat[marks] = True
        marks = np.flatnonzero(painted).astype(np.int32)
    if picture.mask is None:
        return marks
    kept = marks[picture.mask.flat[marks]]
    if side == "figure" and marks.size and not kept.size:
        raise ValueError("figure marks only masked or transparent pixels, expected some others")
    return kept


def _points(name: str, points: ArrayLike, shape: Shape) -> Marks:
    array = checks.real_array(name, points)
    if array.size and (array.ndim > 2 or array.shape[-1:] != (2,) or array.dtype == bool):
        raise ValueError(f"{name} has shape {array.shape}, expected a list of (row, column)")
    places = array.reshape(-1, 2)
    if (off := ~((places >= 0) & (places < shape)).all(axis=1)).any():
        raise ValueError(
            f"{name} has {tuple(places[off][0].tolist())}, expected (row, column) within an image "
            f"of {shape[0]} rows and {shape[1]} columns"
        )
    if places.dtype.kind == "f" and (places <= 1).all() and (places % 1).any() and min(shape) > 2:
        raise ValueError(f"{name} are all within 0..1, expected pixels, not shares of the sides")
    rows, columns = places.astype(np.int32).T
    return np.unique(rows * shape[1] + columns)


def _painted(old: Marks, new: Marks, *, erased: Marks) -> Marks:
    old = np.setdiff1d(old, erased, assume_unique=True) if old.size and erased.size else old
    return np.union1d(old, new) if old.size and new.size else new if new.size else old


def _describe(marks: Marks, shape: Shape) -> str:
    row, column = divmod(int(marks[0]), shape[1])
    return f"{marks.size} pixel{'s' * (marks.size != 1)}, the first at row {row}, column {column}"
