"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from figureground._base import checks
from figureground._base.threads import MAX_THREADS
from figureground.batch.recipe import Recipe
from figureground.graphs.embedding import SOLVERS

_RECIPE_OPTIONS = (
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
        "--solver",
        type=click.Choice(SOLVERS),
        default="multilevel",
        show_default=True,
        help="The eigensolver; spectra is exact and much slower.",
    ),
    click.option("--native", is_flag=True, help="Work on large photos at their full resolution."),
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
threads_option = click.option(
    "--threads",
    type=click.IntRange(1, MAX_THREADS),
    metavar="N",
    help="The result does not depend on it.  [default: one for each core, up to 16]",
)


def recipe_options(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that `recipe_from` reads."""
    for option in reversed(_RECIPE_OPTIONS):
        function = option(function)
    return function


def recipe_from(options: dict[str, Any]) -> Recipe:
    if options["threshold"] is not None:
        checks.number("--threshold", options["threshold"], 0, 1)  # click lets NaN through
        if options["n_regions"] is not None:
            raise click.UsageError("give --regions or --threshold, not both")
    return Recipe.checked(**options)
