"""`figureground evaluate`: score folders of results against people's labels."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
import numpy as np
from tqdm import tqdm

from figureground import annotations, checks, files, metrics
from figureground.cli.options import json_option, threads_option
from figureground.metrics import folders, inputs, plots
from figureground.metrics.folders import LABELS, SCENE, UCM, Pair
from figureground.scene import Scene

Scores = TypeVar("Scores")
Report = dict[str, Any]

_EXISTING = click.Path(exists=True, path_type=Path)
_PLOT_FORMATS = ("png", "pdf", "svg")
_HIERARCHY_VARIABLES = ("ucm2", "segs")

_thresholds_option = click.option(
    "--thresholds",
    type=click.IntRange(1, inputs.MAX_THRESHOLDS),
    default=99,
    show_default=True,
    metavar="N",
    help="Cut at k / (N + 1) for k from 1 to N.",
)
_tolerance_option = click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    default=inputs.TOLERANCE,
    show_default=True,
    help="How far a match may be, as a share of the diagonal.",
)


@click.group("evaluate")
def command() -> None:
    """Score anyone's results against people's labels.

    Results and truths are paired by their path in their folder, less the suffixes: a/1.png and
    a/1.jpg.scene.npz both go with a/1.mat, with a/1.png, or with a folder a/1/ that has a picture
    for each person. A result without a truth, or a truth without a result, is an error.
    """


def _subcommand(function: Callable[..., None]) -> click.Command:
    results = click.argument("results", nargs=-1, required=True, type=_EXISTING)
    truth = click.option(
        "--truth", required=True, type=_EXISTING, help="The folder of truths, or one file."
    )
    return command.command()(results(truth(json_option(function))))


@_subcommand
@_thresholds_option
@_tolerance_option
@click.option("--labels", is_flag=True, help="The results' pictures are label maps: outline them.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the precision-recall curves into this PNG, PDF or SVG file.",
)
@threads_option
def boundaries(
    results: Sequence[Path],
    truth: Path,
    as_json: bool,
    labels: bool,
    plot: Path | None,
    **options: Any,
) -> None:
    """ODS, OIS and AP of boundaries, as in the BSDS benchmark.

    Each of RESULTS is a folder of grey pictures (white is a boundary), of .npy arrays, of .mat
    files with ucm2 or segs, or of what `figureground segment` wrote. A truth is a BSDS .mat file,
    a label map or a drawing of boundaries.
    """
    paired = _paired(results, truth, (SCENE, UCM, LABELS))
    if plot is not None:
        _check_plot(plot, [pair for _, pairs in paired for pair in pairs])
    curves, reports = {}, []
    for folder, pairs in paired:
        scores = curves[click.format_filename(folder)] = _score(
            partial(metrics.boundaries, **options),
            pairs,
            partial(folders.read_result, variables=_HIERARCHY_VARIABLES, as_labels=labels),
            lambda pair: _people(annotations.read_boundaries, pair.truths),
        )
        names = ("thresholds", "recall", "precision", "f")
        reports.append(
            _report(folder, pairs, [asdict(point) for point in scores.per_image])
            | {name: getattr(scores, name) for name in ("ods", "ois", "ap", "threshold")}
            | {"curve": {name: getattr(scores, name).tolist() for name in names}}
        )
    _print(reports, as_json, {"ODS": "ods", "OIS": "ois", "AP": "ap", "threshold": "threshold"})
    if plot is not None:
        with files.atomic_write(plot) as file:
            metrics.plot_precision_recall(curves).savefig(file, format=plot.suffix[1:].lower())


@_subcommand
@_thresholds_option
def regions(results: Sequence[Path], truth: Path, as_json: bool, thresholds: int) -> None:
    """Covering, PRI and VI of regions, as in the BSDS benchmark.

    Each of RESULTS is a folder of label maps (pictures or .npy), of .mat files with ucm2 or segs,
    or of what `figureground segment` wrote: whole hierarchies if it had `--write scene`, and else
    the one cut in its labels. A truth is a BSDS .mat file or a label map.
    """
    headings = {"covering": "covering", "pri": "PRI", "vi": "VI"}
    reports = []
    for folder, pairs in _paired(results, truth, (SCENE, LABELS)):
        if any(pair.result.name.endswith(LABELS) for pair in pairs):
            click.echo("Scoring one cut; `segment --write scene` gives every cut.", err=True)
        scores = _score(
            partial(metrics.regions, thresholds=thresholds),
            pairs,
            partial(folders.read_result, variables=_HIERARCHY_VARIABLES, as_labels=True),
            lambda pair: _people(annotations.read_segmentations, pair.truths),
        )
        measures = {name: getattr(scores, name) for name in headings}
        images = [{n: m.per_image[i] for n, m in measures.items()} for i in range(len(pairs))]
        report = _report(folder, pairs, images)
        for name, measure in measures.items():
            report |= {f"{name}_{at}": getattr(measure, at) for at in ("ods", "ois", "threshold")}
        curve = {name: measure.curve.tolist() for name, measure in measures.items()}
        report["covering_best"] = scores.best_covering
        reports.append(report | {"curve": {"thresholds": scores.thresholds.tolist(), **curve}})
    columns = {
        f"{h} {at.upper()}": f"{n}_{at}" for n, h in headings.items() for at in ("ods", "ois")
    }
    _print(reports, as_json, columns)


@_subcommand
@click.option(
    "--segmentations",
    required=True,
    type=_EXISTING,
    help="The folder of segmentations that the labels lie on. It may hold other photos' too.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="Where to cut scenes for their contours.  [default: each scene's own cut]",
)
@_tolerance_option
def order(
    results: Sequence[Path], truth: Path, as_json: bool, segmentations: Path, **options: Any
) -> None:
    """Figure/ground accuracy: of the order, on detected contours, and of local cues.

    Each of RESULTS is a folder of scenes from `figureground segment --write scene`, of maps in
    which larger is in front (grey pictures, .npy, or .mat with `order`), or of (H, W, 2) vectors
    that point at the figure (.npy, or .mat with `ownership`). A truth is a .mat file with gtStruct.
    """
    columns = {
        "order": "order_accuracy",
        "on contours": "contour_ownership",
        "matched": "contours_matched",
        "local": "local_ownership",
    }
    reports = [
        _report(folder, pairs)
        | dict.fromkeys(columns.values())
        | _order_scores(pairs, segmentations, options)
        for folder, pairs in _paired(results, truth, (SCENE,))
    ]
    _print(reports, as_json, columns)


@_subcommand
@click.option(
    "--no-band", is_flag=True, help="Score the truth's pixels of grey 128 too, as figure."
)
def masks(results: Sequence[Path], truth: Path, as_json: bool, no_band: bool) -> None:
    """IoU and error rate of figure masks.

    Results and truths are pictures with a white figure, or cut-outs with a transparent ground.
    Grey 128 in a truth marks a band that is not scored, as in the GrabCut data.
    """
    reports = []
    for folder, pairs in _paired(results, truth, ()):
        scores = _score(
            partial(metrics.masks, ignore=None if no_band else 128),
            pairs,
            annotations.read_soft_mask,
            _true_mask,
        )
        each = zip(scores.image_ious, scores.image_error_rates, strict=True)
        images = [{"iou": iou, "error_rate": rate} for iou, rate in each]
        reports.append(
            _report(folder, pairs, images) | {"iou": scores.iou, "error_rate": scores.error_rate}
        )
    _print(reports, as_json, {"IoU": "iou", "error rate": "error_rate"})


def _order_scores(pairs: list[Pair], segmentations: Path, options: dict[str, Any]) -> Report:
    """Those of the measures that the first result can give."""
    sources = folders.truth_files(segmentations, {pair.name: pair.truths[0] for pair in pairs})
    read = partial(folders.read_result, variables=("order", "ownership"))

    def read_truth(pair: Pair) -> list[annotations.OwnershipLabels]:
        drawn = _people(annotations.read_segmentations, sources[pair.name])
        return _people(lambda path: annotations.read_ownership(path, drawn), pair.truths)

    first = read(pairs[0].result)
    if not isinstance(first, Scene) and np.ndim(first) == 3:
        return {"local_ownership": _score(metrics.local_ownership, pairs, read, read_truth)}
    report = {"order_accuracy": _score(metrics.order_accuracy, pairs, read, read_truth)}
    if isinstance(first, Scene):
        on = _score(partial(metrics.contour_ownership, **options), pairs, read, read_truth)
        report |= {"contour_ownership": on.accuracy, "contours_matched": on.matched}
        ownership = None if first.cues is None else first.cues.ownership
        if ownership is not None and ownership.shape[:2] == first.order.shape:
            report["local_ownership"] = _score(metrics.local_ownership, pairs, read, read_truth)
    return {name: value for name, value in report.items() if not math.isnan(value)}


def _true_mask(pair: Pair) -> Any:
    if len(pair.truths) > 1:
        raise ValueError(f"{pair.truths[0].parent} holds several masks, expected one for a photo")
    return annotations.read_true_mask(pair.truths[0])


def _people(read: Callable[[Path], Sequence[Any]], paths: Sequence[Path]) -> list[Any]:
    return [person for path in paths for person in read(path)]


def _paired(
    results: Sequence[Path], truth: Path, own_endings: Sequence[str]
) -> list[tuple[Path, list[Pair]]]:
    """All at once, so that a missing file is reported before any scoring."""
    return [(folder, folders.pairs(folder, truth, own_endings)) for folder in results]


def _check_plot(path: Path, pairs: Sequence[Pair]) -> None:
    """Fail now rather than after the scoring."""
    checks.choice("the suffix of --plot", path.suffix[1:].lower(), _PLOT_FORMATS)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    files.refuse_to_overwrite(path, *(p for pair in pairs for p in (pair.result, *pair.truths)))
    plots.blank_figure()


def _score(
    metric: Callable[[Any, Any], Scores],
    pairs: Sequence[Pair],
    read_result: Callable[[Path], Any],
    read_truth: Callable[[Pair], Any],
) -> Scores:
    """Run a metric over files, showing progress. Where it blames `maps[3]`, name the file."""
    try:
        with tqdm(pairs, unit="image", leave=False, disable=None) as progress:
            return metric((read_result(pair.result) for pair in progress), map(read_truth, pairs))
    except (ValueError, TypeError) as error:
        blamed = re.match(r"(maps|results|orders|cues|truths)\[(\d+)\](\[\d+\])? ", str(error))
        if blamed is None:
            raise
        pair = pairs[int(blamed[2])]
        truth = pair.truths[0] if len(pair.truths) == 1 else pair.truths[0].parent
        culprit, other = (truth, pair.result) if blamed[1] == "truths" else (pair.result, truth)
        raise ValueError(f"{culprit} {str(error)[blamed.end() :]} (paired with {other})") from error


def _report(folder: Path, pairs: Sequence[Pair], images: Sequence[Report] = ()) -> Report:
    report: Report = {"results": str(folder), "images": len(pairs)}
    if images:
        report["per_image"] = {pair.name: row for pair, row in zip(pairs, images, strict=True)}
    return report


def _print(reports: Sequence[Report], as_json: bool, columns: dict[str, str]) -> None:
    """Print the reports, or a table of them with `columns`, from heading to key."""
    if as_json:
        click.echo(json.dumps(reports))
        return
    rows = [["results", "images", *columns]]
    for report in reports:
        cells = ("-" if report[key] is None else f"{report[key]:.3f}" for key in columns.values())
        rows.append([click.format_filename(report["results"]), str(report["images"]), *cells])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *numbers in rows:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, numbers, widths)]))
