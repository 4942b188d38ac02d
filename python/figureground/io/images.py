"""Turns a path, a Pillow image or an array into a `Picture`."""

from __future__ import annotations

import colorsys
import os
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from figureground._base import checks, scaling, timing
from figureground._base.types import Bytes, Floats, PathLike
from figureground.io import decoding
from figureground.io.formats.decoded import Decoded
from figureground.io.picture import Picture, fill_masked, mask_or_none

ImageLike = PathLike | Image.Image | ArrayLike | Picture

_EIGHT_BIT_TOLERANCE = 2.0**-21  # relative; a few float32 roundings of v / 255
_MOST_PLAIN_CHANNELS = 16  # a longer last axis is more likely a volume's


@timing.stage("image")
def read_image(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    page: int | None = None,
    channel_axis: int | None = None,
) -> Picture:
    """Read `image`, so that the same pixels give the same `Picture` however they were stored.

    Args:
        image: A path, a Pillow image, or an array of shape (H, W) or (H, W, channels).
        mask: (H, W), zero at the pixels to leave out. Transparent pixels are left out too.
        value_range: The values of black and white. By default a photo keeps the range of its
            type, and a scan that uses little of that gets a window.
        page: Which page or frame of a file, from 0.
        channel_axis: Of an array. Every channel is then a measurement, and none is alpha.
    """
    limits = None if value_range is None else checks.value_range("value_range", value_range)
    is_file = isinstance(image, str | os.PathLike)
    is_array = not (is_file or isinstance(image, Image.Image | Picture))
    for name, value, fits, kind in (
        ("page", page, is_file, "a file"),
        ("channel_axis", channel_axis, is_array, "an array"),
        ("value_range", limits, not isinstance(image, Picture), "a picture that is not yet read"),
    ):
        if value is not None and not fits:
            raise ValueError(f"{name} is {value}, expected None for anything but {kind}")

    if isinstance(image, Picture):
        return image if mask is None else _masked(image, mask)
    if isinstance(image, str | os.PathLike):
        decoded = decoding.read_file(
            image, None if page is None else checks.integer("page", page, 0)
        )
    elif isinstance(image, Image.Image):
        decoded = decoding.read_pillow(image)
    else:
        decoded = _from_array(image, channel_axis)
    picture = _picture(decoded, mask, limits)
    if not is_array:
        return picture
    # Results keep the pixels, and the caller may go on to reuse its buffer.
    arrays = {name: array for name, array in vars(picture).items() if isinstance(array, np.ndarray)}
    shared: dict[str, Any] = {
        n: a.copy() for n, a in arrays.items() if np.may_share_memory(a, decoded.samples)
    }
    return replace(picture, **shared)


def _from_array(image: Any, channel_axis: int | None) -> Decoded:
    several = isinstance(image, list | tuple) and any(
        isinstance(item, str | os.PathLike | Image.Image) for item in image
    )
    if several or (array := np.asarray(image)).ndim == 0:
        raise TypeError(
            f"image is of type {type(image).__name__}, expected one path, Pillow image or array"
        )
    shape = checks.real_array("image", array).shape
    if (cause := _ambiguity(shape, channel_axis)) is not None:
        raise ValueError(f"image has shape {shape}, expected (H, W) or (H, W, channels): {cause}")

    def channels_last(values: NDArray[Any]) -> NDArray[Any]:
        return np.atleast_3d(
            values if channel_axis is None else np.moveaxis(values, channel_axis, 2)
        )

    samples = channels_last(array)
    checks.size("image", samples.shape)
    checks.integer("the number of channels", samples.shape[2], 1, checks.MAX_CHANNELS)
    hidden = np.ma.getmask(image)
    valid: Any = None if hidden is np.ma.nomask else ~channels_last(hidden).any(axis=2)
    if samples.shape[2] == 4 and channel_axis is None:
        return Decoded(samples[..., :3], samples[..., 3], valid=valid)
    return Decoded(samples, valid=valid, are_bands=samples.shape[2] not in (1, 3))


def _ambiguity(shape: tuple[int, ...], channel_axis: int | None) -> str | None:
    if len(shape) == 1:
        return "it has one axis"
    if len(shape) > 3:
        return "it is a stack of images; pass them one at a time"
    if channel_axis is not None:
        checks.integer("channel_axis", channel_axis, -3, 2)
        return None if len(shape) == 3 else "channel_axis is given, but it has no channels"
    if (
        len(shape) == 2
        or shape[2] <= 4
        or shape[2] <= min(_MOST_PLAIN_CHANNELS, min(shape[:2]) - 1)
    ):
        return None
    if shape[0] <= 4:
        return "its channels come first; pass channel_axis=0"
    return f"it may be a stack of {shape[0]} pages; pass one of them, or name its channel_axis="


