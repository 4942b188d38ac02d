"""Brings one photo's results up to date. Doing so twice is harmless, which a cluster relies on."""

import errno
import stat
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from figureground.batch import locks
from figureground.batch.recipe import Recipe
from figureground.io import files, records
from figureground.io.records import Record

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Outcome:
    input: str
    status: Literal["done", "skipped", "failed"]
    outputs: dict[str, str] = field(default_factory=dict)  # paths, by kind
    facts: dict[str, Any] = field(default_factory=dict)  # such as the number of regions
    seconds: float = 0.0
    error: str | None = None  # one line, which names the input

    @staticmethod
    def failure(photo: str, error: BaseException | str) -> Outcome:
        text = " ".join(str(error).splitlines()) or repr(error)
        return Outcome(photo, "failed", error=text if photo in text else f"{photo}: {text}")


@dataclass(frozen=True)
class Job:
    photo: str
    stem: str  # of the results' paths
    recipe: Recipe
    kinds: tuple[str, ...]  # of outputs
    force: bool
    threads: int

    @property
    def targets(self) -> list[str]:
        return [self.stem + suffix for suffix in records.ENDINGS[self.recipe.tag]]


def process(job: Job) -> Outcome:
    """A failure is an outcome, except for a full disk, on which every other photo would fail."""
    start = time.perf_counter()
    try:
        record, was_current = _update(job)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise
        return Outcome.failure(job.photo, error)
    return Outcome(
        job.photo,
        "skipped" if was_current else "done",
        {kind: job.stem + record.written[kind] for kind in job.kinds},
        {name: value for name, value in record.facts().items() if value is not None},
        round(time.perf_counter() - start, 4),
    )


def _update(job: Job) -> tuple[Record, bool]:
    old = Record.read(job.stem)
    record = _current_record(job, old)
    is_current = not job.force and record.written.keys() >= set(job.kinds)
    if is_current and record == old:
        return record, True

    result = None if is_current else job.recipe.run(job.photo, job.threads)
    Path(job.stem).parent.mkdir(parents=True, exist_ok=True)
    with locks.writing(job.stem):
        if (newest := Record.read(job.stem)) != old:  # another batch has been here meanwhile
            record = replace(record, written=_current_record(job, newest).written)
            result = result or job.recipe.run(job.photo, job.threads)
        if result is not None:
            if newest is not None and not newest.written:  # a run was killed while it wrote here
                files.remove_leftovers(job.targets)
            replace(record, written={}).write(job.stem)  # until all are new, they may be a mixture
            written = {kind: result.write(kind, job.stem) for kind in job.kinds}
            record = replace(record, written=record.written | written, **result.facts())
        record.write(job.stem)
    return record, result is None


def _current_record(job: Job, old: Record | None) -> Record:
    """A record of the photo as it is now, with those of the old outputs that still hold."""
    mode = Path(job.photo).stat().st_mode
    if not stat.S_ISREG(mode):
        cause = "a folder that cannot be listed" if stat.S_ISDIR(mode) else "not an ordinary file"
        raise OSError(f"{job.photo} is {cause}")
    stamp = records.stamp(job.photo)  # first, so that a change from here on shows in the next run
    untouched = old and (old.source, old.stamp) == (job.photo, stamp) and not job.force
    sha256 = old.sha256 if old and untouched else records.digest(job.photo)
    record = Record(job.photo, stamp, sha256, job.recipe.settings())
    if old is None:
        return record

    if old.sha256 != sha256 and not job.force and _is_another_file(old.source, job.photo):
        raise FileExistsError(
            f"the results of {job.photo} would replace those of {old.source}; "
            "pass both in one command, choose another output folder, or pass --force"
        )
    if (old.sha256, old.settings) != (sha256, record.settings):
        return record
    present = {kind: end for kind, end in old.written.items() if Path(job.stem + end).is_file()}
    return replace(record, written=present, **old.facts())


def _is_another_file(path: str, photo: str) -> bool:
    return files.identity(path) not in (None, files.identity(photo))
