"""Covering, the probabilistic Rand index and the variation of information, as in BSDS."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks
from figureground._base.native import core
from figureground.metrics import inputs


@dataclass(frozen=True, eq=False)
class RegionMeasure:
    ods: float  # at the best threshold for the whole set
    ois: float  # when each image has its own best threshold
    threshold: float  # of `ods`
    curve: NDArray[np.float64] = field(repr=False)  # at each threshold
    per_image: NDArray[np.float64] = field(repr=False)  # each image's best
    image_curves: NDArray[np.float64] = field(repr=False)  # (images, thresholds)


@dataclass(frozen=True, eq=False)
class RegionScores:
    covering: RegionMeasure
    pri: RegionMeasure
    vi: RegionMeasure  # in bits; lower is better
    best_covering: float  # when each true region has its own best threshold
    thresholds: NDArray[np.float64] = field(repr=False)


def regions(
    results: Iterable[Any], truths: Iterable[Any], *, thresholds: int | ArrayLike = 99
) -> RegionScores:
    """Score hierarchies or segmentations against people's segmentations.

    Args:
        results: For each image, a `Scene`, a `Hierarchy` or a (2H + 1, 2W + 1) `ucm2` array. Or a
            list of K (H, W) label maps, which then take the place of thresholds 1 to K; one label
            map or `Regions` is a list of one.
        truths: For each image, a list of (H, W) label maps, one for each person. Here and in the
            results, every value names a region, 0 included.
        thresholds: A count n, for the thresholds k / (n + 1). Or their values, increasing.

    >>> halves = np.repeat([[1, 2]], 2, axis=0)
    >>> scores = regions([np.ones((2, 2), int)], [[halves]])
    >>> scores.covering.ods, scores.vi.ods
    (0.5, 1.0)
    """
    levels, steps = inputs.threshold_values(thresholds), None
    rows, areas = [], []
    for name, result, truth_name, truth in inputs.paired("results", results, truths):
        people = inputs.label_maps(truth_name, truth)
        shape = people[0].shape
        result = _arrays(result)
        if not inputs.is_stack(result) and np.shape(result) == inputs.ucm2_shape(shape):
            steps = inputs.same_steps(name, levels, steps)
            ucm2 = inputs.strengths(name, checks.plane(name, result), thresholds)
            rows.append(core.score_hierarchy(ucm2, levels, people))
        else:
            cuts = inputs.label_maps(name, result, shape)
            steps = inputs.same_steps(name, np.arange(1.0, len(cuts) + 1), steps)
            rows.append(core.score_partitions(cuts, people))
        areas.append(len(people) * people[0].size)
    assert steps is not None

    covering, rand, variation, best = map(np.array, zip(*rows, strict=True))
    return RegionScores(
        covering=_measure(covering, steps, np.argmax, areas),
        pri=_measure(rand, steps, np.argmax),
        vi=_measure(variation, steps, np.argmin),
        best_covering=float(np.average(best, weights=areas)),
        thresholds=steps,
    )


def _arrays(result: Any) -> Any:
    """The `ucm2` of a Scene or Hierarchy, or the labels of Regions."""
    result = getattr(result, "hierarchy", result)
    return result.to_ucm2() if hasattr(result, "to_ucm2") else getattr(result, "labels", result)


def _measure(
    image_curves: NDArray[np.float64],
    thresholds: NDArray[np.float64],
    best_of: Callable[..., Any],
    weights: list[int] | None = None,
) -> RegionMeasure:
    curve = np.average(image_curves, axis=0, weights=weights)
    per_image = image_curves[np.arange(len(image_curves)), best_of(image_curves, axis=1)]
    best = best_of(curve)
    ois = float(np.average(per_image, weights=weights))
    return RegionMeasure(
        float(curve[best]), ois, float(thresholds[best]), curve, per_image, image_curves
    )
