"""`figureground evaluate`: score folders of results against people's labels."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from figureground import metrics
from figureground._base import checks
from figureground.cli.options import json_option, threads_option
from figureground.io import files
from figureground.metrics import folders, inputs, plots
from figureground.metrics import reports as scoring
from figureground.metrics.folders import LABELS, MASKS, SCENE, UCM, Pair

_EXISTING = click.Path(exists=True, path_type=Path)
_PLOT_FORMATS = ("png", "pdf", "svg")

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


def _figure_option(name: str, files: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def parse(_context: object, _option: object, text: str | None) -> Any:
        if text in (None, "nonzero", "bright"):
            return text
        try:
            return [int(value) for value in str(text).split(",")]
        except ValueError:
            raise click.BadParameter(f"got {text!r}, expected nonzero, bright or 1,2,...") from None

    text = f"Which grey values or palette indices of the {files} are figure."
    return click.option(name, callback=parse, metavar="nonzero|bright|1,2", help=text)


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
    "--lines",
    type=click.Choice(("light", "dark")),
    help="What a boundary is in the results.  [default: dark on a white ground, else light]",
)
@click.option(
    "--white",
    type=click.FloatRange(min=0, min_open=True),
    metavar="VALUE",
    help="The value of full strength in the results.  [default: 1, 255 or 65535, by their type]",
)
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

    Each of RESULTS is a folder of grey pictures or .npy arrays of boundary strength, of .mat
    files with ucm2, segs or one map, or of what `figureground segment` wrote. A truth is a BSDS
    .mat file, a label map or a drawing of boundaries.
    """
    paired = _paired(results, truth, (SCENE, UCM, LABELS))
    if plot is not None:
        _check_plot(plot, [pair for _, pairs in paired for pair in pairs])
    curves, reports = {}, {}
    for folder, pairs in paired:
        scored = scoring.boundaries(pairs, labels=labels, **options)
        reports[folder], curves[click.format_filename(folder)] = scored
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
    reports = {}
    for folder, pairs in _paired(results, truth, (SCENE, LABELS)):
        if any(pair.result.name.endswith(LABELS) for pair in pairs):
            click.echo("Scoring one cut; `segment --write scene` gives every cut.", err=True)
        reports[folder] = scoring.regions(pairs, thresholds=thresholds)
    headings = dict(zip(scoring.REGION_MEASURES, ("covering", "PRI", "VI"), strict=True))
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
    paired = _paired(results, truth, (SCENE,))
    reports = {folder: scoring.order(pairs, segmentations, **options) for folder, pairs in paired}
    headings = ("order", "on contours", "matched", "local")
    _print(reports, as_json, dict(zip(headings, scoring.ORDER_MEASURES, strict=True)))


@_subcommand
@click.option(
    "--no-band", is_flag=True, help="Score the truth's pixels of grey 128 too, as figure."
)
@_figure_option("--figure", "truths")
@_figure_option("--result-figure", "results")
@click.option("--void", type=int, metavar="VALUE", help="The truths' label that is not scored.")
def masks(
    results: Sequence[Path], truth: Path, as_json: bool, no_band: bool, **options: Any
) -> None:
    """IoU and error rate of figure masks.

    Results and truths are pictures with a white figure, or cut-outs with a transparent ground.
    Grey 128 in a truth marks a band that is not scored, as in the GrabCut data.
    """
    if no_band and options["void"] is not None:
        raise click.UsageError("give --no-band or --void, not both")
    paired = _paired(results, truth, MASKS)
    reports = {
        folder: scoring.masks(pairs, band=not no_band, **options) for folder, pairs in paired
    }
    _print(reports, as_json, {"IoU": "iou", "error rate": "error_rate"})


@_subcommand
@_figure_option("--figure", "truths")
@_figure_option("--result-figure", "results")
def clips(results: Sequence[Path], truth: Path, as_json: bool, **options: Any) -> None:
    """J and F of tracked masks, as in DAVIS.

    The masks in one folder are a clip, whose first frame is not scored.
    """
    paired = _paired(results, truth, MASKS)
    _print(
        {folder: scoring.clips(pairs, **options) for folder, pairs in paired},
        as_json,
        {"J": "j", "F": "f"},
    )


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


def _print(found: dict[Path, scoring.Report], as_json: bool, columns: dict[str, str]) -> None:
    """Print the reports, or a table of them with `columns`, from heading to key."""
    reports = [{"results": str(folder)} | report for folder, report in found.items()]
    if as_json:
        click.echo(json.dumps(reports))
        return
    rows = [["results", "images", *columns]]
    for report in reports:
        cells = ("-" if report[key] is None else f"{report[key]:.3f}" for key in columns.values())
        rows.append([click.format_filename(report["results"]), str(report["images"]), *cells])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *numbers in rows:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, numbers, widths, strict=True)]))
