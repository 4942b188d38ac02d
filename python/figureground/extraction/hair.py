"""The matting network looks closer at a figure, for hair, fur and gaps. Hard edges stay crisp."""

from functools import partial

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import side_by_side
from figureground._base.types import Bytes, Floats, Mask
from figureground.extraction.boxes import Box
from figureground.extraction.window import Pyramid, Window, network_shape
from figureground.models import matting

_SIDE = 544  # of a square with the area of the network's view
_MARGIN = 0.1  # of the figure's span, in which its hair is looked for
_LEAST_AREA = 80**2  # pixels
_AGREES, _DIFFERS = 0.04, 0.1  # mean differences of α around a cell, from the mask
_FAINT = 0.015  # a mean α around a cell


def matted(pyramid: Pyramid, mask: Mask, threads: int) -> Bytes:
    """RGBA: the mask's figure, with its own colours where it is mixed with the ground."""
    image = pyramid.octave(0, threads)

    def hard(share: int) -> Bytes:
        return core.cut_out(image, mask, pyramid.picture.mask, share)

    if np.count_nonzero(mask) < _LEAST_AREA:
        return hard(threads)
    closer, rgba = side_by_side(partial(_closer, pyramid, mask), hard, threads)
    box, cells, weight = closer
    rows, columns = box.shape
    core.overlay_matte(cells, weight, box.top, box.left, rows, columns, image, rgba, threads)
    return rgba


def _closer(pyramid: Pyramid, mask: Mask, threads: int) -> tuple[Box, Floats, Floats]:
    """The fields of the core's `LinearMatte`."""
    box = Box.around(mask).grown(_MARGIN, mask.shape)
    rows, columns = network_shape(box.shape, _SIDE)
    window = Window.of(pyramid, box, (rows, columns), threads)
    inside = window.nearest(mask)
    cells = matting.predict(window.own_pixels, inside, threads)
    alpha, share = cells[..., 0].clip(0, 1), core.resize(inside, rows // 2, columns // 2, threads)
    # Where the network only repeats the mask, the mask has the finer outline.
    difference = core.gaussian_blur(np.abs(alpha - share), 2, threads)
    weight = ((difference - _AGREES) / (_DIFFERS - _AGREES)).clip(0, 1)
    # A lone patch in the ground is not its hair, and one in the figure, such as an eye, is no gap.
    weight *= _attached(alpha, share, threads) & _attached(1 - alpha, 1 - share, threads)
    return window.box, cells, weight


def _attached(alpha: Floats, share: Floats, threads: int) -> Mask:
    """The cells in which `alpha` hangs together with the mask's `share`."""
    near = core.gaussian_blur(np.maximum(alpha, share), 1, threads) > _FAINT
    pieces = core.connected_pieces(near)
    touching = np.zeros(pieces.max() + 1, bool)
    touching[pieces[share > 0.5]] = True
    return touching[pieces]
