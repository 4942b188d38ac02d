"""`figureground segment`."""

import sys
from typing import Any

import click

from figureground.batch.inputs import Inputs
from figureground.cli.batches import Batch, batch_options
from figureground.cli.options import folder_option, recipe_from, recipe_options
from figureground.io import records


@click.command("segment", short_help="Split photos into regions and order them.")
@click.argument("paths", metavar="INPUT...", nargs=-1, required=True)
@folder_option(required=True)
@recipe_options
@batch_options(records.SUFFIXES, "labels,ucm,overview")
def command(paths: tuple[str, ...], output: str, **options: Any) -> None:
    """Split photos into regions, and order the regions from back to front.

    Each INPUT is a photo, or a folder to search for photos. For a/1.jpg it writes:

    \b
      DIR/a/1.jpg.labels.png    the regions, numbered from back to front
      DIR/a/1.jpg.ucm.png       the strength of the boundaries, 0 to 65535
      DIR/a/1.jpg.overview.jpg  a picture to look at; red is in front
      DIR/a/1.jpg.scene.npz     with --write scene: everything, at 7 bytes a pixel

    A rerun skips a photo unless it or the settings have changed. A bad file is reported, the
    rest go on, and the exit status is 1.
    """
    batch, recipe = Batch.of(options), recipe_from(options)
    sys.exit(batch.run(Inputs(paths, output), output, recipe, "regions"))
