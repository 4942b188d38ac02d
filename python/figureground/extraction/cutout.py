"""The result of `extract`."""

from __future__ import annotations

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import PathLike
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.colours import ColourModel
from figureground.extraction.guided import Analysis
from figureground.extraction.sources import Source
from figureground.io.files import atomic_write

_NOTEBOOK_SIZE = (768, 768)
_LARGEST_PNG_PROFILE = 1 << 20  # bytes; Pillow refuses to open a file with more
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},  # higher levels take longer than extraction
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 0},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}


def save_options(path: PathLike) -> dict[str, Any]:
    """Pillow's options for a lossless file with transparency, of the kind that `path` names."""
    if (options := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise ValueError(f"cannot write {path}: expected a name ending in {', '.join(_FORMATS)}")
    return options


@dataclass(frozen=True)
class Origin:
    """How a cutout was made, so that more hints can be added to it."""

    request: Request
    method: str
    source: Source
    analysis: Analysis | None


@dataclass(frozen=True, eq=False, repr=False)
class Cutout:
    """A figure, cut from its ground. Pass it back to `extract` to correct it with more hints.

    Attributes:
        mask: (H, W) bool: where `probability` is above one half.
        probability: (H, W) float32: the soft assignment of each pixel to the figure.
        box: The (left, top, right, bottom) that was given or found, if any. All else is ground.
        colours: The colours of the figure and of the ground, for use on the next picture.
            Given `colours=` and no hint, they are the given ones.
        significance: How well colour tells the two apart, in bits, from 0 to 1.
        rounds: How often the Sampling-Expectation loop ran.
        scale: For "kde", the chosen standard deviation of the start, in half-sides of the box.
    """

    mask: NDArray[np.bool_]
    probability: NDArray[np.float32]
    box: tuple[int, int, int, int] | None
    colours: ColourModel
    significance: float
    rounds: int
    scale: float | None
    _origin: Origin

    def __repr__(self) -> str:
        return f"<Cutout of {self.mask.mean():.1%} of shape {self.mask.shape}, box {self.box}>"

    def _repr_png_(self) -> bytes:
        picture, file = Image.fromarray(self.rgba()), io.BytesIO()
        picture.thumbnail(_NOTEBOOK_SIZE)
        picture.save(file, **self._save_options("cutout.png"))
        return file.getvalue()

    def rgba(self, *, threads: int | None = None) -> NDArray[np.uint8]:
        """(H, W, 4): the figure on a transparent ground, with a soft edge; not premultiplied.

        Along the edge the colours are the figure's own, with the ground's share taken out.
        Transparent pixels are black.
        """
        picture, hints = self._origin.request.picture, self._origin.request.hints
        pixels = picture.rgb8()
        rgba = core.cut_out(pixels, self.mask, picture.mask, thread_count(threads))
        (frame(picture.shape) if self.box is None else Box(*self.box)).clear_outside(rgba)
        if hints.ground is not None:
            rgba.view(np.uint32)[hints.ground] = 0
        if hints.figure is not None:
            marked = np.flatnonzero(hints.figure)
            rgba.reshape(-1, 4)[marked] = np.insert(pixels.reshape(-1, 3)[marked], 3, 255, axis=1)
        return rgba

    def save(self, path: PathLike, *, threads: int | None = None) -> None:
        """Write `rgba()` as PNG, WebP or TIFF, by the name's ending, with the photo's profile."""
        options = self._save_options(path)
        with atomic_write(path) as file:
            Image.fromarray(self.rgba(threads=threads)).save(file, **options)

    def _save_options(self, path: PathLike) -> dict[str, Any]:
        options, profile = save_options(path), self._origin.request.picture.profile or b""
        unreadable = options["format"] == "PNG" and len(profile) > _LARGEST_PNG_PROFILE
        return options if unreadable else options | {"icc_profile": profile}
