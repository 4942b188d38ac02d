"""`figureground extract`."""

import heapq
import json
import sys
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

import figureground as fg
from figureground.batch.extracting import KINDS, Extracting
from figureground.batch.inputs import Inputs
from figureground.batch.job import Outcome
from figureground.batch.recipe import Stored, model, named_model
from figureground.cli import options as shared
from figureground.cli.batches import Batch, batch_options, printable
from figureground.extraction.compositing import Layout
from figureground.extraction.pipeline import METHODS
from figureground.extraction.scribbles import read_scribble
from figureground.io import encoding, files
from figureground.models.loading import cue_model, object_model
from figureground.segmentation.scene import is_scene_file

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOR_ONE = ("figure", "ground", "save_mask", "save_probability", "threads")
_LISTED, _ON_THE_SHEET = 5, 24


@click.command("extract", short_help="Cut a figure out of its ground.")
@click.argument("paths", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE|DIR",
    help="A PNG, WebP, TIFF or JPEG file; or a folder.",
)
@click.option(
    "--box",
    metavar="L,T,R,B",
    callback=shared.numbers("LEFT,TOP,RIGHT,BOTTOM"),
    help="Pixels around the figure.",
)
@shared.points_option("figure")
@shared.points_option("ground")
@click.option("--figure", type=_FILE, help="Scribbles on the figure.")
@click.option("--ground", type=_FILE, help="Scribbles on the ground.")
@shared.background_option
@click.option("--crop", is_flag=True, help="Keep only the figure's bounding box.")
@click.option(
    "--margin", type=float, default=0, help="Around that: pixels, or below 1 a share of it."
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="guided",
    show_default=True,
    help="kde is Zhao and Davis's method, on colour alone: faster and less accurate.",
)
@shared.model_option
@click.option("--cues", metavar="classic|FILE", help="Go by these cues, and by no object network.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Of the sampling."
)
@shared.reading_options
@click.option("--save-mask", type=_FILE, help="Also write the mask, white on black.")
@click.option("--save-probability", type=_FILE, help="Also write the probability, as 0 to 255.")
@shared.threads_option
@click.option(
    "--format",
    "ending",
    type=click.Choice(("png", "webp", "tif", "jpg")),
    help="Of the cutouts in a folder.  [default: png; with --background, jpg]",
)
@click.option(
    "--sheet", type=_FILE, help="Write a contact sheet of a batch's least confident cutouts."
)
@batch_options(KINDS, "cutout")
def command(
    paths: tuple[str, ...], output: str, ending: str | None, sheet: Path | None, **options: Any
) -> None:
    """Cut the figure out of each INPUT, and write it on a transparent ground or a new one.

    With no hint, the figure is the photo's main object. A scribble file has the photo's size, and
    holds light strokes on black, or strokes of any colour on a transparent layer.

    If the output is a folder, each INPUT may be a folder too, a/1.jpg gives DIR/a/1.jpg.cutout.png,
    and a rerun skips what is done. Otherwise INPUT is one photo, or a saved scene.

    \b
    Examples:
      figureground extract photo.jpg -o cutout.png --figure-point 120,200
      figureground extract shop/ -o out/ --background white --crop --margin 0.05
    """
    batch, for_one = Batch.of(options), {name: options.pop(name) for name in _FOR_ONE}
    recipe = _recipe(options, ending)
    if Path(output).suffix.lower() not in files.IMAGE_SUFFIXES or Path(output).is_dir():
        if given := [name.replace("_", "-") for name, value in for_one.items() if value]:
            raise click.UsageError(f"--{given[0]} is for one photo, and {output} is a folder")
        sys.exit(_many(Inputs(paths, output), output, recipe, batch, sheet))
    if (
        len(paths) > 1
        or Path(paths[0]).is_dir()
        or ending
        or sheet
        or batch.scheduler
        or batch.kinds != KINDS[:1]
    ):
        raise click.UsageError(f"a batch needs a folder for its results, and {output} is a file")
    _one(paths[0], Path(output), recipe, batch.as_json, **for_one)


