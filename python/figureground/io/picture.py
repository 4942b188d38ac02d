"""An image in the one form that the rest of the library takes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base import checks, scaling
from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask, Shape
from figureground.io import colour


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """An upright image, and which of its pixels take part. `read_image` makes one."""

    pixels: Bytes | Floats  #: (H, W, 1 or 3), in the source's colour space; floats are in 0..1
    mask: Mask | None = None  #: None when every pixel takes part
    profile: bytes | None = None  #: the ICC profile of `pixels`; None is sRGB
    alpha: Floats | None = None  #: (H, W), if some pixels are partly transparent
    dpi: tuple[float, float] | None = None  #: across and down
    samples: NDArray[Any] | None = None  #: the source's own values, if they are not `pixels`
    value_range: tuple[float, float] = (0, 1)  #: the `samples` that are black and white
    bands: Bytes | None = None  #: (H, W, channels) of a scan, of which `pixels` is a composite

    def __post_init__(self) -> None:
        for name, array in vars(self).items():
            if isinstance(array, np.ndarray):
                view = np.ascontiguousarray(array).view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)

    def __repr__(self) -> str:
        return f"<Picture of shape {self.pixels.shape}>"

    @property
    def shape(self) -> Shape:
        return self.pixels.shape[0], self.pixels.shape[1]

    def rgb(self) -> Floats:
        """(H, W, 3) in 0..1."""
        is_float = self.pixels.dtype == np.float32
        return three_channels(self.pixels if is_float else self.pixels / np.float32(255))

    def rgb8(self) -> Bytes:
        """(H, W, 3) in 0..255."""
        is_float = self.pixels.dtype == np.float32
        return three_channels(scaling.quantised(self.pixels) if is_float else self.pixels)

    def shown(self) -> Picture:
        """In sRGB, as a colour-managed viewer shows it. This is what the analysis sees."""
        if self.profile is None:
            return self
        pixels = colour.to_srgb(self.pixels, self.profile)
        return replace(self, pixels=pixels, profile=None, samples=None)

    def resized(self, shape: Shape) -> Picture:
        """The picture at `shape`, (h, w), antialiased, for analysis.

        Pixel (y, x) belongs to the smaller picture's pixel ⌊(y + ½) h / H⌋, ⌊(x + ½) w / W⌋,
        which is kept if any pixel that belongs to it is.
        """
        height, width = (checks.integer("shape", side, 1) for side in shape)
        checks.size("shape", (height, width))
        if (height, width) == self.shape:
            return self
        mask = self.mask
        if mask is not None:
            mask = _resized_mask(_resized_mask(mask, width, axis=1), height, axis=0)
        bands = None if self.bands is None else resized(self.bands, (height, width))
        pixels = resized(self.pixels, (height, width))
        return Picture(pixels, mask_or_none(mask), self.profile, bands=bands)

    def cropped(self, box: tuple[int, int, int, int]) -> Picture:
        """The part in `box`, (left, top, right, bottom) as in Pillow, for analysis."""
        left, top, right, bottom = (checks.integer("box", side, 0) for side in box)
        if not (left < right <= self.shape[1] and top < bottom <= self.shape[0]):
            raise ValueError(
                f"box is {tuple(box)}, expected (left, top, right, bottom) around at least one "
                f"pixel of an image {self.shape[1]} wide and {self.shape[0]} high"
            )
        window = np.s_[top:bottom, left:right]
        mask = None if self.mask is None else mask_or_none(self.mask[window])
        bands = None if self.bands is None else self.bands[window]
        return Picture(self.pixels[window], mask, self.profile, bands=bands)


def resized(pixels: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """(H, W, channels) bytes or floats. No filter rings, which would put contours beside others."""
    shrinks = shape[0] <= pixels.shape[0] and shape[1] <= pixels.shape[1]
    resample = Image.Resampling.HAMMING if shrinks else Image.Resampling.BILINEAR

    def resize(array: NDArray[Any], step: int = 1) -> NDArray[Any]:
        box = 0, 0, pixels.shape[1] / step, pixels.shape[0] / step
        return np.asarray(Image.fromarray(array).resize(shape[::-1], resample, box, 2))

    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        reduced, step = pixels, 1
        while min(np.divide(reduced.shape[:2], shape)) >= 4:  # far quicker than Pillow's copy
            reduced, step = core.halve(reduced, 1), 2 * step
        return resize(reduced, step)
    return np.dstack([resize(pixels[..., channel]) for channel in range(pixels.shape[2])])


def mask_or_none(kept: Mask | None) -> Mask | None:
    if kept is None or kept.all():
        return None
    if not kept.any():
        raise ValueError("every pixel is masked or transparent, expected at least one to be kept")
    return kept


def fill_masked(values: NDArray[Any], kept: Mask) -> NDArray[Any]:
    """Each masked pixel takes after the nearest kept one, so the mask's edge is no contour."""
    filled = core.fill_masked(np.ascontiguousarray(values).view(np.uint8), kept, threads=1)
    return filled.view(values.dtype).reshape(values.shape)


def sampled(values: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """The value under the centre of each pixel of a picture of `shape`."""
    for axis, length in enumerate(shape):
        if length != values.shape[axis]:
            centres = (2 * np.arange(length) + 1) * values.shape[axis] // (2 * length)
            values = values.take(centres, axis)
    return values


def three_channels(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels if pixels.shape[2] == 3 else np.concatenate([pixels] * 3, axis=2)


def _resized_mask(mask: Mask, length: int, axis: int) -> Mask:
    old = mask.shape[axis]
    if length >= old:
        return sampled(mask, (mask.shape[0], length) if axis else (length, mask.shape[1]))
    owners = (2 * np.arange(old) + 1) * length // (2 * old)
    return np.logical_or.reduceat(mask, np.searchsorted(owners, np.arange(length)), axis)