def _picture(decoded: Decoded, mask: ArrayLike | None, limits: scaling.Range | None) -> Picture:
    samples, kept, alpha = decoded.samples, decoded.valid, _opacity(decoded)
    samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
    given = None if mask is None else checks.mask("mask", mask, samples.shape[:2])
    for other in (given, None if decoded.alpha is None else decoded.alpha > 0):
        kept = kept if other is None else other if kept is None else kept & other
    if (kept := mask_or_none(kept)) is not None:
        samples = fill_masked(samples, kept)  # from here on, nothing sees what was under the mask
    if decoded.are_bands:
        bands = np.dstack([_eight_bits(_scaled(b, limits)[0]) for b in np.moveaxis(samples, 2, 0)])
        return Picture(_composite(bands), kept, None, alpha, decoded.dpi, bands=bands)
    if samples.shape[2] == 3 and _is_grey(samples):
        samples = samples[..., :1]
    if decoded.profile is not None and samples.dtype == np.uint16:  # a profile fixes the range
        limits = limits or (0, 65535)
    pixels, limits = _scaled(samples, limits)
    own = None if pixels is samples else samples
    return Picture(pixels, kept, decoded.profile, alpha, decoded.dpi, own, limits)


def _masked(picture: Picture, mask: ArrayLike) -> Picture:
    given = checks.mask("mask", mask, picture.shape)
    kept = mask_or_none(given if picture.mask is None else given & picture.mask)
    if kept is None:
        return picture
    layers = {name: getattr(picture, name) for name in ("pixels", "samples", "bands")}
    filled: dict[str, Any] = {
        name: fill_masked(layer, kept) for name, layer in layers.items() if layer is not None
    }
    return replace(picture, mask=kept, **filled)


def _opacity(decoded: Decoded) -> Floats | None:
    """Alpha from 0 to 1, if any pixel is only partly transparent."""
    alpha = decoded.alpha
    if alpha is None or (high := float(alpha.max())) <= 0:
        return None
    if not np.isfinite(high):
        raise ValueError("image holds NaN or infinity in its alpha, expected finite values")
    full = scaling.nominal_white(alpha.dtype, 0, high)
    white = high if full is None or (full > 255 and scaling.is_sliver(high, full)) else full
    return scaling.rescaled(alpha, 0, white) if ((alpha > 0) & (alpha < white)).any() else None


def _is_grey(rgb: NDArray[Any]) -> bool:
    return all(
        np.array_equal(rgb[rows, :, 0], rgb[rows, :, channel])
        for rows in scaling.bands_of(rgb)
        for channel in (1, 2)
    )


def _scaled(
    samples: NDArray[Any], limits: scaling.Range | None
) -> tuple[NDArray[Any], scaling.Range]:
    """uint8 wherever that loses nothing, else float32 in 0..1; and the range that was used."""
    if samples.dtype == np.uint8 and limits in (None, (0, 255)):
        return samples, (0, 255)
    low, high = float(samples.min()), float(samples.max())
    if not (np.isfinite(low) and np.isfinite(high)):
        row, column, *_ = np.unravel_index(np.isfinite(samples).argmin(), samples.shape)
        raise ValueError(
            f"image holds NaN or infinity at row {row}, column {column}, expected finite values; "
            "leave such pixels out with mask="
        )
    limits = limits or scaling.display_range(samples, low, high)
    unit = scaling.rescaled(samples, *limits)
    rounded = np.empty(samples.shape, np.uint8)
    for rows in scaling.bands_of(unit):
        rounded[rows] = scaling.quantised(unit[rows])
        error = np.abs(rounded[rows] / np.float32(255) - unit[rows])
        if (error > _EIGHT_BIT_TOLERANCE * unit[rows]).any():
            return unit, limits
    return rounded, limits


def _eight_bits(pixels: NDArray[Any]) -> Bytes:
    return pixels if pixels.dtype == np.uint8 else scaling.quantised(pixels)


def _composite(bands: Bytes) -> Bytes:
    """False colour: each band lights a hue of its own. Two are magenta and green."""
    count = bands.shape[2]
    hues = np.array(
        [colorsys.hsv_to_rgb(k / count - (count == 2) / 6 + 1, 1, 1) for k in range(count)], "f4"
    )
    composite = np.empty((*bands.shape[:2], 3), np.uint8)
    for rows in scaling.bands_of(bands):
        composite[rows] = np.einsum("ijk,kl", bands[rows], hues / hues.sum(axis=0)) + 0.5
    return composite
