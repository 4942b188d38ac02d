"""`figureground extract`."""

import json
import time
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import figureground as fg
from figureground.cli.options import json_option, threads_option
from figureground.extraction.cutout import save_options
from figureground.extraction.pipeline import METHODS
from figureground.extraction.scribbles import read_scribble
from figureground.io import files
from figureground.segmentation.scene import is_scene_file

_FILE = click.Path(dir_okay=False, path_type=Path)


def _parse_box(_context: object, _option: object, text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not LEFT,TOP,RIGHT,BOTTOM in pixels") from None
    return [left, top, right, bottom]


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise click.UsageError("the outputs must be different files")
    for path in outputs:
        save_options(path)
        files.refuse_to_overwrite(path, *inputs)


def _write_grey(path: Path, unit: NDArray[np.floating] | NDArray[np.bool_]) -> None:
    with files.atomic_write(path) as file:
        Image.fromarray((unit * np.float32(255) + 0.5).astype(np.uint8)).save(
            file, **save_options(path)
        )


@click.command("extract", short_help="Cut a figure out of its ground.")
@click.argument("source", metavar="INPUT", type=_FILE)
@click.option("-o", "--output", type=_FILE, required=True, help="The cutout: PNG, WebP or TIFF.")
@click.option(
    "--box", metavar="L,T,R,B", callback=_parse_box, help="Pixels around the whole figure."
)
@click.option("--figure", type=_FILE, help="Scribbles on the figure.")
@click.option("--ground", type=_FILE, help="Scribbles on the ground.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="guided",
    show_default=True,
    help="kde is Zhao and Davis's method, on colour alone: faster and less accurate.",
)
@click.option("--cues", metavar="learned|classic|FILE", help="For guided.  [default: learned]")
@click.option("--save-mask", type=_FILE, help="Also write the mask, white on black.")
@click.option("--save-probability", type=_FILE, help="Also write the probability, as 0 to 255.")
@click.option("--seed", type=int, default=0, show_default=True, help="Of the sampling.")
@threads_option
@json_option
def command(
    source: Path,
    output: Path,
    box: list[float] | None,
    figure: Path | None,
    ground: Path | None,
    method: str,
    cues: str | None,
    save_mask: Path | None,
    save_probability: Path | None,
    seed: int,
    threads: int | None,
    as_json: bool,
) -> None:
    """Cut a figure out of INPUT, and write it on a transparent ground.

    INPUT is a photo, or a scene from `figureground segment --write scene`. With no hint, the
    figure is the photo's main object. A scribble file has the photo's size, and holds light strokes
    on black, or strokes of any colour on a transparent layer.

    \b
    Examples:
      figureground extract photo.jpg -o cutout.png
      figureground extract photo.jpg -o cutout.png --box 40,20,380,300
    """
    outputs = [path for path in (output, save_mask, save_probability) if path]
    _check_outputs(outputs, [path for path in (source, figure, ground) if path])
    start = time.perf_counter()
    cutout = fg.extract(
        fg.load(source) if is_scene_file(source) else source,
        box=box,
        figure=None if figure is None else read_scribble(figure),
        ground=None if ground is None else read_scribble(ground),
        method=method,
        cues=None if cues is None else fg.load_model(cues),
        seed=seed,
        threads=threads,
    )
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
    cutout.save(output, threads=threads)
    for target, values in ((save_mask, cutout.mask), (save_probability, cutout.probability)):
        if target is not None:
            _write_grey(target, values)

    pixels = int(np.count_nonzero(cutout.mask))
    if pixels == 0:
        click.echo("No figure stands out; give --box or --figure.", err=True)
    report = {
        "input": str(source),
        "output": str(output),
        "method": method,
        "box": cutout.box,
        "pixels": pixels,
        "share": pixels / cutout.mask.size,
        "significance": cutout.significance,
        "rounds": cutout.rounds,
        "scale": cutout.scale,
        "seconds": time.perf_counter() - start,
    }
    summary = f"{click.format_filename(output)}: the figure is {report['share']:.1%} of the picture"
    click.echo(json.dumps(report) if as_json else summary)