def _recipe(options: dict[str, Any], ending: str | None) -> Extracting:
    """Fails now on a bad model or background, rather than once for each photo."""
    ground = options["background"]
    Layout.checked(ground, options["crop"], options["margin"])
    options |= {name: named_model(options[name]) for name in ("cues", "model")}
    cue_model(model(options["cues"]) or "classic"), object_model(model(options["model"]))
    if ground is not None and Path(ground).is_file():
        options["background"] = Stored.of(ground)
    suffix = f".{ending or ('png' if ground is None else 'jpg')}"
    encoding.format_of(f"cutout{suffix}", alpha=ground is None)
    return Extracting(suffix=suffix, **options)


def _sources(recipe: Extracting) -> list[str]:
    return [value.path for value in vars(recipe).values() if isinstance(value, Stored)]


def _one(
    source: str,
    output: Path,
    recipe: Extracting,
    as_json: bool,
    threads: int | None,
    **paths: Path | None,
) -> None:
    start = time.perf_counter()
    outputs = dict(
        zip(KINDS, (output, paths.pop("save_mask"), paths.pop("save_probability")), strict=True)
    )
    targets = {kind: path for kind, path in outputs.items() if path}
    if len({path.resolve() for path in targets.values()}) < len(targets):
        raise click.UsageError("the outputs must be different files")
    for path in targets.values():
        files.refuse_to_overwrite(path, source, *filter(None, paths.values()), *_sources(recipe))
    photo = fg.load(source) if is_scene_file(source) else recipe.read(source)
    picture = photo.picture if isinstance(photo, fg.Scene) else photo
    recipe.check_output(output, picture)
    for path in list(targets.values())[1:]:
        encoding.format_of(path, picture.shape, alpha=True)

    result = recipe.extract(
        photo, threads, **{side: read_scribble(p) for side, p in paths.items() if p}
    )
    for kind, path in targets.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        result.save(kind, path)
    cutout, pixels = result.cutout, int(np.count_nonzero(result.cutout.mask))
    if pixels == 0:
        click.echo("No figure stands out; give --box or --figure-point.", err=True)
    report = {"input": source, "output": str(output), "method": recipe.method, "pixels": pixels}
    report |= {
        name: getattr(cutout, name)
        for name in ("box", "confidence", "significance", "rounds", "scale")
    }
    report |= {"share": pixels / cutout.mask.size, "seconds": time.perf_counter() - start}
    summary = (
        f"the figure is {report['share']:.1%} of the picture, confidence {cutout.confidence:.2f}"
    )
    click.echo(json.dumps(report) if as_json else f"{printable(str(output))}: {summary}")


def _many(inputs: Inputs, output: str, recipe: Extracting, batch: Batch, sheet: Path | None) -> int:
    if sheet is not None:
        encoding.format_of(sheet)
        files.refuse_to_overwrite(sheet, *inputs.photos, *_sources(recipe))
    doubtful: list[tuple[float, str, str]] = []  # a heap, whose first is the most confident

    def keep(outcome: Outcome) -> None:
        entry = -outcome.facts["confidence"], outcome.input, next(iter(outcome.outputs.values()))
        (heapq.heappushpop if len(doubtful) == _ON_THE_SHEET else heapq.heappush)(doubtful, entry)

    status = batch.run(inputs, output, recipe, "confidence", keep)
    doubtful.sort(reverse=True)
    if len(doubtful) > 1 and not batch.as_json:
        click.echo("The least confident:")
        for negated, _, result in doubtful[:_LISTED]:
            click.echo(f"  {-negated:.2f}  {printable(result)}")
    if sheet is not None and doubtful:
        from figureground.drawing.contact_sheet import contact_sheet

        rows = (
            (f"{-c:.2f}  {printable(inputs.name(photo))}", recipe.read(photo), result)
            for c, photo, result in doubtful
        )
        sheet.parent.mkdir(parents=True, exist_ok=True)
        encoding.write_image(sheet, np.asarray(contact_sheet(rows)))
    return status
