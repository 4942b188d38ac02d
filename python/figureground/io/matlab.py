"""MATLAB's .mat files, in which the BSDS tools keep their data."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from figureground._base.types import PathLike
from figureground.io.files import atomic_write, refuse_image_name


@contextmanager
def _opened(path: PathLike) -> Iterator[BinaryIO]:
    with Path(path).open("rb") as file:
        try:
            yield file
        except NotImplementedError:
            raise ValueError(f"{path} is in MATLAB's format 7.3; save it with -v7") from None
        except MemoryError:
            raise
        except Exception as error:  # the reader has no error type of its own for damage
            raise ValueError(f"{path} is damaged, or is not a .mat file: {error}") from error


def variables(path: PathLike) -> dict[str, tuple[int, ...]]:
    """The shape of each."""
    from scipy import io

    with _opened(path) as file:
        return {name: shape for name, shape, _ in io.whosmat(file)}


def read(path: PathLike, variable: str) -> NDArray[Any]:
    from scipy import io

    with _opened(path) as file:
        found = io.loadmat(file, variable_names=[variable])
    if variable not in found:
        raise ValueError(f"{path} has no variable {variable!r}")
    return found[variable]


def read_any(path: PathLike, preferred: Sequence[str]) -> NDArray[Any]:
    """The first of the `preferred` variables that is there, or else the only map."""
    shapes = variables(path)
    maps = [name for name, shape in shapes.items() if len(shape) >= 2 and min(shape[:2]) > 1]
    names = [name for name in preferred if name in shapes][:1] or maps
    if len(names) != 1:
        wanted = " or ".join([*preferred, "groundTruth"][: len(preferred) or 1])
        raise ValueError(f"{path} has no variable {wanted}, and {len(maps)} maps, expected one")
    return read(path, names[0])


def write(path: PathLike, variables: dict[str, NDArray[Any]]) -> None:
    from scipy import io

    refuse_image_name(path, "a MATLAB file", ".mat")
    with atomic_write(path) as file:
        io.savemat(file, variables, do_compression=True)
