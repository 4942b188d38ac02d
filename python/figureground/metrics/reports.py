"""Scores paired files, with the metrics that their content allows, into reports fit for JSON."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from tqdm import tqdm

from figureground import annotations
from figureground.annotations import maps
from figureground.io.files import natural_order
from figureground.metrics import boundary, clip, folders, mask, ownership, region
from figureground.metrics.folders import Pair
from figureground.metrics.inputs import Named
from figureground.segmentation.scene import Scene

Report = dict[str, Any]

REGION_MEASURES = ("covering", "pri", "vi")
ORDER_MEASURES = ("order_accuracy", "contour_ownership", "contours_matched", "local_ownership")
_HIERARCHY_VARIABLES = ("ucm2", "segs")


def boundaries(
    pairs: Sequence[Pair], *, labels: bool, lines: str | None, white: float | None, **options: Any
) -> tuple[Report, boundary.BoundaryScores]:
    def read(path: Path) -> Any:
        result = folders.read_result(path, _HIERARCHY_VARIABLES, as_labels=labels)
        is_map = isinstance(result, np.ndarray) and result.ndim == 2 and result.dtype.kind in "biuf"
        return maps.as_contours(path, result, lines, white) if is_map else result

    scores = _score(
        partial(boundary.boundaries, **options),
        pairs,
        read,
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


def masks(
    pairs: Sequence[Pair],
    *,
    band: bool,
    figure: maps.Figure,
    result_figure: maps.Figure,
    void: int | None,
) -> Report:
    def read_truth(pair: Pair) -> Any:
        if len(pair.truths) > 1:
            raise ValueError(f"{pair.truth} holds several masks, expected one for a photo")
        return maps.read_soft_mask(pair.truth, figure=figure, void=void, is_truth=True)

    metric = partial(mask.masks, ignore=maps.BAND if band else None)
    scores = _score(metric, pairs, partial(maps.read_soft_mask, figure=result_figure), read_truth)
    each = zip(scores.image_ious, scores.image_error_rates, strict=True)
    images = [{"iou": iou, "error_rate": rate} for iou, rate in each]
    return _report(pairs, images) | {"iou": scores.iou, "error_rate": scores.error_rate}


def clips(pairs: Sequence[Pair], *, figure: maps.Figure, result_figure: maps.Figure) -> Report:
    """The files of one folder are a clip."""
    by_clip = defaultdict(list)
    for pair in sorted(pairs, key=lambda pair: natural_order(pair.name)):
        by_clip[PurePath(pair.name).parent.as_posix()].append(pair)

    def frames(paths: Sequence[Path], **how: Any) -> Named:
        return Named(
            str(paths[0].parent), (Named(str(p), maps.read_soft_mask(p, **how)) for p in paths)
        )

    with tqdm(by_clip.values(), unit="clip", leave=False, disable=None) as progress:
        scores = clip.clips(
            (frames([p.result for p in each], figure=result_figure) for each in progress),
            (
                frames([p.truth for p in each], figure=figure, is_truth=True)
                for each in by_clip.values()
            ),
        )
    rows = ({"j": j, "f": f} for j, f in zip(scores.clip_js, scores.clip_fs, strict=True))
    return _report(pairs) | {
        "j": scores.j,
        "f": scores.f,
        "per_clip": dict(zip(by_clip, rows, strict=True)),
    }


def _people(read: Callable[[Path], Sequence[Any]], paths: Sequence[Path]) -> list[Any]:
    people = [(path, person) for path in paths for person in read(path)]
    first = np.shape(people[0][1])
    for path, person in people:
        if np.shape(person) != first:
            raise ValueError(
                f"{path} has shape {np.shape(person)}, expected {first} like {paths[0]}"
            )
    return [person for _, person in people]


def _score[Scores](
    metric: Callable[[Any, Any], Scores],
    pairs: Sequence[Pair],
    read_result: Callable[[Path], Any],
    read_truth: Callable[[Pair], Any],
) -> Scores:
    """Run a metric over files, showing progress. Its errors name the files."""
    with tqdm(pairs, unit="image", leave=False, disable=None) as progress:
        return metric(
            (Named(str(p.result), read_result(p.result)) for p in progress),
            (Named(str(p.truth), read_truth(p)) for p in pairs),
        )


def _report(pairs: Sequence[Pair], images: Sequence[Report] = ()) -> Report:
    report: Report = {"images": len(pairs)}
    if images:
        report["per_image"] = {pair.name: row for pair, row in zip(pairs, images, strict=True)}
    return report
