"""`figureground objects`."""

import sys
from pathlib import Path
from typing import Any

import click

from figureground._base import checks
from figureground.batch.finding import Finding, join_coco
from figureground.batch.inputs import Inputs
from figureground.batch.job import Outcome
from figureground.batch.recipe import model, named_model
from figureground.cli.batches import Batch, batch_options
from figureground.cli.options import folder_option, model_option, reading_options
from figureground.io import coco, records
from figureground.models.loading import object_model
from figureground.objects.search import MIN_CONFIDENCE


@click.command("objects", short_help="Find the whole objects in photos, from back to front.")
@click.argument("paths", metavar="INPUT...", nargs=-1, required=True)
@folder_option(required=True)
@click.option(
    "--min-confidence",
    type=float,
    default=MIN_CONFIDENCE,
    show_default=True,
    help="From 0 to 1; lower finds more.",
)
@click.option("--polygons", is_flag=True, help="Write COCO's polygons in place of its RLE.")
@model_option
@reading_options
@batch_options(records.OBJECT_SUFFIXES, "labels,overview,coco")
def command(paths: tuple[str, ...], output: str, **options: Any) -> None:
    """Find the whole objects in photos, and order them from back to front.

    Each INPUT is a photo, or a folder to search for photos. For a/1.jpg it writes:

    \b
      DIR/a/1.jpg.objects.png           the objects, numbered from back to front
      DIR/a/1.jpg.objects.overview.jpg  a picture to look at
      DIR/a/1.jpg.objects.coco.json     and DIR/objects.coco.json for the whole batch
      DIR/a/1.jpg.objects.labelme.json  with --write labelme
      DIR/a/1.jpg.objects.ora           with --write layers: for GIMP and Krita
    """
    checks.number("--min-confidence", options["min_confidence"], 0, 1)
    options["model"] = named_model(options["model"])
    batch, recipe = Batch.of(options), Finding(**options)
    object_model(model(recipe.model))
    inputs, parts, whole = Inputs(paths, output), {}, Path(output, "objects.coco.json")
    if "coco" in batch.kinds:
        coco.refuse_foreign(whole)

    def keep(outcome: Outcome) -> None:
        if "coco" in outcome.outputs:
            parts[inputs.name(outcome.input)] = outcome.outputs["coco"]

    status = batch.run(inputs, output, recipe, "objects", keep)
    if parts:
        join_coco(parts, whole)
    sys.exit(status)
