"""`figureground label`."""

import importlib.util
import json
from contextlib import nullcontext, suppress
from pathlib import Path

import click

from figureground.batch.inputs import Inputs
from figureground.cli.options import folder_option, json_option, threads_option


@click.command("label", short_help="Open a page on which to select and name objects.")
@click.argument("source", metavar="INPUT", type=click.Path(exists=True))
@folder_option(show_default="INPUT.labels")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@threads_option
@json_option
def command(
    source: str, output: str | None, port: int, no_browser: bool, threads: int | None, as_json: bool
) -> None:
    """Select objects by clicking, correct and name them, and save cutouts or COCO.

    INPUT is a photo, or a folder to search for photos. Each change is written to DIR at once, and
    the same command takes the work up again. The page is served on 127.0.0.1 alone, and only to
    whoever has the address that is printed.
    """
    if importlib.util.find_spec("bottle") is None:
        raise ImportError("the page needs `pip install 'figureground[label]'`")
    from figureground.labelling import server
    from figureground.labelling.project import Project

    # Names start at INPUT, so that the work is found again from any working directory.
    given = Path(source).resolve() if ".." in Path(source).parts else Path(source).absolute()
    root, folder = given if given.is_dir() else given.parent, Path(output or f"{given}.labels")
    if given.is_dir() and folder.resolve() == given.resolve():  # cutouts would count as photos
        raise ValueError(f"--output is {output}, expected a folder other than INPUT")
    photos = Inputs([given], folder).photos
    paths = {Path(photo).relative_to(root).as_posix(): photo for photo in photos}
    project = Project(paths, folder.absolute(), threads)

    with (
        suppress(KeyboardInterrupt),
        server.listening(project, port) as served,
        nullcontext() if no_browser else server.browser_at(served.url),
    ):
        if as_json:
            facts = {"url": served.url, "output": str(project.folder), "photos": len(paths)}
            click.echo(json.dumps(facts))
        else:
            click.echo(f"Open {served.url}")
            click.echo(f"Your work is kept in {click.format_filename(folder)}. Ctrl-C stops.")
        served.serve_forever()
