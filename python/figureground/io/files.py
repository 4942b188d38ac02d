"""Writing files so that a reader sees the old one or the whole new one, never a part."""

import io
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from figureground._base.types import PathLike

#: How image files are named. What is in a file, not its name, decides how it is read.
IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"}
    | {".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)


class _CheckedFile(io.BufferedRandom):
    """Hides its descriptor: Pillow would write to that, and overlook that the disk is full."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has succeeded."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it exists and is not an ordinary file")
    partial = target.with_name(f"{_partial_prefix(target)}{os.urandom(12).hex()}.partial")
    try:
        with _CheckedFile(io.FileIO(str(partial), "x+")) as file:
            with suppress(OSError):  # there is no old file, or the file system has no modes
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_leftovers(paths: Iterable[PathLike]) -> None:
    """Remove the hidden, unfinished files of writes to `paths` whose process was killed."""
    targets = [Path(path).resolve() for path in paths]
    prefixes = tuple(map(_partial_prefix, targets))
    for folder in {target.parent for target in targets}:
        for partial in folder.glob(".*.partial"):
            if partial.name.startswith(prefixes):
                partial.unlink(missing_ok=True)


def _partial_prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"  # the name itself may be too long


def refuse_to_overwrite(output: PathLike, *inputs: PathLike) -> None:
    """Raise if `output` is one of `inputs`, under whatever name."""
    for source in inputs:
        if Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
            raise ValueError(f"cannot write {output}: it is the input {source}")


def refuse_image_name(path: PathLike, content: str, suffix: str) -> None:
    """Raise if `content`, which is no image, would get an image's name, and perhaps its place."""
    if Path(path).suffix.lower() in IMAGE_SUFFIXES:
        raise ValueError(
            f"cannot write {path}: {content} is not an image, expected a name ending in {suffix}"
        )
