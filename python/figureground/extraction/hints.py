"""What the user says about where the figure is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground.extraction.boxes import Box, frame
from figureground.io.images import Picture

Scribble = NDArray[np.bool_] | None  # None in place of one without pixels


@dataclass(frozen=True)
class Hints:
    """Hints that agree with each other, and lie on pixels that take part."""

    box: Box | None = None
    figure: Scribble = None
    ground: Scribble = None

    def added(
        self, picture: Picture, box: Any, figure: ArrayLike | None, ground: ArrayLike | None
    ) -> "Hints":
        """These hints and a user's new ones, which paint over them."""
        new_figure, new_ground = _read("figure", figure, picture), _read("ground", ground, picture)
        if new_figure is not None and new_ground is not None:
            both = new_figure & new_ground
            if both.any():
                raise ValueError(
                    f"figure and ground both mark {_describe(both)}, expected them not to overlap"
                )
        hints = Hints(
            self.box if box is None else Box.checked(box, picture.shape),
            _painted(self.figure, new_figure, erased=new_ground),
            _painted(self.ground, new_ground, erased=new_figure),
        )
        hints._check_room(picture)
        return hints

    def _check_room(self, picture: Picture) -> None:
        box = self.box or frame(picture.shape)
        if self.figure is not None and not box.holds(self.figure):
            raise ValueError(
                f"figure marks {_describe(box.outside(self.figure))}, outside box {tuple(box)}; "
                "expected the box to hold the whole figure"
            )
        free = None if picture.mask is None else picture.mask[box.slices]
        if free is not None and not free.any():
            raise ValueError(
                f"box {tuple(box)} holds only masked or transparent pixels, expected some others"
            )
        if self.ground is not None:
            ground = self.ground[box.slices]
            if (ground if free is None else ground[free]).all():
                where = "the image" if self.box is None else f"box {tuple(box)}"
                raise ValueError(f"ground covers all of {where}, expected room for a figure")

    def impose(self, figure: NDArray[np.float32], present: NDArray[np.bool_] | None) -> None:
        """Set a full-size probability to 0 or 1 wherever it is known."""
        box = self.box or frame(figure.shape)
        box.clear_outside(figure)
        inside = figure[box.slices]
        if present is not None:
            inside *= present[box.slices]
        for scribble, value in ((self.ground, 0), (self.figure, 1)):
            if scribble is not None:
                np.copyto(inside, value, where=scribble[box.slices])


def _read(name: str, scribble: ArrayLike | None, picture: Picture) -> Scribble:
    if scribble is None:
        return None
    shape = np.shape(scribble)
    if shape != picture.shape and shape in ((2,), (*shape[:1], 2)):
        raise ValueError(
            f"{name} looks like points, expected an array of shape {picture.shape}: "
            "make one of zeros, and set [row, column] for each point"
        )
    marked = checks.mask(name, scribble, picture.shape)
    if not marked.any():
        return None
    if picture.mask is not None:
        marked &= picture.mask
        if name == "figure" and not marked.any():
            raise ValueError("figure marks only masked or transparent pixels, expected some others")
    return marked if marked.any() else None


def _painted(old: Scribble, new: Scribble, *, erased: Scribble) -> Scribble:
    if old is not None and erased is not None:
        old = old & ~erased
        old = old if old.any() else None
    if old is None or new is None:
        return new if old is None else old
    return old | new


def _describe(pixels: NDArray[np.bool_]) -> str:
    row, column = np.unravel_index(pixels.argmax(), pixels.shape)
    count = int(np.count_nonzero(pixels))
    return f"{count} pixel{'s' * (count != 1)}, the first at row {row}, column {column}"
