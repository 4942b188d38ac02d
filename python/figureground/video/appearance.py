"""What the figure and its ground have looked like: samples of the object network's features."""

from collections import deque

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats, Mask
from figureground.extraction.window import Window
from figureground.models.objects import ObjectModel

_EVERY, _KEPT = 3, 4  # frames between samplings, and samplings
_SAMPLES = 320  # of the ground, from one frame
_WEIGHTS = 1.0, 1.4, 0.5  # of the fine features, the coarse ones, and colour
_GAIN, _SUREST = 12.0, 4.0  # log-odds: for a cosine's lead of 1, and at the most


class Appearance:
    """Samples of the first frame, which the user vouched for, and of a few recent ones."""

    def __init__(self, model: ObjectModel, window: Window, mask: Mask, threads: int) -> None:
        self._model = model
        raw = self._features(window, threads)
        self._centre = [part.mean(axis=(0, 1)) for part in raw]
        self._spread = [part.std(axis=(0, 1)) + 0.3 * part.std() + 1e-2 for part in raw]
        self._cells = self._normalised(raw)
        self._first = _samples(self._cells, mask, 2 * _SAMPLES)
        self._recent: deque[tuple[Floats, Floats]] = deque(maxlen=_KEPT)
        self._frames = 0

    def _features(self, window: Window, threads: int) -> list[Floats]:
        fine, coarse = self._model.describe(window.pixels, threads)
        colours = core.halve(core.halve(core.halve(window.pixels, 1), 1), 1)
        return [fine, coarse, np.divide(colours, 64, dtype=np.float32)]

    def _normalised(self, raw: list[Floats]) -> Floats:
        """A unit vector for each cell of 8×8 pixels."""
        fine, coarse, colours = (
            (part - centre) * (weight / spread / part.shape[2] ** 0.5)
            for part, centre, spread, weight in zip(
                raw, self._centre, self._spread, _WEIGHTS, strict=True
            )
        )
        joined = np.dstack([fine, coarse.repeat(2, 0).repeat(2, 1), colours])
        return joined / np.sqrt(np.einsum("rcf,rcf->rc", joined, joined) + 1e-6)[..., None]

    def evidence(self, window: Window, threads: int) -> Floats:
        """Log-odds: how much nearer each place is to a sample of the figure than of the ground."""
        cells = self._cells = self._normalised(self._features(window, threads))
        figure, ground = (
            core.nearest_cosines(cells, np.concatenate(side))
            for side in zip(self._first, *self._recent, strict=True)
        )
        return core.resize(_GAIN * (figure - ground), *window.shape, 1).clip(-_SUREST, _SUREST)

    def remember(self, mask: Mask) -> None:
        """The figure, in the window that `evidence` was last given."""
        self._frames += 1
        if self._frames % _EVERY == 0:
            self._recent.append(_samples(self._cells, mask, _SAMPLES))


def _samples(cells: Floats, mask: Mask, most: int) -> tuple[Floats, Floats]:
    """Of the figure and of the ground, without the cells that they share."""
    rows, columns = cells.shape[:2]
    share = mask.reshape(rows, -1, columns, mask.shape[1] // columns).mean(axis=(1, 3))
    figure, ground = cells[share >= min(0.5, share.max())], cells[share < 0.1]
    return figure[:: 1 + 2 * len(figure) // most], ground[:: 1 + len(ground) // most]
