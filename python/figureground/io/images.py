"""Turns a path, a Pillow image or an array into pixels in one form."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.types import PathLike
from figureground.io import decoding

ImageLike = PathLike | Image.Image | ArrayLike

_BAND_VALUES = 1 << 17  # rows are worked through in bands, so that temporaries stay in cache
_OVERSHOOT = 1e-3  # floats this far outside 0..1 were meant to be in it
_EIGHT_BIT_TOLERANCE = 2.0**-21  # relative; a few float32 roundings of v / 255


@dataclass(frozen=True)
class Picture:
    """An upright image, and which of its pixels take part. `read_image` makes one."""

    pixels: NDArray[np.uint8] | NDArray[np.float32]  # (H, W, 1 or 3), C order; floats are in 0..1
    mask: NDArray[np.bool_] | None = None  # None when every pixel takes part
    profile: bytes | None = None  # the source's ICC profile, which is only handed on

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def rgb(self) -> NDArray[np.float32]:
        """(H, W, 3) in 0..1."""
        is_float = self.pixels.dtype == np.float32
        return _three_channels(self.pixels if is_float else self.pixels / np.float32(255))

    def rgb8(self) -> NDArray[np.uint8]:
        """(H, W, 3) in 0..255."""
        is_float = self.pixels.dtype == np.float32
        return _three_channels(_to_eight_bits(self.pixels) if is_float else self.pixels)

    def resized(self, shape: tuple[int, int]) -> Picture:
        """The picture at `shape`, (h, w), antialiased.

        Pixel (y, x) belongs to the smaller picture's pixel ⌊(y + ½) h / H⌋, ⌊(x + ½) w / W⌋,
        which is kept if any pixel that belongs to it is.
        """
        height, width = (checks.integer("shape", side, 1) for side in shape)
        checks.size("shape", (height, width))
        if (height, width) == self.shape:
            return self
        # Neither filter rings, which would put faint contours beside strong ones.
        shrinks = height <= self.shape[0] and width <= self.shape[1]
        resample = Image.Resampling.HAMMING if shrinks else Image.Resampling.BILINEAR

        def resize(array: NDArray[Any]) -> Image.Image:
            return Image.fromarray(array).resize((width, height), resample, reducing_gap=2)

        channels = self.pixels.shape[2]
        if self.pixels.dtype == np.uint8 and channels == 3:
            pixels = np.asarray(resize(self.pixels))
        else:
            pixels = np.dstack([np.asarray(resize(self.pixels[..., c])) for c in range(channels)])
        mask = self.mask
        if mask is not None:
            mask = _resized_mask(_resized_mask(mask, width, axis=1), height, axis=0)
        return _frozen(pixels, _mask_or_none(mask))

    def cropped(self, box: tuple[int, int, int, int]) -> Picture:
        """The part in `box`: (left, top, right, bottom), as in Pillow."""
        left, top, right, bottom = (checks.integer("box", side, 0) for side in box)
        if not (left < right <= self.shape[1] and top < bottom <= self.shape[0]):
            raise ValueError(
                f"box is {tuple(box)}, expected (left, top, right, bottom) around at least one "
                f"pixel of an image {self.shape[1]} wide and {self.shape[0]} high"
            )
        window = np.s_[top:bottom, left:right]
        mask = None if self.mask is None else _mask_or_none(self.mask[window])
        return _frozen(self.pixels[window], mask)


@timing.stage("image")
def read_image(
    image: ImageLike | Picture,
    *,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Picture:
    """Read `image`, so that the same pixels give the same `Picture` however they were stored.

    Args:
        image: A path, a Pillow image, or an array of shape (H, W) or (H, W, 1, 3 or 4).
        mask: (H, W), zero at the pixels to leave out. Transparent pixels are left out too.
        value_range: The values of black and white. By default uint8, bool and floats in 0..1
            are taken as they are, and anything else is scaled by the range of its kept pixels.
    """
    limits = None if value_range is None else _checked_range(value_range)
    if isinstance(image, Picture):
        if limits is not None:
            raise ValueError(f"value_range is {value_range}, expected None for a loaded Picture")
        if mask is None:
            return image
        colour, kept, profile = image.pixels, image.mask, image.profile
    else:
        samples, profile = _decoded(image)
        colour, kept = _colour_and_opacity(samples, image)

    if mask is not None:
        given = checks.mask("mask", mask, colour.shape[:2])
        kept = given if kept is None else kept & given
    kept = _mask_or_none(kept)
    if kept is not None:
        colour = fill_masked(colour, kept)  # from here on, nothing sees what was under the mask
    if colour.shape[2] == 3 and _is_grey(colour):
        colour = colour[..., :1]
    pixels = np.ascontiguousarray(_scaled(colour, limits))

    # Results keep the pixels, and the caller may go on to reuse its buffer.
    is_array = not isinstance(image, str | os.PathLike | Image.Image | Picture)
    owned = pixels.copy() if is_array and not pixels.flags.owndata else pixels
    return replace(_frozen(owned, kept), profile=profile)


def _checked_range(value_range: Any) -> tuple[float, float]:
    if np.shape(value_range) != (2,):
        raise TypeError(f"value_range is {value_range!r}, expected (black, white)")
    low, high = (checks.number("value_range", value, -np.inf) for value in value_range)
    if low >= high:
        raise ValueError(f"value_range is {value_range}, expected black to be less than white")
    return low, high


def _decoded(image: ImageLike) -> decoding.Decoded:
    if isinstance(image, str | os.PathLike):
        return decoding.read_file(image)
    if isinstance(image, Image.Image):
        return decoding.read_pillow(image)
    return decoding.Decoded(_checked_array(image))


def _colour_and_opacity(
    samples: decoding.Samples, image: ImageLike
) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """(H, W, 1 or 3) numbers of any type, and where they can be seen. The first is a view."""
    kept = None
    if np.ma.isMaskedArray(image):
        kept = np.asarray(~np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2))
    if samples.shape[2] in (2, 4):
        opaque = samples[..., -1] > 0
        return samples[..., :-1], opaque if kept is None else opaque & kept
    return samples[...], kept


def _checked_array(image: Any) -> NDArray[Any]:
    several = isinstance(image, list | tuple) and any(
        isinstance(item, str | os.PathLike | Image.Image) for item in image
    )
    if several or (array := np.asarray(image)).ndim == 0:
        raise TypeError(
            f"image is of type {type(image).__name__}, expected one path, Pillow image or array"
        )
    shape = checks.real_array("image", array).shape
    if array.ndim == 2 or (array.ndim == 3 and shape[2] in (1, 3, 4)):
        checks.size("image", shape)
        return np.atleast_3d(array)

    if array.ndim == 1:
        cause = "it has one axis"
    elif array.ndim > 3:
        cause = "it is a stack of images; pass them one at a time"
    elif shape[0] in (1, 3, 4) and shape[2] > 4:
        cause = "its channels come first; pass np.moveaxis(image, 0, -1)"
    elif shape[2] == 2:
        cause = "it has 2 channels; if the second is alpha, pass that as mask="
    else:
        cause = f"it has {shape[2]} channels, or is a stack of {shape[0]} pages"
    raise ValueError(f"image has shape {shape}, expected (H, W) or (H, W, 1, 3 or 4): {cause}")


def _mask_or_none(kept: NDArray[np.bool_] | None) -> NDArray[np.bool_] | None:
    if kept is None or kept.all():
        return None
    if not kept.any():
        raise ValueError("every pixel is masked or transparent, expected at least one to be kept")
    return kept


def fill_masked(colour: NDArray[Any], kept: NDArray[np.bool_]) -> NDArray[Any]:
    """Each masked pixel takes after the nearest kept one, so the mask's edge is no contour."""
    filled = core.fill_masked(np.ascontiguousarray(colour).view(np.uint8), kept, threads=1)
    return filled.view(colour.dtype).reshape(colour.shape)


