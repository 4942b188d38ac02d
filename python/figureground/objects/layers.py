"""Objects as layers with soft edges, and the ground behind them."""

from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask
from figureground.extraction.boxes import Box
from figureground.extraction.hair import matted
from figureground.extraction.window import Pyramid
from figureground.io.picture import Picture, resized, sampled

_MARGIN = 0.15  # of an object's span, in which its hair is looked for
_FRINGE = 0.004  # of the picture's longer side: ground this near an object is mixed with it
_FILLED_SIDE = 512


class Layer(NamedTuple):
    rgba: Bytes  #: cropped to the object; not premultiplied
    left: int  #: where it lies in the photo
    top: int


def layer(picture: Picture, mask: Mask, box: Box, threads: int) -> Layer:
    around = box.grown(_MARGIN, picture.shape)
    inside = np.ascontiguousarray(mask[around.slices])
    rgba = matted(Pyramid(picture.cropped(around)), inside, threads)
    if picture.alpha is not None:
        rgba[..., 3] = (rgba[..., 3] * picture.alpha[around.slices]).round()
    seen = Box.around((rgba[..., 3] > 0) | inside)
    return Layer(rgba[seen.slices].copy(), around.left + seen.left, around.top + seen.top)


def filled_ground(rgb: Bytes, covered: Mask, threads: int) -> Bytes:
    """The photo, with smooth colours from all around in the place of what is `covered`."""
    hole = core.gaussian_blur(covered, max(_FRINGE * max(covered.shape) / 2, 1), threads) > 0.05
    if hole.all() or not hole.any():
        return rgb.copy()
    scale = min(_FILLED_SIDE / max(hole.shape), 1)
    rows, columns = (max(round(side * scale), 1) for side in hole.shape)
    known = (
        1 - core.gaussian_blur(sampled(hole, (rows, columns)), 0.5, 1)[..., None].clip(0, 0.05) * 20
    )
    small = _push_pull(resized(rgb, (rows, columns)) * known, known)
    return np.where(hole[..., None], resized((small + 0.5).astype(np.uint8), hole.shape), rgb)


def _push_pull(weighted: Floats, weight: Floats) -> Floats:
    """Gortler et al. 1996: what a level lacks comes from the one of half its size."""
    height, width = weight.shape[:2]
    if height * width == 1:
        return np.divide(weighted, np.maximum(weight, 1e-12), dtype=np.float32)
    half = -(-height // 2), -(-width // 2)
    colours, known = resized(weighted, half), resized(weight, half)
    gain = 1 / np.maximum(known, 0.25)
    return weighted + (1 - weight) * resized(
        _push_pull(colours * gain, known * gain), (height, width)
    )
