"""Finds where an outline is hair or fur, and mattes it there. Elsewhere the edge stays crisp."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask
from figureground.extraction.boxes import Box
from figureground.extraction.matting import UNKNOWN
from figureground.extraction.window import Pyramid

_MOST_PIXELS = 1_000_000  # of the copy that is matted
_FIT = 6  # the channel of the core's layers that says how well they explain a pixel
_REACH = 0.03  # of the figure's size: the band's half-width, about
_THINNEST = 2.0  # pixels
_CLEAR_CONTRAST = 40.0  # grey levels between figure and ground, at which a pixel counts half
_HARD, _SOFT = 0.1, 0.22  # the share of mixed pixels in a stretch of the band


@dataclass(frozen=True, eq=False)
class Hair:
    """A matte of the figure's surroundings, on an octave of the picture."""

    pixels: Bytes
    alpha: Floats
    layers: Bytes
    weight: Floats  # 1 where the outline is soft, and 0 where it is hard or far away
    box: Box
    octave: int

    def overlay(self, image: Bytes, rgba: Bytes, threads: int) -> None:
        place = self.box.top, self.box.left, 2**self.octave
        core.overlay_matte(
            self.pixels, self.alpha, self.layers, self.weight, *place, image, rgba, threads
        )


def _blurred(values: Floats | Mask, sigma: float, threads: int) -> Floats:
    """A wide Gaussian, taken on a grid just fine enough for it."""
    step, (rows, columns) = max(int(sigma / 2), 1), values.shape
    if step == 1:
        return core.gaussian_blur(values, sigma, threads)
    padded = np.pad(values, [(0, -rows % step), (0, -columns % step)], "edge")
    coarse = np.asarray(Image.fromarray(padded.astype(np.float32, copy=False)).reduce(step))
    blurred = core.gaussian_blur(coarse, sigma / step, threads)
    return core.resize(blurred, len(padded), padded.shape[1], threads)[:rows, :columns]


def find_hair(pyramid: Pyramid, mask: Mask, threads: int) -> Hair | None:
    """Mattes a wide band around the outline, and keeps the stretches where pixels are mixed."""
    if not mask.any():
        return None
    box = Box.around(mask).grown(0.1, mask.shape)
    octave = max(math.ceil(math.log(box.area / _MOST_PIXELS, 4)), 0)
    box = box._replace(left=box.left >> octave << octave, top=box.top >> octave << octave)
    pixels, step = np.ascontiguousarray(pyramid.crop(box, octave, threads)), 2**octave
    inside = mask[box.top : box.bottom : step, box.left : box.right : step].astype(np.float32)
    reach = _REACH * math.sqrt(inside.sum())
    if reach < _THINNEST:
        return None

    wide, narrow = _blurred(inside, reach, threads), _blurred(inside, _THINNEST, threads)
    # Parts and gaps thinner than the band keep a core of their own, or they would have no colours.
    figure = (wide > 0.95) | ((narrow > 0.9) & (wide < 0.5))
    ground = (wide < 0.02) | ((narrow < 0.1) & (wide > 0.6))
    trimap = figure * np.uint8(255 - UNKNOWN) + ~ground * np.uint8(UNKNOWN)
    alpha, layers = core.solve_matte(pixels, trimap, threads)

    band = np.flatnonzero(layers[..., _FIT])
    found, share = layers.reshape(-1, layers.shape[2])[band].astype(np.float32), alpha.ravel()[band]
    contrast = np.square(found[:, :3] - found[:, 3:6]).sum(axis=1)
    clear = contrast / (contrast + _CLEAR_CONTRAST**2) * (found[:, _FIT] / 255) ** 0.3
    # A hard edge mixes its own pixels too, so only those away from the matte's own edge count.
    nearby = core.gaussian_blur(alpha > 0.5, 1, threads).ravel()[band]
    mixed, counted = np.zeros((2, *alpha.shape), np.float32)
    mixed.flat[band] = 4 * share * (1 - share) * clear * (np.abs(nearby - 0.5) > 0.4)
    counted.flat[band] = 1
    softness = _blurred(mixed, reach, threads) / (_blurred(counted, reach, threads) + 0.02)
    weight = ((softness - _HARD) / (_SOFT - _HARD)).clip(0, 1)
    weight *= (counted > 0) | ((narrow > 0.01) & (narrow < 0.99))
    return Hair(pixels, alpha, layers, weight, box, octave) if weight.any() else None
