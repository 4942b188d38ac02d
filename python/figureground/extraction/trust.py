"""Where a matte is to be believed over the outline that it was solved around.

A matte finds hair, and the ground that shows through it, wherever the ground is plain and unlike
the figure. On a hard edge over a busy ground it only smudges.
"""

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground._base.types import Bytes, Floats

_FIGURE, _GROUND, _FIT = slice(0, 3), slice(3, 6), 6  # the channels of the core's layers
_NOISE = 50  # squared grey levels
# Of a logistic regression on `features`, for the least error in α on photos with hair and without.
_WEIGHTS = np.array([11.9, -2.5, 9.7, 2.3, -35, -0.3, -1.1, -1.9, 2.2], np.float32)


def _local_means(values: Floats, band: NDArray[np.intp], width: int, reach: float) -> Floats:
    """Of (n, channels) values at the band's pixels, under a Gaussian whose σ is `reach`."""
    step = max(int(reach / 1.5), 1)
    rows, columns = np.divmod(band.astype(np.int32), np.int32(width))
    across = width // step + 1
    cells, count = rows // step * across + columns // step, (int(rows[-1]) // step + 1) * across
    sums = core.region_sums(cells[None], count - 1, values[None], 1).astype(np.float32)
    sums = core.gaussian_blur(sums.reshape(-1, across, sums.shape[1]), reach / step, 1)
    return (sums[..., 1:] / (sums[..., :1] + 1e-9)).reshape(count, -1).take(cells, 0)


def _squares(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)


def features(
    pixels: Bytes, alpha: Floats, layers: Bytes, hard: Bytes, reach: float
) -> tuple[NDArray[np.intp], Floats]:
    """The pixels in which the matte differs from `hard`, and a row of features for each."""
    band = np.flatnonzero(layers[..., _FIT] > 0)
    found = layers.reshape(-1, layers.shape[2]).take(band, 0).astype(np.float32)
    share = alpha.ravel()[band]
    change = share - hard.ravel()[band] / np.float32(255)
    if not (changed := np.flatnonzero(np.abs(change) > 0.02)).size:
        return changed, np.empty((0, len(_WEIGHTS)), np.float32)
    figure, ground = found[:, _FIGURE], found[:, _GROUND]
    columns = figure, ground, np.sqrt(found[:, _FIT]), _squares(figure), _squares(ground)
    means = _local_means(np.column_stack([*columns, np.abs(change)]), band, alpha.shape[1], reach)
    means, share, adds = means[changed], share[changed], np.sign(change[changed])
    seen = pixels.reshape(-1, 3).take(band[changed], 0)
    figure, ground, (fit, *powers, amount) = means[:, _FIGURE], means[:, _GROUND], means[:, 6:].T
    figure_variance, ground_variance = (
        np.maximum(power - _squares(mean), 0) + _NOISE
        for power, mean in zip(powers, (figure, ground), strict=True)
    )
    rows = [
        np.ones_like(adds),
        adds,
        fit / 16,
        np.log(amount + 0.01),
        share * (1 - share),
        np.log(figure_variance / _NOISE),
        np.log(ground_variance / _NOISE),
        adds * np.log(_squares(seen - figure) / figure_variance + 0.3),
        adds * np.log(_squares(seen - ground) / ground_variance + 0.3),
    ]
    return band[changed], np.column_stack(rows)


def trust(pixels: Bytes, alpha: Floats, layers: Bytes, hard: Bytes, reach: float) -> Floats:
    """(H, W), from 0 to 1. `hard` is the alpha of the outline alone."""
    changed, rows = features(pixels, alpha, layers, hard, reach)
    weight = np.zeros(alpha.shape, np.float32)
    if changed.size:
        log_odds = np.einsum("ij,j", rows, _WEIGHTS)[:, None]
        log_odds = _local_means(log_odds, changed, alpha.shape[1], 1.5)[:, 0]  # against speckle
        weight.ravel()[changed] = (0.5 + log_odds / 4).clip(0, 1)
    return weight
