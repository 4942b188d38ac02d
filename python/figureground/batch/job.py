"""Brings one photo's results up to date. Doing so twice is harmless, which a cluster relies on."""

import errno
import stat
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from figureground.batch import outputs
from figureground.batch.recipe import Recipe
from figureground.io import files, records
from figureground.io.records import Record

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Outcome:
    input: str
    status: Literal["done", "skipped", "failed"]
    outputs: dict[str, str] = field(default_factory=dict)  # paths, by kind
    regions: int | None = None
    seconds: float = 0.0
    error: str | None = None  # one line, which names the input

    @staticmethod
    def failure(photo: str, error: BaseException | str) -> "Outcome":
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
        return [self.stem + suffix for suffix in records.ALL_SUFFIXES]


def segment_photo(job: Job) -> Outcome:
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
        record.regions,
        round(time.perf_counter() - start, 4),
    )


def _update(job: Job) -> tuple[Record, bool]:
    old = Record.read(job.stem)
    record = _current_record(job, old)
    if not job.force and record.written.keys() >= set(job.kinds):
        if record != old:
            record.write(job.stem)
        return record, True

    scene = job.recipe.segment(job.photo, job.threads)
    regions = job.recipe.cut(scene, job.threads)
    Path(job.stem).parent.mkdir(parents=True, exist_ok=True)
    if old is not None and not old.written:  # a run was killed while it wrote here
        files.remove_leftovers(job.targets)
    replace(record, written={}).write(job.stem)  # until all are new, the files may be a mixture
    written = {kind: outputs.write(kind, job.stem, scene, regions) for kind in job.kinds}
    record = replace(record, written=record.written | written, regions=len(regions))
    record.write(job.stem)
    return record, False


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
    return replace(record, written=present, regions=old.regions)


def _is_another_file(path: str, photo: str) -> bool:
    return Path(path).exists() and not Path(path).samefile(photo)
