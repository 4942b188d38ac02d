"""The objects labelled in one photo, their history, and the file that keeps both."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from figureground._base import checks
from figureground._base.types import Mask, Shape
from figureground.io import coco, files

SUFFIX = ".work.json"
_FORMAT, _VERSION = "figureground work", 1
_MOST_UNDOS = 100
_LONGEST_NAME = 200  # characters

Click = tuple[int, int, bool]  # row, column, and whether that is on the object


def checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name is of type {type(name).__name__}, expected text")
    if len(name) > _LONGEST_NAME:
        raise ValueError(f"name has {len(name)} characters, expected at most {_LONGEST_NAME}")
    return name.strip()


def packed(mask: Mask) -> str:
    return coco.packed(coco.runs_of(mask))


def unpacked(runs: str, shape: Shape) -> Mask:
    return coco.mask_of(coco.unpacked(runs), shape).copy(order="C")


@dataclass(frozen=True)
class Thing:
    """An object. Its masks are COCO's packed run lengths."""

    runs: str
    clicked_runs: str  # as the last click left it
    clicks: tuple[Click, ...]
    growth: int = 0  # steps along the hierarchy from `clicked_runs` to `runs`
    name: str = ""

    @property
    def category(self) -> str:
        return self.name or "object"


Step = tuple[int, Thing | None]  # what to put at a number; None for nothing


@dataclass(frozen=True)
class Work:
    shape: Shape
    sha256: str  # of the photo's file
    things: dict[int, Thing] = field(default_factory=dict)
    undos: tuple[Step, ...] = ()
    redos: tuple[Step, ...] = ()

    def thing(self, number: object) -> Thing:
        if (found := self.things.get(checks.integer("object", number, 1))) is None:
            raise ValueError(f"there is no object {number}, expected one of {list(self.things)}")
        return found

    def changed(self, number: int, thing: Thing | None) -> Work:
        if thing == self.things.get(number):
            return self
        things, back = self._after((number, thing))
        return replace(self, things=things, undos=(*self.undos, back)[-_MOST_UNDOS:], redos=())

    def undone(self) -> Work:
        things, back = self._after(self.undos[-1])
        return replace(self, things=things, undos=self.undos[:-1], redos=(*self.redos, back))

    def redone(self) -> Work:
        things, back = self._after(self.redos[-1])
        return replace(self, things=things, undos=(*self.undos, back), redos=self.redos[:-1])

    def _after(self, step: Step) -> tuple[dict[int, Thing], Step]:
        """The objects after a step, and the step that takes it back."""
        number, thing = step
        things = {n: t for n, t in sorted({**self.things, number: thing}.items()) if t}
        return things, (number, self.things.get(number))

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.remove_leftovers([path])
        content = asdict(self)
        content["things"] = list(content["things"].items())
        files.write_json(path, {"format": _FORMAT, "version": _VERSION, **content})

    @staticmethod
    def read(path: Path) -> Work | None:
        """None if there is no such file. One that cannot be understood is a ValueError."""
        if not path.exists():
            return None
        try:
            content = json.loads(path.read_bytes())
            checks.choice("its format", content["format"], [_FORMAT])
            if (version := checks.integer("its version", content["version"], 1)) <= _VERSION:
                return _parsed(content)
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise ValueError(
                f"{path} is damaged or is no work file ({error}); move it away to start again"
            ) from error
        raise ValueError(
            f"{path} has version {version}, expected at most {_VERSION}; upgrade figureground"
        )


def _parsed(content: dict[str, Any]) -> Work:
    height, width = (checks.integer("a side", side, 1) for side in content["shape"])
    checks.size("the photo", (height, width))

    def runs(text: object) -> str:
        lengths = coco.unpacked(str(text))
        if lengths.min() < 0 or lengths.sum() != height * width:
            raise ValueError("a mask does not fit the photo")
        return str(text)

    def thing(stored: dict[str, Any]) -> Thing:
        clicks = tuple(checked_click(click, (height, width)) for click in stored["clicks"])
        growth, name = checks.integer("growth", stored["growth"], -height * width), stored["name"]
        masks = runs(stored["runs"]), runs(stored["clicked_runs"])
        return Thing(*masks, clicks, growth, checked_name(name))

    def steps(stored: Iterable[Any]) -> tuple[Step, ...]:
        return tuple(
            (checks.integer("object", n, 1), None if t is None else thing(t)) for n, t in stored
        )

    things = {number: found for number, found in steps(content["things"]) if found}
    history = steps(content["undos"]), steps(content["redos"])
    return Work((height, width), str(content["sha256"]), things, *history)


def checked_click(click: Any, shape: Shape) -> Click:
    if not isinstance(click, list) or len(click) != 3 or not isinstance(click[2], bool):
        raise TypeError(f"click is {click!r}, expected [row, column, true or false]")
    row = checks.integer("row", click[0], 0, shape[0] - 1)
    return row, checks.integer("column", click[1], 0, shape[1] - 1), click[2]
