"""Puts a cutout on its background, at the depth of the photo that it came from."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps

from figureground._base import checks, scaling
from figureground._base.native import core
from figureground._base.types import Bytes, Shape
from figureground.extraction.boxes import Box, frame
from figureground.io import colour
from figureground.io.images import ImageLike, read_image
from figureground.io.picture import Picture, fill_masked, resized, sampled

Background = str | tuple[int, int, int] | ImageLike | None

BLUR = "blur"
_BLURRED_SIDE, _BLUR_SIGMA = 384, 4  # the ground is blurred at this size, by this many pixels


@dataclass(frozen=True)
class Layout:
    background: Picture | str | None  # a colour is a picture of one pixel
    crop: bool
    margin: float

    @classmethod
    def checked(cls, background: Background, crop: bool, margin: float) -> Layout:
        if checks.number("margin", margin, 0, 100_000) and not crop:
            raise ValueError(f"margin is {margin}, expected 0 unless the figure is cropped")
        return cls(_read_background(background), bool(crop), margin)

    def composed(self, picture: Picture, rgba: Bytes, threads: int) -> NDArray[Any]:
        """RGBA, or RGB on a background."""
        box = self._box(rgba[..., 3])
        figure = _within(_at_own_depth(picture, rgba), box)
        if self.background is None:
            return figure
        if isinstance(self.background, Picture):
            ground = _covering(self.background, box.shape, picture.profile)
            return _over(figure, ground, (0, _white(figure)))
        ground = _within(blurred_ground(picture.rgb8(), rgba[..., 3], threads), box, "edge")
        return _over(figure, ground, picture.value_range if _own_type(picture) else (0, 255))

    def _box(self, alpha: Bytes) -> Box:
        if not (self.crop and alpha.any()):
            return frame(alpha.shape)
        left, top, right, bottom = tight = Box.around(alpha > 0)
        room = round(self.margin * (max(tight.shape) if self.margin < 1 else 1))
        box = Box(left - room, top - room, right + room, bottom + room)
        checks.size("the cutout with its margin", box.shape)
        return box


def _read_background(background: Any) -> Picture | str | None:
    if background is None or (isinstance(background, str) and background == BLUR):
        return background
    if isinstance(background, str) and not os.path.exists(background):  # noqa: PTH110
        try:
            background = ImageColor.getcolor(background, "RGB")
        except ValueError:
            raise ValueError(
                f"background is {background!r}, expected a colour, {BLUR!r} or a picture's file"
            ) from None
    if isinstance(background, tuple | list) and np.ndim(background) == 1:
        if len(background) != 3:
            raise ValueError(f"background is {background}, expected (red, green, blue)")
        background = np.array(
            [[[checks.integer("background", v, 0, 255) for v in background]]], "u1"
        )
    return read_image(background)


def _own_type(picture: Picture) -> type[np.generic] | None:
    """In which to save `picture.samples`. Signed values and floats on other scales have none."""
    samples = picture.samples
    if samples is not None and samples.dtype in (np.uint8, np.uint16):
        return samples.dtype.type
    is_unit = samples is not None and samples.dtype.kind == "f" and picture.value_range == (0, 1)
    return np.float32 if is_unit else None


def _at_own_depth(picture: Picture, rgba: Bytes) -> NDArray[Any]:
    """The source's own samples where the figure is opaque, and its recovered colours elsewhere."""
    samples, dtype = picture.samples, _own_type(picture)
    if samples is None or dtype is None:
        return rgba
    black, white = picture.value_range
    deep = np.empty(rgba.shape, dtype)
    for rows in scaling.bands_of(rgba):
        alpha = rgba[rows, :, 3:]
        change = (
            rgba[rows, :, :3] - picture.pixels[rows] * np.float32(255 / _white(picture.pixels))
        ) * (alpha < 255)
        own = (samples[rows] + change * np.float32((white - black) / 255)) * (alpha > 0)
        deep[rows, :, :3] = own if dtype is np.float32 else own.round().clip(0, _white(deep))
        deep[rows, :, 3:] = alpha * np.float32(_white(deep) / 255)
    return deep


def _white(samples: NDArray[Any]) -> int:
    return 1 if samples.dtype.kind == "f" else int(np.iinfo(samples.dtype).max)


def _within(values: NDArray[Any], box: Box, beyond: Any = "constant") -> NDArray[Any]:
    """`box` may reach past the picture."""
    seen = box.clipped(values.shape[:2])
    room = (
        (seen.top - box.top, box.bottom - seen.bottom),
        (seen.left - box.left, box.right - seen.right),
    )
    return (
        values[seen.slices] if seen == box else np.pad(values[seen.slices], [*room, (0, 0)], beyond)
    )


def _covering(background: Picture, shape: Shape, profile: bytes | None) -> Bytes:
    """Scaled and cropped about its centre, in the photo's colour space."""
    rgb = background.shown().rgb8()
    if rgb.shape[:2] != (1, 1):
        rgb = np.asarray(ImageOps.fit(Image.fromarray(rgb), shape[::-1]))
    return np.broadcast_to(colour.from_srgb(rgb, profile), (*shape, 3))


def blurred_ground(rgb: Bytes, alpha: Bytes, threads: int) -> Bytes:
    """The figure is painted out first, or its colours would spread into a halo."""
    scale = min(_BLURRED_SIDE / max(alpha.shape), 1)
    rows, columns = (max(round(side * scale), 1) for side in alpha.shape)
    small = resized(rgb, (rows, columns))
    seen = core.gaussian_blur(sampled(alpha, (rows, columns)), 1, threads) < 5
    small = fill_masked(small, seen) if seen.any() else small
    sigma = _BLUR_SIGMA * max(rows, columns) / _BLURRED_SIDE
    blurred = (core.gaussian_blur(small, sigma, threads) + 0.5).astype(np.uint8)
    return resized(blurred, alpha.shape[:2])


def _over(figure: NDArray[Any], ground: Bytes, tones: scaling.Range) -> NDArray[Any]:
    """`tones` are the ground's black and white among the figure's values."""
    if figure.dtype == np.uint8 and tones == (0, 255):
        canvas, layer = Image.fromarray(np.ascontiguousarray(ground)), Image.fromarray(figure)
        canvas.paste(layer, mask=layer)
        return np.asarray(canvas)
    flat, white = np.empty(ground.shape, figure.dtype), np.float32(_white(figure))
    for rows in scaling.bands_of(flat):
        alpha = figure[rows, :, 3:] / white
        behind = tones[0] + ground[rows] * np.float32((tones[1] - tones[0]) / 255)
        mixed = alpha * figure[rows, :, :3] + (1 - alpha) * behind
        flat[rows] = mixed if white == 1 else mixed.round().clip(0, white)
    return flat
