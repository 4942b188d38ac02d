"""Where the Gestalt prior gets its cues: from a detector, or from maps that already exist."""

from dataclasses import dataclass
from typing import NamedTuple

from figureground._base.types import Floats, Labels
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.window import Window, bounded_shape
from figureground.models.base import Model
from figureground.models.cues import Cues, detect_cues
from figureground.models.loading import cue_model
from figureground.segmentation.scene import Scene

_SIDE = 256  # of the square to which a box is stretched for a detector
_MAP_SIDE = 320  # the area, as a square's side, to which given maps are shrunk


class WindowCues(NamedTuple):
    """On a window's working grid."""

    window: Window
    cues: Cues
    ownership_trust: float
    order: Floats | None = None
    basins: Labels | None = None


@dataclass(frozen=True)
class Detector:
    """Runs on each window afresh, so that a small figure is seen as large as any other."""

    model: Model | str  # a shipped model goes by its name, so that a pickled result stays small

    def cues(self, request: Request, box: Box | None) -> WindowCues:
        whole = request.picture.shape
        shape = (_SIDE, _SIDE) if box else bounded_shape(whole, _SIDE, enlarge=True)
        window = Window.of(request.pyramid, box or frame(whole), shape, request.threads)
        model = cue_model(self.model)
        found = detect_cues(window.pixels, model, dark_field=False, threads=request.threads)
        return WindowCues(window, found, model.settings.ownership_trust)


@dataclass(frozen=True)
class Maps:
    """Maps of the whole picture, which are only cropped and shrunk."""

    contours: Floats  # at the picture's size; the others may be coarser
    ownership: Floats | None
    figure: Floats | None
    ownership_trust: float = 1
    order: Floats | None = None
    basins: Labels | None = None

    @classmethod
    def of_cues(cls, cues: Cues) -> Maps:
        return cls(cues.edges, cues.ownership, cues.figure)

    @classmethod
    def of_scene(cls, scene: Scene) -> Maps:
        kept = (None, None) if scene.cues is None else (scene.cues.ownership, scene.cues.figure)
        trust = scene.settings.ownership_trust
        return cls(scene.boundaries, *kept, trust, scene.order, scene.hierarchy.leaves)

    def cues(self, request: Request, box: Box | None) -> WindowCues:
        box = box or frame(request.picture.shape)
        window = Window.of(
            request.pyramid, box, bounded_shape(box.shape, _MAP_SIDE), request.threads
        )
        ownership, figure, order, basins = (
            None if values is None else window.nearest(values)
            for values in (self.ownership, self.figure, self.order, self.basins)
        )
        ownership = None if ownership is None else ownership.clip(-1, 1)
        found = Cues(window.strongest(self.contours), ownership, figure=figure, copy=False)
        return WindowCues(window, found, self.ownership_trust, order, basins)


Source = Detector | Maps
