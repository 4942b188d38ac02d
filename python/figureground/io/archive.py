"""The container of scenes and models: a zip of NumPy arrays and a JSON header, with no pickle."""

import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import PathLike
from figureground.io.files import atomic_write, refuse_image_name

_HEADER = "header.json"
_MAX_HEADER_BYTES = 1 << 20
_MAX_DEFLATE_RATIO = 1032
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    LookupError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    max_bytes: int  # of all the arrays, unpacked


class _NewerFile(Exception):
    pass


def write(
    path: PathLike,
    kind: Format,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    *,
    deflate: Collection[str] = (),
) -> None:
    """Only the arrays named in `deflate` are compressed, as floats hardly shrink."""
    refuse_image_name(path, f"a {kind.name}", ".npz")
    size = sum(array.nbytes for array in arrays.values())
    if size + _MAX_HEADER_BYTES > kind.max_bytes:  # it could not be read back
        raise ValueError(f"the {kind.name} has {size:,} bytes, expected under {kind.max_bytes:,}")
    text = json.dumps({"format": f"figureground {kind.name}", "version": kind.version, **header})
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_DEFLATED if name in deflate else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(info) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if (
            dtype.kind not in "biufc"
            or math.prod(shape) * dtype.itemsize != info.file_size - member.tell()
        ):
            raise ValueError(f"{info.filename} is not the array of numbers that it claims to be")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


@contextmanager
def read(path: PathLike, kind: Format) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """Yield the header and the arrays. An error within the block also counts as damage."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                allowed = min(kind.max_bytes, _MAX_DEFLATE_RATIO * Path(path).stat().st_size)
                if sum(info.file_size for info in members) > allowed or any(
                    info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                    for info in members
                ):
                    raise ValueError(f"it would unpack to more than {allowed:,} bytes")
                with archive.open(_HEADER) as member:
                    header = json.loads(member.read(_MAX_HEADER_BYTES))
                if header["format"] != f"figureground {kind.name}":
                    raise ValueError(f"it holds a {header['format']}")
                if header["version"] > kind.version:
                    raise _NewerFile(header["version"])
                arrays = {
                    info.filename.removesuffix(".npy"): _read_array(archive, info)
                    for info in members
                    if info.filename != _HEADER
                }
            yield header, arrays
        except _NewerFile as newer:
            raise ValueError(
                f"{path} is a {kind.name} of format version {newer}, expected at most "
                f"{kind.version}: upgrade figureground to read it"
            ) from None
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is not a figureground {kind.name}: {error}"
            ) from error


def take(
    arrays: Mapping[str, NDArray[Any]], name: str, dtype: type, shape: tuple[int, ...]
) -> NDArray[Any]:
    """One of the arrays, checked. −1 in `shape` stands for any length."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        n in (-1, m) for n, m in zip(shape, array.shape, strict=True)
    )
    if not fits or not np.can_cast(array.dtype, dtype) or not np.isfinite(array).all():
        raise ValueError(f"{name} is not a finite {np.dtype(dtype)} array of shape {shape}")
    return np.ascontiguousarray(array, dtype)
