"""`figureground view`."""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import figureground as fg
from figureground import viewer
from figureground.cli.options import json_option, recipe_from, recipe_options
from figureground.io import files, records
from figureground.segmentation.scene import is_scene_file


@click.command("view", short_help="Write a page for exploring a photo's regions and objects.")
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", required=True, metavar="PAGE.html", help="The page to write.")
@recipe_options
@click.option("--no-objects", is_flag=True, help="Leave out the objects and their parallax.")
@json_option
@click.pass_context
def command(
    context: click.Context,
    /,
    source: str,
    output: str,
    no_objects: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Write one self-contained web page on which to explore regions, objects and their order.

    INPUT is a photo or a saved scene. The page needs no network. It opens at the cut that
    --regions or --threshold chooses, and has a slider over the whole hierarchy.
    """
    files.refuse_to_overwrite(output, source, options["cues"])
    recipe = recipe_from(options)
    is_scene = is_scene_file(source)
    for name in ("cues", "graph", "solver", "native", "value_range", "page") if is_scene else ():
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            option = "--" + name.replace("_", "-")
            raise click.UsageError(f"{option} is for photos, and {source} is a saved scene")

    cut = recipe.cut(fg.load(source)) if is_scene else recipe.run(source, threads=None)
    scene, regions = cut.scene, cut.regions
    title = click.format_filename(source, shorten=True).removesuffix(records.SUFFIXES["scene"])
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    viewer.write_page(scene, output, regions=regions, objects=not no_objects, title=title)

    result = {"input": source, "page": output, "regions": len(regions)}
    click.echo(json.dumps(result) if as_json else click.format_filename(output))
