"""Scores paired files, with the metrics that their content allows, into reports fit for JSON."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from figureground import annotations
from figureground.metrics import boundary, folders, mask, ownership, region
from figureground.metrics.folders import Pair
from figureground.metrics.inputs import Named
from figureground.segmentation.scene import Scene

Scores = TypeVar("Scores")
Report = dict[str, Any]

REGION_MEASURES = ("covering", "pri", "vi")
ORDER_MEASURES = ("order_accuracy", "contour_ownership", "contours_matched", "local_ownership")
_HIERARCHY_VARIABLES = ("ucm2", "segs")


def boundaries(
    pairs: Sequence[Pair], *, labels: bool, **options: Any
) -> tuple[Report, boundary.BoundaryScores]:
    scores = _score(
        partial(boundary.boundaries, **options),
        pairs,
        partial(folders.read_result, variables=_HIERARCHY_VARIABLES, as_labels=labels),
        lambda pair: _people(annotations.read_boundaries, pair.truths),
    )
    names = ("thresholds", "recall", "precision", "f")
    report = _report(pairs, [asdict(point) for point in scores.per_image])
    report |= {name: getattr(scores, name) for name in ("ods", "ois", "ap", "threshold")}
    return report | {"curve": {name: getattr(scores, name).tolist() for name in names}}, scores


def regions(pairs: Sequence[Pair], *, thresholds: int) -> Report:
    scores = _score(
        partial(region.regions, thresholds=thresholds),
        pairs,
        partial(folders.read_result, variables=_HIERARCHY_VARIABLES, as_labels=True),
        lambda pair: _people(annotations.read_segmentations, pair.truths),
    )
    measures = {name: getattr(scores, name) for name in REGION_MEASURES}
    images = [{n: m.per_image[i] for n, m in measures.items()} for i in range(len(pairs))]
    report = _report(pairs, images)
    for name, measure in measures.items():
        report |= {f"{name}_{at}": getattr(measure, at) for at in ("ods", "ois", "threshold")}
    curve = {name: measure.curve.tolist() for name, measure in measures.items()}
    report["covering_best"] = scores.best_covering
    return report | {"curve": {"thresholds": scores.thresholds.tolist(), **curve}}


def order(pairs: Sequence[Pair], segmentations: Path, **options: Any) -> Report:
    """The measures that the first result cannot give are None."""
    sources = folders.truth_files(segmentations, {pair.name: pair.truths[0] for pair in pairs})
    read = partial(folders.read_result, variables=("order", "ownership"))

    def read_truth(pair: Pair) -> list[annotations.OwnershipLabels]:
        drawn = _people(annotations.read_segmentations, sources[pair.name])
        return _people(lambda path: annotations.read_ownership(path, drawn), pair.truths)

    score = partial(_score, pairs=pairs, read_result=read, read_truth=read_truth)
    first, found = read(pairs[0].result), dict[str, Any]()
    has_vectors = not isinstance(first, Scene) and np.ndim(first) == 3
    if not has_vectors:
        found["order_accuracy"] = score(ownership.order_accuracy)
    if isinstance(first, Scene):
        on: Any = score(partial(ownership.contour_ownership, **options))
        found |= {"contour_ownership": on.accuracy, "contours_matched": on.matched}
        vectors = None if first.cues is None else first.cues.ownership
        has_vectors = vectors is not None and vectors.shape[:2] == first.order.shape
    if has_vectors:
        found["local_ownership"] = score(ownership.local_ownership)
    known = {name: value for name, value in found.items() if not math.isnan(value)}
    return _report(pairs) | dict.fromkeys(ORDER_MEASURES) | known


def masks(pairs: Sequence[Pair], *, ignore: int | None) -> Report:
    scores = _score(
        partial(mask.masks, ignore=ignore), pairs, annotations.read_soft_mask, _true_mask
    )
    each = zip(scores.image_ious, scores.image_error_rates, strict=True)
    images = [{"iou": iou, "error_rate": rate} for iou, rate in each]
    return _report(pairs, images) | {"iou": scores.iou, "error_rate": scores.error_rate}


def _true_mask(pair: Pair) -> Any:
    if len(pair.truths) > 1:
        raise ValueError(f"{pair.truth} holds several masks, expected one for a photo")
    return annotations.read_true_mask(pair.truth)


def _people(read: Callable[[Path], Sequence[Any]], paths: Sequence[Path]) -> list[Any]:
    return [person for path in paths for person in read(path)]


def _score(
    metric: Callable[[Any, Any], Scores],
    pairs: Sequence[Pair],
    read_result: Callable[[Path], Any],
    read_truth: Callable[[Pair], Any],
) -> Scores:
    """Run a metric over files, showing progress. Its errors name the files."""
    with tqdm(pairs, unit="image", leave=False, disable=None) as progress:
        return metric(
            (Named(f"{p.result} (paired with {p.truth})", read_result(p.result)) for p in progress),
            (Named(f"{p.truth} (paired with {p.result})", read_truth(p)) for p in pairs),
        )


def _report(pairs: Sequence[Pair], images: Sequence[Report] = ()) -> Report:
    report: Report = {"images": len(pairs)}
    if images:
        report["per_image"] = {pair.name: row for pair, row in zip(pairs, images, strict=True)}
    return report
