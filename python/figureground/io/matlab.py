"""MATLAB's .mat files, in which the BSDS tools keep their data."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from figureground._base.types import PathLike
from figureground.io.files import atomic_write, refuse_image_name


def read(path: PathLike, variable: str) -> NDArray[Any]:
    from scipy import io

    with Path(path).open("rb") as file:
        try:
            return io.loadmat(file, variable_names=[variable])[variable]
        except KeyError:
            raise ValueError(f"{path} has no variable {variable!r}") from None
        except NotImplementedError:
            raise ValueError(f"{path} is in MATLAB's format 7.3; save it with -v7") from None
        except MemoryError:
            raise
        except Exception as error:  # the reader has no error type of its own for damage
            raise ValueError(f"{path} is damaged, or is not a .mat file: {error}") from error


def write(path: PathLike, variables: dict[str, NDArray[Any]]) -> None:
    from scipy import io

    refuse_image_name(path, "a MATLAB file", ".mat")
    with atomic_write(path) as file:
        io.savemat(file, variables, do_compression=True)
