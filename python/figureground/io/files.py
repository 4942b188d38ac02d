"""Writing files so that a reader sees the old one or the whole new one, never a part."""

import io
import json
import os
import re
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
    | {".apng", ".btf", ".dib", ".hif", ".j2c", ".j2k", ".jif", ".jpc", ".jpf", ".jpx", ".mpo"}
    | {".ptif", ".svs", ".tf8"}
)
#: Pictures that we do not read. A batch reports them, where it passes over any other file.
FOREIGN_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}
    | {".exr", ".hdr", ".jxl", ".psd", ".tga"}
)
_PROCESS = os.urandom(4).hex()  # tells this process's unfinished files from others'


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
    partial = target.with_name(f"{_partial_prefix(target)}{_PROCESS}{os.urandom(8).hex()}.partial")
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


def write_json(path: PathLike, content: object) -> None:
    refuse_image_name(path, "JSON", ".json")
    with atomic_write(path) as file:
        file.write(json.dumps(content).encode() + b"\n")


def remove_leftovers(paths: Iterable[PathLike], *, own: bool = False) -> None:
    """Remove the hidden, unfinished files of writes to `paths`; with `own`, only this process's."""
    targets = [Path(path).resolve() for path in paths]
    prefixes = tuple(_partial_prefix(target) + _PROCESS * own for target in targets)
    for folder in {target.parent for target in targets}:
        for partial in folder.glob(".*.partial"):
            if partial.name.startswith(prefixes):
                partial.unlink(missing_ok=True)


def hidden_beside(path: PathLike, ending: str) -> Path:
    return Path(path).with_name(_partial_prefix(Path(path)) + ending)


def _partial_prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"  # the name itself may be too long


def natural_order(name: str) -> tuple[str, str]:
    """A key that sorts numbers by their value: 9.png comes before 10.png."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name), name


def identity(path: PathLike) -> tuple[int, int] | str | None:
    """What all the names of a file share, or None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116, as making a Path costs more than the call
    except OSError:
        return None
    # Some network drives give every file the inode number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def refuse_to_overwrite(output: PathLike, *inputs: PathLike) -> None:
    """Raise if `output` is one of `inputs`, under whatever name."""
    for source in inputs:
        if identity(output) is not None and identity(output) == identity(source):
            raise ValueError(f"cannot write {output}: it is the input {source}")


def refuse_image_name(path: PathLike, content: str, suffix: str) -> None:
    """Raise if `content`, which is no image, would get an image's name, and perhaps its place."""
    if Path(path).suffix.lower() in IMAGE_SUFFIXES:
        raise ValueError(
            f"cannot write {path}: {content} is not an image, expected a name ending in {suffix}"
        )
