"""Figure/ground scores, against people's labels of which side owns each boundary.

Every score pools all images and people, and counts a tie as half right, so chance is 0.5.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base import checks
from figureground._base.native import core
from figureground.annotations import OwnershipLabels, boundary_map
from figureground.metrics import inputs
from figureground.metrics.matching import match_pixels

_Truths = Iterable[Sequence[OwnershipLabels] | OwnershipLabels]


@dataclass(frozen=True)
class ContourOwnership:
    accuracy: float  # of the matches; NaN if there is none
    matched: float  # the share of marked pixels that found a detected contour


def order_accuracy(orders: Iterable[Any], truths: _Truths) -> float:
    """How often the order puts the figure in front, given people's own regions.

    Each region of the labelled segmentation takes the median of the order. Every pair of
    4-neighbours in different regions, of which just one is marked, then has a vote.

    Args:
        orders: For each image, a `Scene` or an (H, W) map in which larger is in front.
        truths: For each image, the people's `OwnershipLabels`.
    """
    votes = np.zeros(3, np.int64)
    for name, result, people in _labelled("orders", orders, truths):
        order = checks.plane(name, getattr(result, "order", result), people[0].segmentation.shape)
        for person in people:
            regions = inputs.labels("segmentation", person.segmentation)
            votes += core.count_ordered_pairs(order, regions, person.marked)
    _require_labels(int(votes[2]))
    return _accuracy(votes)


def local_ownership(cues: Iterable[Any], truths: _Truths) -> float:
    """The share of marked pixels at which a cue points to the figure's side.

    Args:
        cues: For each image, `Cues`, a `Scene` that kept them, or an (H, W, 2) array of (row,
            column) vectors. A zero vector is a tie.
        truths: For each image, the people's `OwnershipLabels`.
    """
    votes = np.zeros(3, np.int64)
    for name, result, people in _labelled("cues", cues, truths):
        source = getattr(result, "cues", result)
        ownership = getattr(source, "ownership", source)
        if ownership is None:
            raise ValueError(f"{name} has no ownership, expected vectors that point at the figure")
        vectors, shape = checks.real_array(name, ownership), people[0].towards_figure.shape
        if vectors.shape != shape:
            raise ValueError(f"{name} has shape {vectors.shape}, expected the truth's {shape}")
        if not np.isfinite(vectors).all():
            raise ValueError(f"{name} holds NaN or infinity, expected finite values")
        for person in people:
            marked = person.marked
            votes += _votes(vectors[marked], person.towards_figure[marked])
    _require_labels(int(votes[2]))
    return _accuracy(votes)


def contour_ownership(
    results: Iterable[Any],
    truths: _Truths,
    *,
    threshold: float | None = None,
    tolerance: float = inputs.TOLERANCE,
) -> ContourOwnership:
    """How often the order puts the figure in front, along the contours that were detected.

    The regions' boundaries are matched one to one with the marked pixels. A match is right if the
    region on the figure's side has the higher mean order.

    Args:
        results: For each image, a `Scene`, or a pair of (H, W) maps: labels and order.
        truths: For each image, the people's `OwnershipLabels`.
        threshold: Where to cut each `Scene`, usually at the boundaries' ODS threshold. By default
            it is the scene's own default cut.
        tolerance: How far a match may be, as a share of the image's diagonal.
    """
    votes, marks = np.zeros(3, np.int64), 0
    for name, result, people in _labelled("results", results, truths):
        shape = people[0].segmentation.shape
        labels, order = _labels_and_order(name, result, threshold, shape)
        sums, areas = np.bincount(labels.ravel(), order.ravel()), np.bincount(labels.ravel())
        mean_order = np.pad((sums / np.maximum(areas, 1))[labels], (0, 1), mode="edge")
        contours = boundary_map(labels)
        for person in people:
            marked = person.marked
            found, drawn = match_pixels(contours, marked, inputs.reach(tolerance, shape))
            votes += _votes(_uphill(mean_order, found), person.towards_figure[tuple(drawn.T)])
            marks += int(marked.sum())
    _require_labels(marks)
    return ContourOwnership(_accuracy(votes), int(votes[2]) / marks)


def _labelled(
    argument: str, results: Iterable[Any], truths: _Truths
) -> Iterator[tuple[str, Any, Sequence[OwnershipLabels]]]:
    for name, result, truth_name, truth in inputs.paired(argument, results, truths):
        people = truth if isinstance(truth, Sequence) else [truth]
        if not people or not all(isinstance(person, OwnershipLabels) for person in people):
            raise TypeError(f"{truth_name} is {truth!r:.40}, expected one or more OwnershipLabels")
        shapes = {person.segmentation.shape for person in people}
        if len(shapes) > 1:
            raise ValueError(f"{truth_name} has shapes {sorted(shapes)}, expected one image's")
        yield name, result, people


def _labels_and_order(
    name: str, result: Any, threshold: float | None, shape: inputs.Shape
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    if hasattr(result, "regions"):
        result = result.regions(threshold=threshold).labels, result.order
    elif not (inputs.is_stack(result) and len(result) == 2):
        raise TypeError(
            f"{name} is of type {type(result).__name__}, expected a Scene or (labels, order)"
        )
    elif threshold is not None:
        raise ValueError(f"threshold is {threshold}, expected None: {name} is already cut")
    labels, order = (checks.plane(name, array, shape) for array in result)
    # Measured from its least value, a constant order has means that are exactly equal.
    return inputs.labels(name, labels), order.astype(np.float64) - order.min()


def _uphill(padded: NDArray[np.float64], corners: NDArray[np.intp]) -> NDArray[np.float64]:
    """At each corner, the sum of the unit steps that cross its four cracks from lower to higher."""
    rows, cols = corners.T
    down = sum(np.sign(padded[rows + 1, c] - padded[rows, c]) for c in (cols, cols + 1))
    right = sum(np.sign(padded[r, cols + 1] - padded[r, cols]) for r in (rows, rows + 1))
    return np.stack([down, right], axis=1)


def _votes(vectors: NDArray[Any], towards_figure: NDArray[np.float32]) -> NDArray[np.int64]:
    """How many of the vectors are right, how many are tied, and how many there are."""
    vectors = vectors.astype(np.float64)
    agreement = (vectors * towards_figure).sum(axis=1)
    rounding = 1e-6 * np.abs(vectors).sum(axis=1)  # the labels are angles: cos(π/2) is not quite 0
    right, tied = (agreement > rounding).sum(), (np.abs(agreement) <= rounding).sum()
    return np.array([right, tied, len(agreement)])


def _require_labels(count: int) -> None:
    if count == 0:
        raise ValueError("truths mark no boundary, expected some figure/ground labels")


def _accuracy(votes: NDArray[np.int64]) -> float:
    right, tied, total = votes.tolist()
    return (right + tied / 2) / total if total else float("nan")
