"""Finds the photos among files and folders, and gives each a place of its own for its results."""

import os
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from figureground._base.types import PathLike
from figureground.io import records
from figureground.io.files import FOREIGN_SUFFIXES, IMAGE_SUFFIXES, identity


class Inputs:
    """The photos of a batch. Only their names are kept, as text, so that millions fit."""

    def __init__(self, arguments: Iterable[PathLike], output: PathLike) -> None:
        self.output = Path(_absolute(output))
        given = [_absolute(argument) for argument in arguments]
        skipped = {identity(self.output)}
        #: Absolute paths. What is missing or cannot be listed is here too, to fail in its turn.
        self.photos = list(dict.fromkeys(p for path in given for p in _photos(path, skipped)))
        if not self.photos:
            raise ValueError(
                f"there are no photos in {', '.join(given)}; expected files that end in "
                f"{', '.join(sorted(IMAGE_SUFFIXES))}"
            )
        folders = [path if Path(path).is_dir() else str(Path(path).parent) for path in given]
        self._root = Path(os.path.commonpath(folders))
        if self._root.is_relative_to(Path.cwd()):
            self._root = Path.cwd()  # so that a photo's place is the same in every batch
        self._identities = set(map(identity, self.photos)) - {None}

    def name(self, photo: str) -> str:
        """The photo's path from the folder that the results' paths start at."""
        return Path(photo).relative_to(self._root).as_posix()

    def stem(self, photo: str) -> str:
        """The path of the photo's results, less their suffixes."""
        return str(self.output / self.name(photo))

    def endangered_by(self, photo: str, tag: str) -> str | None:
        """A path that is both an input, under whatever name, and one of the photo's results."""
        stem = self.stem(photo)
        results = (stem + tag + suffix for suffix in records.ENDINGS[tag])
        return next((path for path in results if identity(path) in self._identities), None)


def _absolute(path: PathLike) -> str:
    """Links stay, as their names are the ones that the user knows, unless `..` may leave one."""
    return str(Path(path).resolve() if ".." in Path(path).parts else Path(path).absolute())


def _photos(root: str, skipped: set[Any]) -> Iterator[str]:
    """The photos in a folder, or else `root`. Each folder is listed once, under its shortest way.

    `skipped` holds the identities of folders.
    """
    listed = set(skipped)
    linked = deque([root])
    while linked:
        folder = linked.popleft()
        if folder is root or identity(folder) not in listed:
            yield from _walk(folder, listed, linked)


def _walk(path: str, listed: set[Any], linked: deque[str]) -> Iterator[str]:
    """In order of name. Links to folders are left in `linked`, for after the real ones."""
    try:
        with os.scandir(path) as entries:
            found = {entry.name: entry for entry in entries if not entry.name.startswith(".")}
    except OSError:
        yield path
        return
    listed.add(identity(path))
    for name, entry in sorted(found.items()):
        if not _is_folder(entry):
            if _is_photo(name, found):
                yield entry.path
        elif entry.is_symlink():
            linked.append(entry.path)
        elif identity(entry.path) not in listed:
            yield from _walk(entry.path, listed, linked)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _is_photo(name: str, neighbours: Collection[str]) -> bool:
    """An earlier run's results are none. Nor is a raw file beside its developed picture."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122, as making a Path costs more
    if suffix.lower() in FOREIGN_SUFFIXES:
        endings = (end for known in IMAGE_SUFFIXES for end in (known, known.upper()))
        return not any(stem + end in neighbours for end in endings)
    return suffix.lower() in IMAGE_SUFFIXES and not any(
        name.endswith(tag + end) and name.removesuffix(end) + records.RECORD in neighbours
        for tag, endings in records.ENDINGS.items()
        for end in endings
    )
