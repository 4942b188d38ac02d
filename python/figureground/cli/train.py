"""`figureground train`."""

import importlib
import json
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from figureground._base.threads import thread_count
from figureground.cli.options import json_option
from figureground.io import files
from figureground.models.learned import LearnedModel
from figureground.models.loading import load_model
from figureground.models.objects import ObjectModel

_DATA_HELP = """DATA holds either the public data sets, or train/ and val/ with your own photos in
images/ and their labels in segments/, layers/ or masks/."""
_OBJECTS_HELP = """DATA holds images/. Labels are optional: COCO .json files beside it,
masks/NAME.png for a photo's main object, and masks/NAME/*.png for each of several. SAM 2.1 and DETR
label the photos that have none."""


def _trainer(kind: str) -> ModuleType:
    try:
        return importlib.import_module(f"figureground.training.{kind}")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"training needs {error.name}: `pip install 'figureground[train]'`"
        ) from error


def _shared_options(function: Callable[..., None]) -> Callable[..., None]:
    function = json_option(function)
    function = click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        required=True,
        metavar="FILE.npz",
        help="The model file to write.",
    )(function)
    return click.argument("data", type=click.Path(exists=True, file_okay=False))(function)


def _run(kind: str, data: str, output: Path, as_json: bool, **options: Any) -> None:
    if output.suffix.lower() != ".npz":  # which also keeps it off the photos and their labels
        raise ValueError(f"cannot write {output}: expected a name ending in .npz")
    trainer = _trainer(kind)
    if kind == "objects":
        examples = _trainer("objects.corpus").read_folder(Path(data))
    else:
        examples = _trainer("datasets").training_data(Path(data))
    output.parent.mkdir(parents=True, exist_ok=True)
    model = trainer.train(examples, threads=thread_count(None), progress=not as_json, **options)
    model.save(output)
    if "checkpoints" in options:
        shutil.rmtree(options["checkpoints"])
    if as_json:
        settings = {} if kind == "objects" else {"settings": asdict(model.settings)}
        click.echo(json.dumps({"output": str(output)} | settings))
    else:
        option = "--model" if kind == "objects" else "--cues"
        click.echo(f"Wrote {click.format_filename(output)}; pass it to {option} or fg.load_model.")


def _resumable(start: str | None, kind: type, name: str, output: Path) -> dict[str, Any]:
    model = None if start is None else load_model(start)
    if start is not None:
        if not isinstance(model, kind):
            raise ValueError(f"--from is {start!r}, expected {name} model")
        files.refuse_to_overwrite(output, start)
    return {"start": model, "checkpoints": Path(f"{output}.checkpoints")}


@click.group("train", short_help="Fit a model to labelled photos.")
def command() -> None:
    """Fit a model to labelled photos, and write it to one file."""


@command.command(epilog=_DATA_HELP)
@_shared_options
def classic(**options: Any) -> None:
    """Fit mPb, gPb, the shapemes and the settings."""
    _run("classic", **options)


@command.command(epilog=_DATA_HELP)
@_shared_options
@click.option(
    "--from",
    "start",
    metavar="learned|FILE",
    help="A model to fine-tune.  [default: start from the ImageNet backbone]",
)
@click.option(
    "--steps",
    type=click.IntRange(min=0),
    default=7000,
    show_default=True,
    help="Steps on the training photos.",
)
@click.option(
    "--refit-steps",
    type=click.IntRange(min=0),
    help="Steps on all the photos, after the settings are chosen.  [default: 6/7 of --steps]",
)
@click.option(
    "--photos",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="More photos, laid out as for `train objects`, which a teacher labels.",
)
def learned(
    start: str | None, steps: int, refit_steps: int | None, photos: Path | None, **options: Any
) -> None:
    """Fit the network and the settings. Run it again to resume after an interruption."""
    options |= _resumable(start, LearnedModel, "a learned", options["output"])
    if photos is not None:
        options["photos"] = _trainer("objects.corpus").read_folder(photos)
    refit_steps = steps * 6 // 7 if refit_steps is None else refit_steps
    _run("learned", steps=steps, refit_steps=refit_steps, **options)


@command.command(epilog=_OBJECTS_HELP)
@_shared_options
@click.option(
    "--from",
    "start",
    metavar="objects|FILE",
    help="A model to fine-tune.  [default: start from the ImageNet backbone]",
)
@click.option(
    "--steps",
    type=click.IntRange(min=0),
    help="Of 15 to 55 views; 55 to 330 on a GPU.  [default: 20,000; with --from, 1,000]",
)
@click.option("--label-all", is_flag=True, help="The teachers also label photos that have masks.")
@click.option(
    "--labels",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.jsonl",
    help="Keeps the teachers' masks, for this run and later ones.  [default: beside the model]",
)
def objects(start: str | None, steps: int | None, labels: Path | None, **options: Any) -> None:
    """Fit the network that selects objects. Run it again to resume after an interruption."""
    options |= _resumable(start, ObjectModel, "an objects", options["output"])
    labels = labels or options["output"].with_suffix(".labels.jsonl")
    if labels.suffix != ".jsonl":
        raise ValueError(f"cannot write {labels}: expected a name ending in .jsonl")
    steps = (20_000 if start is None else 1_000) if steps is None else steps
    _run("objects", steps=steps, labels=labels, **options)
