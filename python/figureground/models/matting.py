"""The matting network: a picture and a rough mask go in, and alpha comes out."""

import functools
from pathlib import Path

import numpy as np

from figureground._base.types import Bytes, Floats, Mask, PathLike
from figureground.io import archive
from figureground.models import runtime
from figureground.models.base import FORMAT

ARCHITECTURE = "matting-network-1"
SHIPPED = Path(__file__).with_name("matting.npz")

_BINS = 32  # of a colour histogram, along each channel
_LEVELS_PER_NAT = 20


def save(network: runtime.Network, path: PathLike) -> None:
    archive.write(path, FORMAT, {"kind": "matting", "architecture": ARCHITECTURE}, network.packed())


@functools.cache
def shipped() -> runtime.Network:
    with archive.read(SHIPPED, FORMAT) as (_, arrays):
        return runtime.Network.from_arrays(ARCHITECTURE, arrays)


def predict(pixels: Bytes, mask: Mask, threads: int) -> Floats:
    """(H/2, W/2, 7): the cells of the core's `LinearMatte`. H and W are multiples of 32."""
    evidence = colour_evidence(pixels, mask)
    return shipped().run(threads, image=pixels, mask=mask.view(np.uint8), evidence=evidence)[0]


def colour_evidence(pixels: Bytes, mask: Mask) -> Bytes:
    """(H/2, W/2, 2): how common each colour is outside the mask, and inside, as a logarithm.

    It tells the network that a gap shows the ground, however far from the outline the gap lies.
    """
    red, green, blue = (pixels[::2, ::2] // (256 // _BINS)).astype(np.int32).transpose(2, 0, 1)
    bins = (red * _BINS + green) * _BINS + blue
    counts = np.bincount((2 * bins + mask[::2, ::2]).ravel(), minlength=2 * _BINS**3)
    shares = counts.astype(np.float32).reshape(-1, 2)
    shares = (shares / (np.einsum("ij->j", shares) + 1)).reshape(_BINS, _BINS, _BINS, 2)
    for axis in range(3):
        near = np.moveaxis(shares, axis, 0)
        lower, upper = near[:-1] / 4, near[1:] / 4
        near[1:] += lower
        near[:-1] += upper
    levels = (_LEVELS_PER_NAT * np.log1p(3e4 * shares)).astype(np.uint8)
    return levels.reshape(-1, 2).take(bins, 0)
