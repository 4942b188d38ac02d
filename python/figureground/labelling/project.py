"""The photos of one run, and the folder that holds the work on them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from figureground._base import checks
from figureground.io import records
from figureground.labelling.photo import Photo
from figureground.labelling.work import SUFFIX, Work, checked_click, checked_name

_ACTIONS = ("click", "grow", "shrink", "name", "delete", "undo", "redo")
#: What a photo, a file or a request can cause. It is told to the user, and the run goes on.
FAULTS = (OSError, ValueError, TypeError, MemoryError, ImportError, RuntimeError)


class Project:
    """The files are the only state: an edit is on disk before the page hears of it.

    Each photo has a file of its own, so a fault in one does not reach the others.
    """

    def __init__(self, paths: dict[str, str], folder: Path, threads: int | None = None) -> None:
        """`paths` has each photo's path under its name, which is a relative path."""
        self.names, self.paths = list(paths), list(paths.values())
        self.folder, self._threads = folder, threads
        self._photo: Photo | None = None

    def _work_file(self, index: int) -> Path:
        return self.folder / (self.names[self.checked(index)] + SUFFIX)

    def checked(self, index: object) -> int:
        return checks.integer("photo", index, 0, len(self.names) - 1)

    def stored(self, index: int) -> Work | None:
        return Work.read(self._work_file(index))

    def opened(self, index: int) -> tuple[Photo, Work]:
        path = self.paths[self.checked(index)]
        if not self._photo or (self._photo.path, self._photo.stamp) != (path, records.stamp(path)):
            self._photo = Photo(path, self._threads)
        photo = self._photo
        work = self.stored(index) or Work(photo.shape, photo.sha256)
        if work.shape != photo.shape:
            raise ValueError(
                f"{path} has shape {photo.shape}, expected the {work.shape} that it was labelled "
                f"at; put the photo back, or move {self._work_file(index)} away to start again"
            )
        return photo, work

    def overview(self) -> dict[str, Any]:
        """The photos' names, which of them have work, and the one that was worked on last."""
        times = {}
        for index in range(len(self.names)):
            with suppress(OSError):
                times[index] = self._work_file(index).stat().st_mtime_ns
        latest = max(times, key=times.__getitem__, default=0)
        return {"names": self.names, "begun": list(times), "latest": latest}

    def described(self, index: int) -> dict[str, Any]:
        photo, work = self.opened(index)
        outlines = photo.outlines(list(work.things.values()))
        return {
            "shape": photo.shape,
            "shownShape": photo.shown_shape,
            "objects": [
                {"number": number, "name": thing.name, "clicks": thing.clicks, "polygons": polygons}
                for (number, thing), polygons in zip(work.things.items(), outlines, strict=True)
            ],
            "canUndo": bool(work.undos),
            "canRedo": bool(work.redos),
            "hasChanged": bool(work.things) and work.sha256 != photo.sha256,
        }

    def edit(self, index: int, request: dict[str, Any]) -> int | None:
        """Returns the number of the object that changed, if any."""
        action = checks.choice("action", request.get("action"), _ACTIONS)
        (photo, work), number = self.opened(index), request.get("object")
        if action in ("undo", "redo"):
            if not (steps := work.undos if action == "undo" else work.redos):
                return None
            number, work = steps[-1][0], work.undone() if action == "undo" else work.redone()
        else:
            thing = None if action == "click" and number is None else work.thing(number)
            number = number or max(work.things, default=0) + 1
            if thing is None or action == "click":
                thing = photo.clicked(thing, checked_click(request.get("click"), photo.shape))
            elif action == "name":
                thing = replace(thing, name=checked_name(request.get("name")))
            elif action == "delete":
                thing = None
            else:
                thing = photo.resized(thing, 1 if action == "grow" else -1)
            work = work.changed(number, thing)
        replace(work, sha256=photo.sha256).write(self._work_file(index))
        return number
