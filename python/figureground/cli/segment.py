"""`figureground segment`."""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from figureground.batch import pools
from figureground.batch.inputs import Inputs
from figureground.batch.job import Outcome
from figureground.batch.run import run
from figureground.cli.options import json_option, recipe_from, recipe_options
from figureground.io import records

_INTERRUPTED = 130  # the shell's status for Ctrl-C


def _kinds(_context: click.Context, _option: click.Parameter, text: str) -> tuple[str, ...]:
    kinds = tuple(dict.fromkeys(kind.strip() for kind in text.split(",")))
    if not records.SUFFIXES.keys() >= set(kinds):
        raise click.BadParameter(f"got {text!r}, expected some of {','.join(records.SUFFIXES)}")
    return kinds


@click.command("segment", short_help="Split photos into regions and order them.")
@click.argument("paths", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="The folder for the results.",
)
@recipe_options
@click.option(
    "--write",
    "kinds",
    default="labels,ucm,overview",
    show_default=True,
    callback=_kinds,
    metavar="LIST",
    help=f"Which results to write, of {','.join(records.SUFFIXES)}.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Work on at most N photos at once; they share the cores.  [default: one for each core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster with shared storage.")
@click.option("--force", is_flag=True, help="Redo photos whose results are up to date.")
@json_option
def command(
    paths: tuple[str, ...],
    output: str,
    kinds: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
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
    recipe = recipe_from(options)
    inputs = Inputs(paths, output)
    Path(output).mkdir(parents=True, exist_ok=True)
    total = len(inputs.photos)
    place = pools.local(total, jobs) if scheduler is None else pools.cluster(scheduler, jobs)
    with _no_logs(), _exit_on_interrupt(), place as pool, _Report(total, output, as_json) as report:
        run(inputs, recipe, pool, report.add, kinds=kinds, force=force)
    if report.counts["failed"]:
        raise click.exceptions.Exit(1)


@contextmanager
def _no_logs() -> Iterator[None]:
    """Dask and the decoders log tracebacks of the failures that we report in one line."""
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def _exit_on_interrupt() -> Iterator[None]:
    """Python would wait for the busy threads before it exits, and Ctrl-C does not reach those."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Interrupted; run the command again to go on.", err=True)
        os._exit(_INTERRUPTED)


class _Report:
    """Prints outcomes as they come and keeps only their counts. The JSON is one object."""

    def __init__(self, total: int, output: str, as_json: bool) -> None:
        self.counts = {"done": 0, "skipped": 0, "failed": 0}
        self._total, self._output, self._as_json = total, output, as_json
        self._start = time.perf_counter()
        # Its own lock is a semaphore between processes, which an exit on Ctrl-C would leak.
        tqdm.set_lock(threading.RLock())
        self._bar = tqdm(total=total, unit="photo", leave=False, disable=total == 1 or None)

    def __enter__(self) -> "_Report":
        if self._as_json:
            click.echo('{"photos": [', nl=False)
        return self

    def add(self, outcome: Outcome) -> None:
        if outcome.error:
            self._bar.write(f"Error: {_printable(outcome.error)}", file=sys.stderr)
        if self._as_json:
            comma = "," * any(self.counts.values())
            click.echo(f"{comma}\n{json.dumps(asdict(outcome))}", nl=False)
        elif self._total == 1:
            for path in outcome.outputs.values():
                click.echo(_printable(path))
        self.counts[outcome.status] += 1
        self._bar.update()

    def __exit__(self, *_: object) -> None:
        self._bar.close()
        seconds = round(time.perf_counter() - self._start, 2)
        if self._as_json:
            totals = self.counts | {"total": self._total, "seconds": seconds}
            click.echo("\n], " + json.dumps(totals).removeprefix("{"))
        else:
            done, skipped, failed = self.counts.values()
            place = f"; results are in {_printable(self._output)}" if done or skipped else ""
            click.echo(
                f"{done:,} done, {skipped:,} up to date, {failed:,} failed in {seconds:g} s{place}"
            )


def _printable(text: str) -> str:
    """A file's name can hold a terminal's control codes, or bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
