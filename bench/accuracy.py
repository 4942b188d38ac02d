"""The benchmark scores of `segment`, and what each part of it earns."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import figureground as fg
from bench.timing import data_folder, each, print_table
from figureground import metrics
from figureground.training import datasets
from figureground.training.datasets import Example

MODELS = ("classic", "learned")
_PLAIN = {"graph": "pixels", "merging": False}
VARIANTS: dict[str, dict[str, Any]] = {
    "local contours alone": _PLAIN | {"spectral_share": 0, "n_vectors": 1, "alpha": 0},
    "with Normalized Cuts": _PLAIN | {"alpha": 0},
    "with Angular Embedding": _PLAIN,
    "the default": {},
}


Detected = list[tuple[np.ndarray, fg.Cues]]


def cues_of(model: str, examples: Sequence[Example]) -> Detected:
    return each(lambda e: (e.image, fg.detect_cues(e.image, model, threads=1)), examples)


def scenes_of(
    model: str, cues: Detected, solver: str = "multilevel", **changes: Any
) -> list[fg.Scene]:
    options = {"settings": replace(fg.load_model(model).settings, **changes), "solver": solver}
    return each(lambda pair: fg.segment(pair[0], cues=pair[1], threads=1, **options), cues)


def boundary_scores(
    scenes: Sequence[fg.Scene], examples: Sequence[Example]
) -> metrics.BoundaryScores:
    return metrics.boundaries(
        scenes, (list(map(metrics.boundary_map, e.segmentations)) for e in examples)
    )


def scores(scenes: Sequence[fg.Scene], examples: Sequence[Example]) -> list[str]:
    lines = boundary_scores(scenes, examples)
    regions = metrics.regions(scenes, [e.segmentations for e in examples])
    values = (lines.ods, lines.ois, lines.ap, regions.covering.ods, regions.pri.ods, regions.vi.ods)
    return [f"{value:.3f}" for value in values]


def contour_rows(models: Sequence[str]) -> Iterator[tuple[str, ...]]:
    test = datasets.bsds(data_folder(), "test")
    for model in models:
        cues = cues_of(model, test)
        for name, changes in VARIANTS.items():
            yield model, name, "`test`", *scores(scenes_of(model, cues, **changes), test)
    if "classic" in models:  # the learned model was fitted on `val`
        val = datasets.bsds(data_folder(), "val")
        yield (
            "classic",
            "the default",
            "`val`",
            *scores(scenes_of("classic", cues_of("classic", val)), val),
        )


def order_rows(models: Sequence[str]) -> Iterator[tuple[str, ...]]:
    labelled, objects = (
        datasets.ownership(data_folder(), "testfg"),
        datasets.ecssd(data_folder(), "check"),
    )
    truths = [e.ownership for e in labelled]

    def in_front(orders: Sequence[np.ndarray]) -> str:
        pairs = zip(orders, (e.mask for e in objects), strict=True)
        ahead = [np.median(order[mask]) > np.median(order[~mask]) for order, mask in pairs]
        return f"{np.mean(ahead):.3f}"

    def lower(examples: Sequence[Example]) -> list[np.ndarray]:
        return [np.indices(e.image.shape[:2])[0] for e in examples]

    down = (np.broadcast_to((1, 0), (*e.image.shape[:2], 2)) for e in labelled)
    baseline = (
        metrics.local_ownership(down, truths),
        metrics.order_accuracy(lower(labelled), truths),
    )
    yield (
        "lower is in front",
        *(f"{score:.3f}" for score in baseline),
        "",
        "",
        in_front(lower(objects)),
    )
    for model in models:
        cues = cues_of(model, labelled)
        scenes = scenes_of(model, cues)
        detected = metrics.contour_ownership(
            scenes, truths, threshold=boundary_scores(scenes, labelled).threshold
        )
        values = (
            metrics.local_ownership((found for _, found in cues), truths),
            metrics.order_accuracy(scenes, truths),
            detected.accuracy,
            detected.matched,
        )
        orders = each(
            lambda e, model=model: fg.segment(e.image, cues=model, threads=1).order, objects
        )
        yield model, *(f"{value:.3f}" for value in values), in_front(orders)


def solver_rows(models: Sequence[str], count: int) -> Iterator[tuple[str, ...]]:
    examples = datasets.bsds(data_folder(), "test")[:: 200 // count]
    for model in models:
        cues = cues_of(model, examples)
        ods = (
            boundary_scores(scenes_of(model, cues, s), examples).ods
            for s in ("multilevel", "spectra")
        )
        yield model, *(f"{value:.4f}" for value in ods)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--exact", type=int, default=25, help="photos to solve with Spectra too")
    options = parser.parse_args()
    header = ("Cues", "Pipeline", "Split", "ODS", "OIS", "AP", "Covering", "PRI", "VI")
    print_table(header, contour_rows(options.models))
    header = (
        "Cues",
        "Local ownership",
        "Order accuracy",
        "On detected contours",
        "Matched",
        "Object in front",
    )
    print_table(header, order_rows(options.models))
    if options.exact:
        header = (f"ODS on {options.exact} `test` photos", "Multilevel", "Spectra")
        print_table(header, solver_rows(options.models, options.exact))


if __name__ == "__main__":
    main()
