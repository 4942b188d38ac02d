"""Precision and recall of boundaries, as the BSDS benchmark defines them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground.annotations import boundary_map
from figureground.metrics import inputs

_BATCH_PIXELS = 1_000_000  # for each thread: enough photos to even out, and little memory
_BLEND = np.linspace(0, 1, 100)  # the points tried between two thresholds

# A map, the people's boundaries, the thresholds, and the reach of a match in pixels.
_Job = tuple[NDArray[Any], list[NDArray[np.uint8]], NDArray[np.float64], float]


@dataclass(frozen=True)
class OperatingPoint:
    """The point of a precision-recall curve with the best F."""

    threshold: float
    recall: float
    precision: float
    f: float


@dataclass(frozen=True, eq=False)
class BoundaryScores:
    ods: float  # F at the best threshold for the whole set
    ois: float  # F when each image has its own best threshold
    ap: float  # the area under the precision-recall curve
    best: OperatingPoint  # where `ods` is reached
    per_image: tuple[OperatingPoint, ...] = field(repr=False)
    thresholds: NDArray[np.float64] = field(repr=False)
    recall: NDArray[np.float64] = field(repr=False)  # at each threshold, pooled over the images
    precision: NDArray[np.float64] = field(repr=False)
    #: (images, thresholds, 4): people's pixels matched and in all, then the same of detected ones
    counts: NDArray[np.int64] = field(repr=False)

    @property
    def threshold(self) -> float:
        """The threshold of `ods`."""
        return self.best.threshold

    @property
    def f(self) -> NDArray[np.float64]:
        """F at each threshold."""
        return _f_measure(self.recall, self.precision)


def boundaries(
    maps: Iterable[Any],
    truths: Iterable[Any],
    *,
    thresholds: int | ArrayLike = 99,
    tolerance: float = inputs.TOLERANCE,
    threads: int | None = None,
) -> BoundaryScores:
    """Score boundary maps against the boundaries that people drew.

    Args:
        maps: For each image, an (H, W) map of strengths (from 0 to 1, uint8 or uint16), a `ucm2`
            array, a `Scene` or a `Hierarchy`. Or a list of K label maps, whose outlines then take
            the place of thresholds 1 to K.
        truths: For each image, a list of (H, W) binary maps, one for each person. `boundary_map`
            makes one from a label map.
        thresholds: A count n, for the thresholds k / (n + 1). Or their values, increasing; the
            maps are then not scaled.
        tolerance: How far a match may be, as a share of the image's diagonal.
        threads: By default the available cores, up to 16. The scores do not depend on it.

    >>> line = np.eye(50, dtype=bool)
    >>> boundaries([0.5 * line], [[line]]).ods
    1.0
    """
    threads = thread_count(threads)
    steps, waiting = None, 0
    tables: list[NDArray[np.int64]] = []
    jobs: list[_Job] = []
    for name, result, truth_name, truth in inputs.paired("maps", maps, truths):
        drawn = [inputs.binary(*named).view(np.uint8) for named in inputs.planes(truth_name, truth)]
        shape = drawn[0].shape
        own_steps, sweeps = _sweeps(name, result, shape, thresholds)
        steps = inputs.same_steps(name, own_steps, steps)
        jobs += [(pixels, drawn, cuts, inputs.reach(tolerance, shape)) for pixels, cuts in sweeps]
        waiting += len(sweeps) * drawn[0].size
        if waiting >= threads * _BATCH_PIXELS:
            tables += core.count_boundary_matches(jobs, threads)
            jobs, waiting = [], 0
    tables += core.count_boundary_matches(jobs, threads)
    assert steps is not None
    return _summarise(steps, np.concatenate(tables).reshape(-1, len(steps), 4))


def _sweeps(
    name: str, result: Any, shape: inputs.Shape, thresholds: int | ArrayLike
) -> tuple[NDArray[np.float64], list[tuple[NDArray[Any], NDArray[np.float64]]]]:
    """The thresholds to report for one image, and the maps to cut with the values to cut at."""
    if inputs.is_stack(result):
        outlines = [boundary_map(labels) for labels in inputs.label_maps(name, result, shape)]
        return np.arange(1.0, len(outlines) + 1), [(lines, np.ones(1)) for lines in outlines]
    levels, pixels = inputs.threshold_values(thresholds), _pixel_map(name, result, shape)
    if np.ndim(thresholds) == 0 and (white := inputs.white(name, pixels)) > 1:
        return levels, [(pixels.astype(np.float32), _greys(len(levels), white))]
    return levels, [(inputs.strengths(name, pixels, thresholds), levels)]


def _pixel_map(name: str, result: Any, shape: inputs.Shape) -> NDArray[Any]:
    array = (
        result.to_ucm2() if hasattr(result, "to_ucm2") else getattr(result, "boundaries", result)
    )
    if np.shape(array) == inputs.ucm2_shape(shape):
        array = np.asarray(array)[2::2, 2::2]
    return checks.plane(name, array, shape)


def _greys(count: int, white: int) -> NDArray[np.float64]:
    """The darkest grey that passes each of `count` thresholds.

    A grey can equal a threshold, as 170/255 does 4/6. Rounding then decides for whole contours, so
    the arithmetic here is that of the official benchmark's `linspace`.
    """
    first, last = 1 / (count + 1), 1 - 1 / (count + 1)
    thresholds = np.append(first + np.arange(count - 1) * (last - first) / max(count - 1, 1), last)
    return np.searchsorted(np.arange(white + 1) / white, thresholds).astype(np.float64)


def _summarise(thresholds: NDArray[np.float64], counts: NDArray[np.int64]) -> BoundaryScores:
    recall, precision = _rates(counts.sum(axis=0))
    best = _best_point(thresholds, recall, precision)
    own_best = _f_measure(*_rates(counts)).argmax(axis=1)
    at_own_best = counts[np.arange(len(counts)), own_best].sum(axis=0)
    return BoundaryScores(
        ods=best.f,
        ois=float(_f_measure(*_rates(at_own_best))),
        ap=_average_precision(recall, precision),
        best=best,
        per_image=tuple(_best_point(thresholds, *_rates(table)) for table in counts),
        thresholds=thresholds,
        recall=recall,
        precision=precision,
        counts=counts,
    )


def _rates(counts: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Recall and precision, which are zero when there is nothing to count."""
    rates = counts[..., 0::2] / np.maximum(counts[..., 1::2], 1)
    return rates[..., 0], rates[..., 1]


def _f_measure(recall: NDArray[np.float64], precision: NDArray[np.float64]) -> NDArray[np.float64]:
    total = recall + precision
    return 2 * recall * precision / (total + (total == 0))


def _best_point(*curve: NDArray[np.float64]) -> OperatingPoint:
    """The best F on straight lines between the points of (thresholds, recall, precision)."""
    threshold, recall, precision = (
        (values[:, None] + np.diff(values, append=values[-1])[:, None] * _BLEND).ravel()
        for values in curve
    )
    f = _f_measure(recall, precision)
    best = f.argmax()
    return OperatingPoint(*(float(values[best]) for values in (threshold, recall, precision, f)))


def _average_precision(recall: NDArray[np.float64], precision: NDArray[np.float64]) -> float:
    # Where thresholds share a recall, the highest one counts.
    recalls, last = np.unique(recall[::-1], return_index=True)
    if len(recalls) < 2:
        return 0.0
    sampled = np.interp(np.arange(101) / 100, recalls, precision[::-1][last], left=0, right=0)
    return float(sampled.sum() / 100)
