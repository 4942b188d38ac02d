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

_DATA_HELP = """DATA holds either the public data sets, or train/ and val/ with your own photos in
images/ and their labels in segments/, layers/ or masks/."""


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
    from figureground.training import datasets

    if output.suffix.lower() != ".npz":  # which also keeps it off the photos and their labels
        raise ValueError(f"cannot write {output}: expected a name ending in .npz")
    trainer, examples = _trainer(kind), datasets.training_data(data)
    output.parent.mkdir(parents=True, exist_ok=True)
    model = trainer.train(examples, threads=thread_count(None), progress=not as_json, **options)
    model.save(output)
    if as_json:
        click.echo(json.dumps({"output": str(output), "settings": asdict(model.settings)}))
    else:
        click.echo(f"Wrote {click.format_filename(output)}; pass it to --cues or fg.load_model.")


@click.group("train", short_help="Fit a model to labelled photos.", epilog=_DATA_HELP)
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
def learned(start: str | None, steps: int, refit_steps: int | None, **options: Any) -> None:
    """Fit the network and the settings. Run it again to resume after an interruption."""
    model = None if start is None else load_model(start)
    if not isinstance(model, LearnedModel | None):
        raise ValueError(f"--from is {start!r}, expected a learned model")
    if start is not None:
        files.refuse_to_overwrite(options["output"], start)
    checkpoints = Path(f"{options['output']}.checkpoints")
    if refit_steps is None:
        refit_steps = steps * 6 // 7
    _run(
        "learned",
        start=model,
        steps=steps,
        refit_steps=refit_steps,
        checkpoints=checkpoints,
        **options,
    )
    shutil.rmtree(checkpoints)
