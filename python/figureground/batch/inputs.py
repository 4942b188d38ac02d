"""Finds the photos among files and folders, and gives each a place of its own for its results."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from figureground._base.types import PathLike
from figureground.io import records
from figureground.io.files import IMAGE_SUFFIXES

_Identity = tuple[int, int]  # device and inode


class Inputs:
    """The photos of a batch. Only their names are kept, as text, so that millions fit."""

    def __init__(self, arguments: Iterable[PathLike], output: PathLike) -> None:
        self.output = _absolute(output)
        given = [_absolute(argument) for argument in arguments]
        skipped = {_identity(self.output)}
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
        self._identities = set(map(_identity, self.photos)) - {None}

    def stem(self, photo: str) -> str:
        """The path of the photo's results, less their suffixes."""
        return str(self.output / Path(photo).relative_to(self._root))

    def endangered_by(self, photo: str) -> str | None:
        """A path that is both an input, under whatever name, and one of the photo's results."""
        stem = self.stem(photo)
        results = (stem + suffix for suffix in records.ALL_SUFFIXES)
        return next((path for path in results if _identity(path) in self._identities), None)


def _absolute(path: PathLike) -> str:
    """Links stay, as their names are the ones that the user knows, unless `..` may leave one."""
    return str(Path(path).resolve() if ".." in Path(path).parts else Path(path).absolute())


def _identity(path: str) -> _Identity | None:
    try:
        status = os.stat(path)  # noqa: PTH116, as making a Path costs more than the call
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _photos(path: str, skipped: set[_Identity | None]) -> Iterator[str]:
    """The photos in a folder, in order of name, or else `path`. `skipped` holds folders."""
    try:
        with os.scandir(path) as entries:
            found = {e.name: e.is_dir() for e in entries if not e.name.startswith(".")}
    except OSError:
        yield path
        return
    skipped = skipped | {_identity(path)}  # a link may lead back here
    for name in sorted(found):
        child = str(Path(path, name))
        if found[name]:
            if _identity(child) not in skipped:
                yield from _photos(child, skipped)
        elif Path(name).suffix.lower() in IMAGE_SUFFIXES and not any(
            name.endswith(suffix) and name.removesuffix(suffix) + records.RECORD in found
            for suffix in records.ALL_SUFFIXES
        ):
            yield child
