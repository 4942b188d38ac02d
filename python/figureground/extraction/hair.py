"""Mattes a band around the outline, for hair, fur and gaps. Elsewhere the edge stays crisp."""

import math

import numpy as np
from PIL import Image

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask
from figureground.extraction.boxes import Box
from figureground.extraction.matting import UNKNOWN
from figureground.extraction.trust import trust
from figureground.extraction.window import Pyramid

_MOST_PIXELS = 1_000_000  # of the copy that is matted
_REACH = 0.012  # of the figure's size: the band's half-width is about twice this
_THINNEST = 2.0  # pixels


def matted(pyramid: Pyramid, mask: Mask, threads: int) -> Bytes:
    """RGBA: the mask's figure, with its own colours where it is mixed with the ground."""
    rgba = core.cut_out(pyramid.octave(0, threads), mask, pyramid.picture.mask, threads)
    if mask.any():
        _add_hair(pyramid, mask, rgba, threads)
    return rgba


def _blurred(values: Floats | Mask, sigma: float, threads: int) -> Floats:
    """A wide Gaussian, taken on a grid just fine enough for it."""
    step, (rows, columns) = max(int(sigma / 2), 1), values.shape
    if step == 1:
        return core.gaussian_blur(values, sigma, threads)
    padded = np.pad(values, [(0, -rows % step), (0, -columns % step)], "edge")
    coarse = np.asarray(Image.fromarray(padded.astype(np.float32, copy=False)).reduce(step))
    blurred = core.gaussian_blur(coarse, sigma / step, threads)
    return core.resize(blurred, len(padded), padded.shape[1], threads)[:rows, :columns]


def _add_hair(pyramid: Pyramid, mask: Mask, rgba: Bytes, threads: int) -> None:
    box = Box.around(mask).grown(0.1, mask.shape)
    octave = max(math.ceil(math.log(box.area / _MOST_PIXELS, 4)), 0)
    box = box._replace(left=box.left >> octave << octave, top=box.top >> octave << octave)
    pixels, step = np.ascontiguousarray(pyramid.crop(box, octave, threads)), 2**octave
    within = np.s_[box.top : box.bottom : step, box.left : box.right : step]
    inside = mask[within].astype(np.float32)
    reach = _REACH * math.sqrt(inside.sum())
    if reach < _THINNEST:
        return

    wide, narrow = _blurred(inside, reach, threads), _blurred(inside, _THINNEST, threads)
    # Parts and gaps thinner than the band keep a core of their own, or they would have no colours.
    figure = (wide > 0.95) | ((narrow > 0.9) & (wide < 0.5))
    ground = (wide < 0.02) | ((narrow < 0.1) & (wide > 0.6))
    trimap = figure * np.uint8(255 - UNKNOWN) + ~ground * np.uint8(UNKNOWN)
    alpha, layers = core.solve_matte(pixels, trimap, threads)
    weight = trust(pixels, alpha, layers, rgba[within][..., 3], reach)
    image = pyramid.octave(0, threads)
    core.overlay_matte(pixels, alpha, layers, weight, box.top, box.left, step, image, rgba, threads)
