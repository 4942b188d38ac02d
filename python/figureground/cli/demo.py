"""`figureground demo`."""

import importlib.util
import json
from pathlib import Path
from typing import Any

import click

from figureground import viewer
from figureground.cli.options import folder_option, json_option, recipe_from, recipe_options
from figureground.io import records

_PHOTO = "astronaut.png"  # Eileen Collins, by NASA; in the public domain


@click.command("demo", short_help="Segment a sample photo.")
@folder_option(default="out", show_default=True)
@recipe_options
@json_option
def command(output: str, as_json: bool, **options: Any) -> None:
    """Segment a public-domain photo that comes with scikit-image, and say where the picture is."""
    package = importlib.util.find_spec("skimage")
    if package is None or package.origin is None:
        raise ImportError("the demo's photo needs `pip install 'figureground[demo]'`")
    photo = str(Path(package.origin).parent / "data" / _PHOTO)

    recipe = recipe_from(options)
    result = recipe.run(photo, threads=None)
    scene, regions = result.scene, result.regions
    Path(output).mkdir(parents=True, exist_ok=True)
    stem = str(Path(output, "demo").absolute())
    paths = {kind: stem + result.write(kind, stem) for kind in records.SUFFIXES}
    paths["page"] = f"{stem}.html"
    viewer.write_page(scene, paths["page"], regions=regions, title=_PHOTO)

    count = len(regions)
    if as_json:
        click.echo(json.dumps({"input": photo, "regions": count, "outputs": paths}))
    else:
        click.echo(f"Split {_PHOTO} into {count} regions, and ordered them from back to front.")
        click.echo(f"The picture, with red in front: {click.format_filename(paths['overview'])}")
        click.echo(f"A page to explore in a browser: {click.format_filename(paths['page'])}")
