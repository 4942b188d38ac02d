"""Saves the work as cutouts or as COCO. Each save takes a new name, so it replaces no file."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from figureground._base.types import Mask
from figureground.io import coco, records
from figureground.labelling.project import FAULTS, Project
from figureground.labelling.work import unpacked

_LONGEST_STEM = 50  # characters of up to 4 bytes, where a file's name may have 255


@dataclass
class Saved:
    path: str
    objects: int = 0
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def despite(self, name: str, outcome: str = "is left out") -> Iterator[None]:
        """One photo's fault does not cost the work on the others."""
        try:
            yield
        except FAULTS as error:
            self.problems.append(f"{name} {outcome}: {error}")

    def check(self, name: str, labelled: str, present: str) -> None:
        if labelled != present:
            self.problems.append(f"{name} has changed since it was labelled")


def save_coco(project: Project, indices: Iterable[int]) -> Saved:
    saved, parts = Saved(_unused(project.folder, "coco-{}.json")), []
    for index in indices:
        with saved.despite(name := project.names[index]):
            if (work := project.stored(index)) and work.things:
                masks: Iterable[tuple[str, Mask, dict[str, Any]]] = (
                    (t.category, unpacked(t.runs, work.shape), {}) for t in work.things.values()
                )
                parts.append((name, coco.data_set(name, work.shape, masks)))
                saved.objects += len(work.things)
                with saved.despite(name, "is saved, but cannot be read"):
                    saved.check(name, work.sha256, records.digest(project.paths[index]))
    if parts:
        coco.write_data_set(Path(saved.path), parts)
    return saved


def save_cutouts(project: Project, indices: Iterable[int]) -> Saved:
    saved = Saved(_unused(project.folder, "cutouts-{}"))
    for index in indices:
        with saved.despite(name := project.names[index]):
            if (work := project.stored(index)) and work.things:
                photo, work = project.opened(index)
                saved.check(name, work.sha256, photo.sha256)
                (folder := Path(saved.path, name)).mkdir(parents=True)
                for number, thing in work.things.items():
                    path = folder / f"{number}-{_file_stem(thing.category)}.png"
                    photo.cutout(thing).save(path, crop=True)
                    saved.objects += 1
    return saved


SAVERS = {"coco": save_coco, "cutouts": save_cutouts}


def _unused(folder: Path, pattern: str) -> str:
    """The highest number is the newest save, also after earlier ones were deleted."""
    numbered = re.compile(pattern.format(r"(\d+)"), re.IGNORECASE)
    taken = (int(found[1]) for path in folder.iterdir() if (found := numbered.fullmatch(path.name)))
    return str(folder / pattern.format(max(taken, default=0) + 1))


def _file_stem(name: str) -> str:
    """Letters, their marks and digits, in any script. Nothing else means the same everywhere."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in name)
    return "-".join("".join(kept).split())[:_LONGEST_STEM] or "object"
