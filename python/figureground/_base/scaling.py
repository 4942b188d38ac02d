"""Which of an array's values stand for 0 and for 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import Floats

Range = tuple[float, float]

OVERSHOOT = 1e-3  # floats this far outside 0..1 were meant to be in it
_SLIVER = 1 / 16  # values that span no more than this share of their type were not scaled to it
_BAND_VALUES = 1 << 17  # rows are worked through in bands, so that temporaries stay in cache
_SAMPLES = 1 << 18
_TAIL = 0.5  # percent of the values, at each end, that may be hot pixels or highlights
_ISOLATION = 4  # a no-data value lies this many spans away from all the others
_PLATEAU_ISOLATION = 0.25  # or this many, if it is common and the others have many levels
_MANY_LEVELS = 64
_CLEARANCE = 0.1  # of a window, left free so that the values which it clips stay distinct


def nominal_white(dtype: np.dtype[Any], low: float, high: float) -> int | None:
    """The value that stands for 1 in a map from `low` to `high`, if its type or range tells."""
    if low >= -OVERSHOOT and high <= 1 + OVERSHOOT:
        return 1
    return int(np.iinfo(dtype).max) if dtype.kind == "u" and dtype.itemsize <= 2 else None


def is_sliver(span: float, white: float) -> bool:
    return span <= _SLIVER * white


def display_range(values: NDArray[Any], low: float, high: float) -> Range:
    """Black and white of a picture whose least and greatest values are `low` and `high`.

    A photo keeps the range of its 8 or 16 bits. A scan that uses little of either gets a window.
    """
    if values.dtype == np.uint8:
        return 0, 255
    if values.dtype.kind in "bf" and nominal_white(values.dtype, low, high):
        return 0, 1
    flat = values.reshape(-1)
    sample = flat[:: flat.size // _SAMPLES // 6 * 6 + 1].astype(np.float64)  # in every channel
    least, most, cut_low, cut_high = _inliers(sample, low, high)
    if values.dtype.kind == "f" and least >= -_SLIVER and _mostly_below(sample, 1):
        return 0, 1  # with some highlights
    if values.dtype.kind in "iu" and low >= 0 and high > 255:
        for factor in (0x101, 0x100, 0x1010101):  # the ways to deepen 8 bits
            if high <= 255 * factor and not (np.r_[sample, low, high] % factor).any():
                return 0, 255 * factor
    white = 255 if most <= 255 else 65535
    if least >= 0 and most <= white and not is_sliver((most - least) / 2, white):
        return 0, white
    margin = 2 * _CLEARANCE * (most / 2 - least / 2)
    return least - margin * cut_low, most + margin * cut_high


def _mostly_below(sample: NDArray[np.float64], limit: float) -> bool:
    bright = np.mean(sample > limit + OVERSHOOT)
    return bool(bright <= 10 * _TAIL / 100 and np.ptp(sample[sample <= limit + OVERSHOOT]) > 0)


def _inliers(sample: NDArray[np.float64], low: float, high: float) -> tuple[Any, Any, bool, bool]:
    """The range without no-data values and outliers, and whether each end was moved."""
    sample = sample / 2  # as the span of two doubles can overflow
    extremes = []
    for extreme in (low / 2, high / 2):
        if _is_no_data(extreme, sample):
            sample = sample[sample != extreme]
        else:
            extremes.append(extreme)
    first, last = np.percentile(sample, (_TAIL, 100 - _TAIL), method="nearest")
    if first == last:  # nearly flat: the rare values are the picture
        return low, high, False, False
    # Tukey's fences, so that a picture with no outlier keeps its own extremes.
    candidates = np.r_[sample, extremes]
    kept = candidates[np.abs(candidates / 2 - (first + last) / 4) <= 0.75 * (last - first)]
    return 2 * kept.min(), 2 * kept.max(), 2 * kept.min() > low, 2 * kept.max() < high


def _is_no_data(value: float, sample: NDArray[np.float64]) -> bool:
    rest = sample[sample != value]
    if rest.size == 0 or np.ptp(rest) == 0:
        return False
    half_gap = np.abs(rest / 2 - value / 2).min()
    if rest.size <= (1 - _TAIL / 100) * sample.size and len(np.unique(rest)) > _MANY_LEVELS:
        span = np.ptp(np.percentile(rest, (_TAIL, 100 - _TAIL), method="nearest"))
        return bool(half_gap > _PLATEAU_ISOLATION / 2 * span)
    return bool(half_gap / (_ISOLATION / 2) > np.ptp(rest))


def bands_of(array: NDArray[Any]) -> Iterator[slice]:
    rows = max(1, _BAND_VALUES // array[0].size)
    return (slice(top, top + rows) for top in range(0, len(array), rows))


def rescaled(values: NDArray[Any], black: float, white: float) -> Floats:
    """From 0 at `black` to 1 at `white`, clipped."""
    unit = np.empty(values.shape, np.float32)
    half_span = white / 2 - black / 2 or 1  # halves, as the span of two doubles can overflow
    for rows in bands_of(values):
        unit[rows] = (
            values[rows].astype(np.float64).clip(black, white) / 2 - black / 2
        ) / half_span
    return unit


def quantised(unit: NDArray[Any], dtype: type[np.integer] = np.uint8) -> NDArray[Any]:
    """Values from 0 to 1, over the range of an unsigned type."""
    return (unit * np.float32(np.iinfo(dtype).max) + np.float32(0.5)).astype(dtype)
