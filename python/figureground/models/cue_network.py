"""The network's maps of a picture, as the mean of two views of it.

One view is a little larger than the picture, and the other is smaller and mirrored. They make
different mistakes, so their mean is better than a single view of the same cost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base.native import core
from figureground._base.parallel import side_by_side
from figureground._base.types import Floats
from figureground.models.runtime import Network

STRIDE = 32  # the graph takes sides that are multiples of this
_LARGE, _SMALL = 1.12, 0.68


class Maps(NamedTuple):
    edges: Floats
    normals: Floats  # (cos 2θ, sin 2θ)
    ownership: Floats
    figure: Floats


def _side(length: int, scale: float) -> int:
    """A length that needs no padding, unless that would distort the picture."""
    if length * scale < 3 * STRIDE:
        return 2 * max(round(length * scale / 2), 1)
    return STRIDE * round(length * scale / STRIDE)


def _view(network: Network, image: Image.Image, scale: float, threads: int) -> Maps:
    """Edges at the view's size, and the rest at half of that."""
    rows, columns = _side(image.height, scale), _side(image.width, scale)
    pixels = np.asarray(image.resize((columns, rows), Image.Resampling.BICUBIC))
    padding = [(0, -side % STRIDE) for side in (rows, columns)]
    edges, *halves = network.run(threads, image=np.pad(pixels, [*padding, (0, 0)], "edge"))
    return Maps(edges[:rows, :columns], *(half[: rows // 2, : columns // 2] for half in halves))


def contours(network: Network, rgb: NDArray[np.uint8], threads: int) -> Floats:
    """From one view at the picture's own size, whose sides are multiples of `STRIDE`."""
    return network.run(threads, image=rgb)[0]


def network_maps(network: Network, rgb: NDArray[np.uint8], threads: int) -> Maps:
    image = Image.fromarray(rgb)

    def mirrored_view(share: int) -> Maps:
        """Turned back, and on the grids of the other view."""
        maps = _view(network, image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), _SMALL, share)
        for vectors in (maps.normals, maps.ownership):
            vectors[..., 1] *= -1
        rows, columns = _side(image.height, _LARGE), _side(image.width, _LARGE)
        grids = [(rows, columns)] + 3 * [(rows // 2, columns // 2)]
        return Maps(
            *(core.resize(m[:, ::-1], *grid, share) for m, grid in zip(maps, grids, strict=True))
        )

    def mean(first: Floats, second: Floats) -> Floats:
        second += first
        second /= 2
        return core.resize(second, image.height, image.width, threads)

    views = side_by_side(lambda share: _view(network, image, _LARGE, share), mirrored_view, threads)
    return Maps(*map(mean, *views, strict=True))
