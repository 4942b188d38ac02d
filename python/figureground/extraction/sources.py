"""Where the guided method gets its cues: from a detector, or from maps that already exist."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import Floats
from figureground.extraction.boxes import Box, frame
from figureground.extraction.window import Window, bounded_shape
from figureground.io.images import Picture
from figureground.models.base import Model
from figureground.models.cues import Cues, detect_cues
from figureground.segmentation.scene import Scene

_SIDE = 256  # the network learned its figures on views of this size
_MAP_SIDE = 320  # the area, as a square's side, to which given maps are shrunk
_SUREST = 1e-3  # how near to 0 and 1 a figure map is believed


@dataclass(frozen=True)
class WindowCues:
    """Cues on a window's working grid."""

    window: Window
    contours: Floats
    ownership: Floats | None
    figure: Floats | None  # in log-odds
    order: Floats | None = None
    basins: NDArray[np.int32] | None = None  # by default, those of the contours
    classic: bool = False


@dataclass(frozen=True)
class Detector:
    """Runs on each window afresh, so that a small figure is seen as large as any other."""

    model: Model | str  # a shipped model goes by its name, so that a pickled result stays small

    def cues(self, picture: Picture, box: Box | None, threads: int) -> WindowCues:
        shape = (_SIDE, _SIDE) if box else bounded_shape(picture.shape, _SIDE, enlarge=True)
        window = Window.of(picture, box or frame(picture.shape), shape, threads)
        cues = detect_cues(window.pixels, self.model, threads=threads)
        figure = None if cues.figure is None else _log_odds(cues.figure)
        return WindowCues(window, cues.edges, cues.ownership, figure, classic=figure is None)


@dataclass(frozen=True)
class Maps:
    """Maps of the whole picture, which are only cropped and shrunk."""

    contours: Floats  # at the picture's size; the others may be coarser
    ownership: Floats | None
    figure: Floats | None
    order: Floats | None = None
    basins: NDArray[np.int32] | None = None

    @classmethod
    def of_cues(cls, cues: Cues) -> "Maps":
        return cls(cues.edges, cues.ownership, cues.figure)

    @classmethod
    def of_scene(cls, scene: Scene) -> "Maps":
        kept = (None, None) if scene.cues is None else (scene.cues.ownership, scene.cues.figure)
        return cls(scene.boundaries, *kept, scene.order, scene.hierarchy.leaves)

    def cues(self, picture: Picture, box: Box | None, threads: int) -> WindowCues:
        box = box or frame(picture.shape)
        window = Window.of(picture, box, bounded_shape(box.shape, _MAP_SIDE), threads)
        ownership, figure, order, basins = (
            None if values is None else window.nearest(values)
            for values in (self.ownership, self.figure, self.order, self.basins)
        )
        contours = window.strongest(self.contours)
        ownership = None if ownership is None else ownership.clip(-1, 1)
        log_odds = None if figure is None else _log_odds(figure)
        return WindowCues(window, contours, ownership, log_odds, order, basins)


Source = Detector | Maps


def _log_odds(figure: Floats) -> Floats:
    return np.log((figure + _SUREST) / (1 + _SUREST - figure))