def sampled(values: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """The value under the centre of each pixel of a picture of `shape`."""
    for axis, length in enumerate(shape):
        if length != values.shape[axis]:
            centres = (2 * np.arange(length) + 1) * values.shape[axis] // (2 * length)
            values = values.take(centres, axis)
    return values


def _bands(array: NDArray[Any]) -> Iterator[slice]:
    rows = max(1, _BAND_VALUES // array[0].size)
    return (slice(top, top + rows) for top in range(0, len(array), rows))


def _is_grey(rgb: NDArray[Any]) -> bool:
    return all(
        np.array_equal(rgb[rows, :, 0], rgb[rows, :, channel])
        for rows in _bands(rgb)
        for channel in (1, 2)
    )


def _scaled(colour: NDArray[Any], limits: tuple[float, float] | None) -> NDArray[Any]:
    """uint8 wherever that loses nothing, else float32 in 0..1."""
    if colour.dtype == np.uint8 and limits in (None, (0, 255)):
        return colour
    low, high = float(colour.min()), float(colour.max())
    if not (np.isfinite(low) and np.isfinite(high)):
        row, column, _ = np.unravel_index(np.isfinite(colour).argmin(), colour.shape)
        raise ValueError(
            f"image holds NaN or infinity at row {row}, column {column}, expected finite values; "
            "leave such pixels out with mask="
        )
    if limits is not None:
        low, high = limits
    elif colour.dtype.kind in "bf" and low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        low, high = 0, 1

    unit = np.empty(colour.shape, np.float32)
    half_span = high / 2 - low / 2 or 1  # halves, as the span of two doubles can overflow
    for rows in _bands(colour):
        values = colour[rows].astype(np.float64).clip(low, high)
        unit[rows] = (values / 2 - low / 2) / half_span

    quantised = np.empty(colour.shape, np.uint8)
    for rows in _bands(unit):
        quantised[rows] = _to_eight_bits(unit[rows])
        error = np.abs(quantised[rows] / np.float32(255) - unit[rows])
        if (error > _EIGHT_BIT_TOLERANCE * unit[rows]).any():
            return unit
    return quantised


def _to_eight_bits(unit: NDArray[Any]) -> NDArray[np.uint8]:
    return (unit * np.float32(255) + np.float32(0.5)).astype(np.uint8)


def _three_channels(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels if pixels.shape[2] == 3 else np.concatenate([pixels] * 3, axis=2)


def _resized_mask(mask: NDArray[np.bool_], length: int, axis: int) -> NDArray[np.bool_]:
    old = mask.shape[axis]
    if length >= old:
        return sampled(mask, (mask.shape[0], length) if axis else (length, mask.shape[1]))
    owners = (2 * np.arange(old) + 1) * length // (2 * old)
    return np.logical_or.reduceat(mask, np.searchsorted(owners, np.arange(length)), axis)


def _frozen(pixels: NDArray[Any], mask: NDArray[np.bool_] | None) -> Picture:
    def read_only(array: NDArray[Any]) -> NDArray[Any]:
        view = np.ascontiguousarray(array).view()
        view.flags.writeable = False
        return view

    return Picture(read_only(pixels), None if mask is None else read_only(mask))
