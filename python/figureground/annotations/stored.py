"""The numbers in a picture, a .npy file or a .mat file, as they are stored."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import PathLike
from figureground.io import decoding, matlab
from figureground.io.formats.decoded import Decoded

_LOSSY_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif"}


def suffix(path: PathLike) -> str:
    return Path(path).suffix.lower()


def is_lossy(path: PathLike) -> bool:
    return suffix(path) in _LOSSY_SUFFIXES


def read_npy(path: PathLike) -> NDArray[Any]:
    try:
        # Mapped, so that a damaged header cannot ask for more memory than the file has bytes.
        return np.array(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise ValueError(f"{path} is damaged, or is not a .npy file of numbers: {error}") from error


def read_map(path: PathLike) -> Decoded:
    if suffix(path) not in (".npy", ".mat"):
        return decoding.read_file(path)
    array = read_npy(path) if suffix(path) == ".npy" else matlab.read_any(path, ())
    if array.ndim != 2 or array.dtype.kind not in "biuf" or array.size == 0:
        raise ValueError(
            f"{path} holds {array.dtype} of shape {array.shape}, expected (H, W) numbers"
        )
    return Decoded(array[..., None].astype(np.uint8 if array.dtype == bool else array.dtype))


def is_grey(samples: NDArray[Any]) -> bool:
    return bool((samples[..., 1:] == samples[..., :1]).all())


def whole(path: PathLike, labels: NDArray[Any]) -> NDArray[np.integer]:
    if labels.dtype.kind in "iu":
        return np.ascontiguousarray(labels)
    if not ((np.abs(labels) < 2**31) & (labels == np.rint(labels))).all():
        raise ValueError(f"{path} holds fractions or NaN, expected whole numbers as labels")
    return labels.astype(np.int32)


def field(path: PathLike, struct: Any, owner: str, name: str) -> NDArray[Any]:
    struct = np.asarray(struct)
    if name not in (struct.dtype.names or ()) or struct.size != 1:
        raise ValueError(f"{path} has no field {name!r} in {owner}")
    return np.atleast_1d(struct[name].item())


def check_numbers(path: PathLike, name: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    if array.dtype.kind not in "biuf" or array.shape != shape or array.size == 0:
        raise ValueError(
            f"{path} has a {name} of {array.dtype} and shape {array.shape}, "
            f"expected numbers of shape {shape}"
        )
