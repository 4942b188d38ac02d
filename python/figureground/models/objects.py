"""The object network: a view and its hints go in, and one object's mask comes out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import numpy as np

from figureground._base.types import Bytes, Floats, PathLike
from figureground.io import archive
from figureground.models import runtime
from figureground.models.base import FORMAT, Arrays

ARCHITECTURE = "object-network-2"
DESCRIBER = "-features"  # ends the name of the graph of an architecture's backbone alone
BOX, FIGURE, GROUND, PRIOR = range(4)  # the planes of hints, each 0 or 1
WHOLE, PART, STUFF = range(3)  # what a mask may be of
CLICK_RADIUS = 1 / 64  # of a view's side
CONFIDENCE_FEATURES = 10  # see `extraction.confidence`
CELL = 8  # pixels: the stride of detections


class Detections(NamedTuple):
    """For each cell of a view, and whatever the hints: the whole object that the cell lies on."""

    scores: Floats  # (H/8, W/8): the IoU that it expects of the box; 0 off any object
    reaches: Floats  # (H/8, W/8, 4): pixels to the box's left, top, right and bottom

    @property
    def boxes(self) -> Floats:
        """(H/8, W/8, 4), in the view's pixels."""
        y, x = np.indices(self.scores.shape, np.float32) * CELL + CELL // 2 + 0.5
        return np.dstack([x, y, x, y]) + self.reaches * np.array([-1, -1, 1, 1], np.float32)

    def mirrored(self) -> Detections:
        return Detections(self.scores[:, ::-1], self.reaches[:, ::-1, [2, 1, 0, 3]])


class Prediction(NamedTuple):
    log_odds: Floats  # (side, side)
    expected_iou: float  # as log-odds, before calibration
    kinds: Floats  # the probabilities of WHOLE, PART and STUFF
    detections: Detections


@dataclass(frozen=True, eq=False)
class ObjectModel:
    """The weights with which `extract`, `objects` and `track` select an object."""

    kind: ClassVar[str] = "objects"

    network: runtime.Network = field(repr=False)
    calibration: Floats = field(repr=False)  #: of a logistic regression onto the true IoU

    @property
    def architecture(self) -> str:
        return self.network.architecture

    def predict(self, view: Bytes, hints: Bytes, threads: int) -> Prediction:
        """`view` is sRGB, with sides that are multiples of 32, and `hints` is (4, H, W)."""
        log_odds, expected_iou, kinds, *found = self.network.run(threads, image=view, hints=hints)
        return Prediction(log_odds, float(expected_iou), kinds, Detections(*found))

    def describe(self, view: Bytes, threads: int) -> list[Floats]:
        """The backbone's features at strides 8 and 16, channels last, that no hint has touched."""
        hints = np.zeros((4, *view.shape[:2]), np.uint8)
        return self.network.run(threads, DESCRIBER, image=view, hints=hints)

    def to_arrays(self) -> Arrays:
        return {**self.network.packed(), "calibration": self.calibration}

    @classmethod
    def from_arrays(cls, architecture: str, arrays: Arrays) -> Self:
        calibration = archive.take(arrays, "calibration", np.float32, (CONFIDENCE_FEATURES,))
        return cls(runtime.Network.from_arrays(architecture, arrays), calibration)

    def save(self, path: PathLike) -> None:
        header = {"kind": self.kind, "architecture": self.architecture}
        archive.write(path, FORMAT, header, self.to_arrays())


def draw_click(plane: Bytes, row: float, column: float) -> None:
    """Marks a disc, whose centre is in shares of the plane's height and width."""
    down, across = (
        (np.arange(n) + 0.5) / n - at for n, at in zip(plane.shape, (row, column), strict=True)
    )
    rows, columns = (np.flatnonzero(np.abs(offset) < CLICK_RADIUS) for offset in (down, across))
    plane[np.ix_(rows, columns)] |= np.hypot(down[rows, None], across[columns]) < CLICK_RADIUS
