"""What the commands that take many photos share: their options, their progress and their report."""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click

from figureground.batch import pools
from figureground.batch.inputs import Inputs
from figureground.batch.job import Outcome
from figureground.batch.recipe import Recipe
from figureground.batch.run import run
from figureground.cli.options import Decorator, json_option, stacked

_INTERRUPTED = 130  # the shell's status for Ctrl-C


def batch_options(kinds: Collection[str], default: str) -> Decorator:
    """Adds the options that `Batch.of` reads."""

    def parse(_context: object, _option: object, text: str) -> tuple[str, ...]:
        chosen = tuple(dict.fromkeys(kind.strip() for kind in text.split(",")))
        if not set(kinds) >= set(chosen):
            raise click.BadParameter(f"got {text!r}, expected some of {','.join(kinds)}")
        return chosen

    return stacked(
        click.option(
            "--write",
            "kinds",
            default=default,
            show_default=True,
            callback=parse,
            metavar="LIST",
            help=f"Which results to write, of {','.join(kinds)}.",
        ),
        click.option(
            "-j",
            "--jobs",
            type=click.IntRange(min=1),
            metavar="N",
            help="Work on at most N photos at once.  [default: one for each core]",
        ),
        click.option(
            "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster with shared storage."
        ),
        click.option("--force", is_flag=True, help="Redo photos whose results are up to date."),
        json_option,
    )


@dataclass(frozen=True)
class Batch:
    kinds: tuple[str, ...]
    jobs: int | None
    scheduler: str | None
    force: bool
    as_json: bool

    @classmethod
    def of(cls, options: dict[str, Any]) -> Batch:
        """Takes its own options out of those of a command."""
        return cls(*(options.pop(name) for name in cls.__annotations__))

    def run(
        self,
        inputs: Inputs,
        output: str,
        recipe: Recipe,
        fact: str,
        keep: Callable[[Outcome], None] = lambda _: None,
    ) -> int:
        """Returns the exit status. `fact` names what the report says of each photo."""
        Path(output).mkdir(parents=True, exist_ok=True)
        total, address = len(inputs.photos), self.scheduler
        place = (
            pools.local(total, self.jobs) if address is None else pools.cluster(address, self.jobs)
        )
        report = _Report(total, output, self.as_json, fact)

        def add(outcome: Outcome) -> None:
            report.add(outcome)
            if outcome.status != "failed":
                keep(outcome)

        with _no_logs(), _exit_on_interrupt(), place as pool, report:
            run(inputs, recipe, pool, add, kinds=self.kinds, force=self.force)
        return int(report.counts["failed"] > 0)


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


def _progress_bar(total: int) -> Any:
    from tqdm import tqdm

    # Its own lock is a semaphore between processes, which an exit on Ctrl-C would leak.
    tqdm.set_lock(threading.RLock())
    return tqdm(total=total, unit="photo", leave=False)


class _Report:
    """Prints outcomes as they come and keeps only their counts. The JSON is one object."""

    def __init__(self, total: int, output: str, as_json: bool, fact: str) -> None:
        self.counts = {"done": 0, "skipped": 0, "failed": 0}
        self._total, self._output, self._as_json = total, output, as_json
        self._fact, self._start = fact, time.perf_counter()
        self._bar = _progress_bar(total) if total > 1 and sys.stderr.isatty() else None

    def __enter__(self) -> _Report:
        if self._as_json:
            click.echo('{"photos": [', nl=False)
        return self

    def add(self, outcome: Outcome) -> None:
        if outcome.error:
            say = self._bar.write if self._bar else click.echo
            say(f"Error: {printable(outcome.error)}", file=sys.stderr)
        if self._as_json:
            comma = "," * any(self.counts.values())
            entry = asdict(outcome)
            facts = {self._fact: None} | entry.pop("facts")
            click.echo(f"{comma}\n{json.dumps(entry | facts)}", nl=False)
        elif self._total == 1:
            for path in outcome.outputs.values():
                click.echo(printable(path))
        self.counts[outcome.status] += 1
        if self._bar:
            self._bar.update()

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.close()
        seconds = round(time.perf_counter() - self._start, 2)
        if self._as_json:
            totals = self.counts | {"total": self._total, "seconds": seconds}
            click.echo("\n], " + json.dumps(totals).removeprefix("{"))
        else:
            done, skipped, failed = self.counts.values()
            place = f"; results are in {printable(self._output)}" if done or skipped else ""
            click.echo(
                f"{done:,} done, {skipped:,} up to date, {failed:,} failed in {seconds:g} s{place}"
            )


def printable(text: str) -> str:
    """A file's name can hold a terminal's control codes, or bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
