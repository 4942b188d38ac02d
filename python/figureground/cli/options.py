"""Options that several commands share."""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from figureground._base import checks
from figureground._base.threads import MAX_THREADS
from figureground.batch.recipe import model, named_model
from figureground.batch.segmenting import Segmenting
from figureground.graphs.embedding import SOLVERS
from figureground.models.loading import cue_model
from figureground.models.settings import GRAPHS

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def stacked(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, add: add(f), decorators[::-1], function)


def _value_range(context: object, option: object, text: str | None) -> tuple[float, float] | None:
    ends = numbers("LOW,HIGH")(context, option, text)
    return ends and checks.value_range("--value-range", ends)


def numbers(form: str) -> Callable[[object, object, Any], Any]:
    """Parses a value like `form`, such as "LOW,HIGH"; or each of an option's several values."""

    def parse(_context: object, _option: object, text: str | tuple[str, ...] | None) -> Any:
        if not isinstance(text, str):
            return None if text is None else [parse(None, None, item) for item in text]
        with suppress(ValueError):
            if len(values := tuple(map(float, text.split(",")))) == len(form.split(",")):
                return values
        raise click.BadParameter(f"{text!r} is not {form}")

    return parse


reading_options = stacked(
    click.option(
        "--value-range",
        callback=_value_range,
        metavar="LOW,HIGH",
        help="The values of black and white.  [default: a photo's full range, or a scan's own]",
    ),
    click.option("--page", type=click.IntRange(min=0), metavar="N", help="Of a stack, from 0."),
)
#: The options that `recipe_from` reads.
recipe_options = stacked(
    click.option(
        "--regions",
        "n_regions",
        type=click.IntRange(min=1),
        metavar="N",
        help="Cut the hierarchy into N regions.  [default: a cut that suits most photos]",
    ),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        metavar="T",
        help="Cut it instead at the boundaries that are stronger than T.",
    ),
    click.option(
        "--cues",
        default="learned",
        show_default=True,
        metavar="learned|classic|FILE",
        help="What finds contours and their owners: the network, the paper's method or your model.",
    ),
    click.option(
        "--graph",
        type=click.Choice(GRAPHS),
        help="The nodes of the embedding.  [default: regions; for classic, the paper's pixels]",
    ),
    click.option(
        "--solver",
        type=click.Choice(SOLVERS),
        default="multilevel",
        show_default=True,
        help="The eigensolver; spectra is exact and much slower.",
    ),
    click.option("--native", is_flag=True, help="Work on large photos at their full resolution."),
    reading_options,
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
threads_option = click.option(
    "--threads",
    type=click.IntRange(1, MAX_THREADS),
    metavar="N",
    help="The result does not depend on it.  [default: one for each core, up to 16]",
)


model_option = click.option(
    "--model", metavar="FILE", help="An object network from `figureground train objects`."
)
background_option = click.option(
    "--background",
    metavar="COLOUR|blur|FILE",
    help="What to put behind it.  [default: transparent]",
)


def points_option(side: str) -> Decorator:
    """As in Python, a point is a row and then a column."""
    return click.option(
        f"--{side}-point",
        f"{side}_points",
        multiple=True,
        callback=numbers("ROW,COLUMN"),
        metavar="ROW,COLUMN",
        help=f"A click on the {side}; may be repeated.",
    )


def folder_option(**how: Any) -> Decorator:
    text = "The folder for the results."
    return click.option(
        "-o", "--output", type=click.Path(file_okay=False), metavar="DIR", help=text, **how
    )


def recipe_from(options: dict[str, Any]) -> Segmenting:
    """Fails now on a bad model, rather than once for each photo."""
    if options["threshold"] is not None:
        checks.number("--threshold", options["threshold"], 0, 1)  # click lets NaN through
        if options["n_regions"] is not None:
            raise click.UsageError("give --regions or --threshold, not both")
    options = options | {"cues": named_model(options["cues"])}
    recipe = Segmenting(**options)
    cue_model(model(recipe.cues))
    return recipe
