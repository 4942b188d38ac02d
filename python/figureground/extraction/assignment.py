"""What goes into the Sampling-Expectation loop, and what comes out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground.extraction.colours import ColourModel
from figureground.extraction.hints import Hints
from figureground.extraction.window import Pyramid, Window
from figureground.io.picture import Picture
from figureground.models.loading import object_model
from figureground.models.objects import ObjectModel


@dataclass(frozen=True)
class Request:
    """The checked arguments that every method takes."""

    pyramid: Pyramid
    hints: Hints = field(default_factory=Hints)
    colours: ColourModel | None = None
    seed: int = 0
    threads: int = 1
    own_model: ObjectModel | None = None  # None keeps the shipped one out of a pickle

    @property
    def picture(self) -> Picture:
        return self.pyramid.picture

    @property
    def model(self) -> ObjectModel:
        return object_model(self.own_model)

    def remembered_colours(self, window: Window) -> NDArray[np.float32] | None:
        """What an earlier picture's colours say about each working pixel, in log-odds."""
        if self.colours is None:
            return None
        return self.colours.log_ratio(Picture(window.pixels), threads=self.threads)


@dataclass(frozen=True)
class Assignment:
    window: Window
    figure: NDArray[np.float32]  # P_fg, on the window's working grid
    colours: ColourModel
    significance: float
    rounds: int
    scale: float | None = None

    @classmethod
    def from_core(cls, window: Window, result: Any, scale: float | None = None) -> Assignment:
        figure, (samples, weights, bandwidth), significance, rounds = result
        colours = ColourModel(samples, weights, tuple(bandwidth))
        return cls(window, figure, colours, significance, rounds, scale)
