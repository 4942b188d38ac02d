"""The result of `extract`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from figureground._base import scaling
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Bytes, Floats, Mask, PathLike
from figureground.extraction import compositing
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import Box
from figureground.extraction.colours import ColourModel
from figureground.extraction.hair import matted
from figureground.extraction.hints import Hints
from figureground.extraction.matting import UNKNOWN
from figureground.extraction.sources import Source
from figureground.io import encoding
from figureground.io.picture import resized

_NOTEBOOK_SIDE = 768
_SPECK = 3e-4  # of the window: smaller islands and holes go
_LEAST_SPECK = 20  # pixels
_OVER_A_HALF = np.nextafter(np.float32(0.5), np.float32(1))


@dataclass(frozen=True)
class Origin:
    """How a cutout was made, so that more hints can be added to it."""

    request: Request
    method: str = "guided"
    source: Source | None = None  # of the Gestalt prior; None is the object network
    analysis: Any = None


@dataclass(frozen=True, eq=False, repr=False)
class Cutout:
    """A figure, cut from its ground. Pass it back to `extract` to correct it with more hints.

    Its maps are (H, W), and each is made when it is first read.

    Attributes:
        confidence: The IoU with the true figure that it expects of itself, from 0 to 1.
        box: The (left, top, right, bottom) that was given or searched, if any. All else is ground.
        colours: The colours of the figure and of the ground, for use on the next picture.
            Given `colours=` and no hint, they are the given ones.
        significance: How well colour tells the two apart, in bits, from 0 to 1.
        rounds: How often the Sampling-Expectation loop ran.
        scale: For "kde", the chosen standard deviation of the start, in half-sides of the box.
    """

    confidence: float
    box: tuple[int, int, int, int] | None
    colours: ColourModel
    significance: float
    rounds: int
    scale: float | None
    _assignment: Assignment
    _origin: Origin
    _fixed_mask: Mask | None = None

    @classmethod
    def of(cls, result: Assignment, confidence: float, box: Box | None, origin: Origin) -> Cutout:
        request = origin.request
        # Colours learned from a figure that no one has confirmed would drift from frame to frame.
        colours = result.colours if request.hints or request.colours is None else request.colours
        facts = result.significance, result.rounds, result.scale
        return cls(confidence, box and box[:], colours, *facts, result, origin)

    def __repr__(self) -> str:
        share, shape = self.mask.mean(), self.mask.shape
        return f"<Cutout of {share:.1%} of shape {shape}, confidence {self.confidence:.2f}>"

    def _repr_png_(self) -> bytes:
        scale = min(_NOTEBOOK_SIDE / max(self.mask.shape), 1)
        rows, columns = (max(round(side * scale), 1) for side in self.mask.shape)
        small = resized(self.rgba(), (rows, columns))
        return encoding.png_bytes(small, self._origin.request.picture.profile)

    @property
    def _hints(self) -> Hints:
        return replace(self._origin.request.hints, box=self.box and Box(*self.box))

    @cached_property
    def mask(self) -> Mask:
        """Where `probability` is above one half."""
        if self._fixed_mask is not None:
            return self._fixed_mask
        request, window = self._origin.request, self._assignment.window
        inside = window.enlarged(self._assignment.figure, request.threads, as_mask=True)
        least = max(_SPECK * inside.size, min(_LEAST_SPECK, inside.size / 100))
        core.remove_specks(inside.view(np.uint8), least, request.threads)
        mask = window.placed(inside)
        self._hints.impose(mask, request.picture.mask)
        return mask

    @cached_property
    def probability(self) -> Floats:
        """The soft assignment of each pixel to the figure. It is doubt, not opacity."""
        request, window = self._origin.request, self._assignment.window
        soft = window.enlarged(self._assignment.figure, request.threads)
        specks = (soft > 0.5) != (inside := self.mask[window.box.slices])
        soft[specks] = np.where(inside[specks], _OVER_A_HALF, 0.5)
        probability = window.placed(soft)
        self._hints.impose(probability, request.picture.mask)
        return probability

    @cached_property
    def alpha(self) -> Floats:
        """Opacity, from 0 to 1: the last channel of `rgba()`."""
        return np.divide(self.rgba()[..., 3], 255, dtype=np.float32)

    @cached_property
    def trimap(self) -> Bytes:
        """0 for ground, 255 for figure, and 128 over hair and for a pixel beside a hard edge."""
        alpha = np.pad(self._matted(self._origin.request.threads)[..., 3], 1, "edge")
        sides = (
            alpha[1:-1, 1:-1],
            alpha[:-2, 1:-1],
            alpha[2:, 1:-1],
            alpha[1:-1, :-2],
            alpha[1:-1, 2:],
        )
        figure, touched = np.minimum.reduce(sides) == 255, np.maximum.reduce(sides) > 0
        return figure * np.uint8(255 - UNKNOWN) + touched * np.uint8(UNKNOWN)

    def _matted(self, threads: int) -> Bytes:
        pyramid, hints = self._origin.request.pyramid, self._hints
        pixels, present = pyramid.octave(0, threads), pyramid.picture.mask
        rgba = matted(pyramid, self.mask, threads)
        words = rgba.view(np.uint32)[..., 0]
        replace(hints, figure=hints.figure[:0]).impose(words, present)
        rgba.reshape(-1, 4)[hints.figure] = np.insert(
            pixels.reshape(-1, 3)[hints.figure], 3, 255, 1
        )
        return rgba

    def rgba(self, *, threads: int | None = None) -> Bytes:
        """(H, W, 4): the figure on a transparent ground, with hair matted; not premultiplied.

        Where pixels are mixed the colours are the figure's own, with the ground's share taken out.
        Transparent pixels are black.
        """
        rgba = self._matted(thread_count(threads))
        if (own := self._origin.request.picture.alpha) is not None:
            rgba[..., 3] = scaling.quantised(rgba[..., 3] / np.float32(255) * own)
            rgba[rgba[..., 3] == 0] = 0
        return rgba

    def save(
        self,
        path: PathLike,
        *,
        background: compositing.Background = None,
        crop: bool = False,
        margin: float = 0,
        threads: int | None = None,
    ) -> None:
        """Write the figure at the photo's own depth, with its profile and print size.

        Args:
            path: Ends in .png, .webp or .tif; or with a background, .jpg.
            background: None is transparent. Or a colour, as in "white", "#fe9" or (255, 238, 153);
                "blur" for the photo itself, blurred; or a picture, which is scaled to cover it.
            crop: Keep only the figure's bounding box.
            margin: Around that box, in pixels; or below 1, as a share of its longer side.
        """
        picture, threads = self._origin.request.picture, thread_count(threads)
        layout = compositing.Layout.checked(background, crop, margin)
        encoding.format_of(path, (1, 1) if crop else picture.shape, alpha=background is None)
        samples = layout.composed(picture, self.rgba(threads=threads), threads)
        encoding.write_image(path, samples, profile=picture.profile, dpi=picture.dpi)
