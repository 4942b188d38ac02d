"""Turns a path, a Pillow image or an array into pixels in one form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from figureground import checks
from figureground.files import PathLike

ImageLike = PathLike | Image.Image | ArrayLike


@dataclass(frozen=True)
class Picture:
    """An upright image, and which of its pixels take part."""

    pixels: NDArray[np.uint8] | NDArray[np.float32]  # (H, W, 1 or 3), C order; floats are in 0..1
    mask: NDArray[np.bool_] | None = None  # None when every pixel takes part

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def rgb(self) -> NDArray[np.float32]:
        """(H, W, 3) in 0..1."""
        return np.ascontiguousarray(self.rgb8() / np.float32(255))

    def rgb8(self) -> NDArray[np.uint8]:
        """(H, W, 3) in 0..255."""
        return np.ascontiguousarray(np.broadcast_to(self.pixels, (*self.shape, 3)), np.uint8)


def load(
    image: ImageLike | Picture,
    *,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Picture:
    if isinstance(image, Picture):
        return image
    pixels = image if isinstance(image, np.ndarray) else np.asarray(Image.open(image).convert("RGB"))
    pixels = np.atleast_3d(pixels)
    return Picture(pixels, None if mask is None else checks.mask("mask", mask, pixels.shape[:2]))
