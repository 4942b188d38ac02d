"""Contours and ownership from the steps in a map of depth or disparity."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats
from figureground.io.picture import fill_masked

_CLEAR_STEP = 0.05  # of the nearness there: a step that size has strength 0.63
_NOISE_STEPS = 8  # a clear step is also this many times the median one
_ROUNDING_STEPS = 3  # and this many times the step from one stored value to the next
_CREST_SIGMA = 0.7  # pixels
_MOST_STEPS = 4  # of φ in one step: a quarter turn at the default φ


def _filled(name: str, value: ArrayLike) -> NDArray[np.float64]:
    """The map, with each hole taking the nearest measured value."""
    array = checks.real_array(name, value)
    if array.ndim != 2 and array.shape[2:] != (1,):
        raise ValueError(f"{name} has shape {array.shape}, expected (H, W)")
    checks.size(name, array.shape)
    values = np.ma.filled(np.ma.masked_array(value, dtype=np.float64), 0).reshape(array.shape[:2])
    measured = np.isfinite(values) & (values != 0)
    if not measured.any():
        raise ValueError(f"{name} is all holes, expected some finite value other than zero")
    return fill_masked(values[..., None], measured)[..., 0]


def nearness_of_depth(depth: ArrayLike) -> NDArray[np.float64]:
    """Inverse depth, in which a slanted plane has a constant slope."""
    values = _filled("depth", depth)
    if values.min() < 0:
        raise ValueError(f"depth goes down to {values.min():g}, expected distances above zero")
    return values.min() / values


def nearness_of_disparity(disparity: ArrayLike) -> NDArray[np.float64]:
    values = _filled("disparity", disparity)
    values = values / np.abs(values).max()
    return values - min(values.min(), 0)


def _row_steps(nearness: Floats) -> Floats:
    """(H − 1, W): the rise from each row to the next, beyond the slope on either side."""
    rise = np.diff(nearness, axis=0)
    if len(rise) == 0:
        return rise
    # Looking two rows away keeps a step that is blurred over three pixels from passing as slope.
    padded = np.pad(rise, ((2, 2), (0, 0)), mode="reflect")
    before, after = padded[:-4], padded[4:]
    slope = np.where(np.abs(before) < np.abs(after), before, after)
    return rise - slope.clip(np.minimum(rise, 0), np.maximum(rise, 0))


def _at_pixels(steps: Floats) -> Floats:
    """Gives each step to the pixels on both sides of it."""
    padded = np.pad(steps, ((1, 1), (0, 0)))
    return np.where(np.abs(padded[:-1]) > np.abs(padded[1:]), padded[:-1], padded[1:])


def _rounding(nearness: Floats) -> NDArray[np.float64] | float:
    """The gap to the next value, if the map has so few that its slopes have become terraces."""
    values = np.unique(nearness.ravel()[:: 1 + nearness.size // 500_000])
    if not 8 <= len(values) <= 4096:  # fewer are layers, and more are fine enough
        return 0.0
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    return np.interp(nearness, values, np.minimum(gaps[:-1], gaps[1:]))


def occlusion_edges(nearness: NDArray[np.float64]) -> tuple[Floats, Floats, Floats]:
    """The edges, ownership and known order of `Cues`."""
    threads = thread_count(None)
    near = nearness.astype(np.float32)
    steps = np.dstack([_at_pixels(_row_steps(near)), _at_pixels(_row_steps(near.T)).T])
    size = np.abs(steps).max(axis=2)

    # Steps are judged against the nearness itself, but never against more than the scene's range.
    low, high = np.percentile(near, (1, 99))
    span = (high - low) or np.ptp(near)
    clear = _CLEAR_STEP * np.minimum(near + 0.05 * span, span)
    rounding = np.minimum(_ROUNDING_STEPS * _rounding(near), _CLEAR_STEP * near)
    clear = np.maximum(clear, rounding)
    clear = np.maximum(clear, max(_NOISE_STEPS * float(np.median(size)), 1e-5))
    edges = -np.expm1(-np.square(size / clear))

    # Steps of equal ratio count alike. The unit is a typical one, unless the largest need more.
    offset = max(0.05 * span, 1e-6)
    ratios = (size / (near + offset))[edges > 0.5]
    unit = max(np.median(ratios), np.log1p(ratios.max()) / _MOST_STEPS) if ratios.size else 1
    known_order = (np.log(near + offset) / np.float32(unit)).astype(np.float32, copy=False)

    # Smoothing turns the steps of a staircase outline into its true normal.
    towards = core.gaussian_blur(np.sign(steps) * edges[..., None], 1.0, threads)
    length = np.hypot(towards[..., 0], towards[..., 1])
    ownership = towards * (edges / np.maximum(length, 1e-6))[..., None]

    # A band at full strength has no crest, so the watershed would cut it into crumbs.
    return core.gaussian_blur(edges, _CREST_SIGMA, threads), ownership, known_order
