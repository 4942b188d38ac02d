"""Argument checks. An error names the argument, what came and what was expected."""

import math
import numbers
import os
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_PIXELS = 178_000_000  # just under the size at which Pillow refuses a file
MAX_CHANNELS = 64


def integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} is {value!r}, expected an integer")
    number(name, value, low, high)
    return int(value)


def number(name: str, value: object, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}, expected a number")
    if not (low <= float(value) <= high and math.isfinite(value)):
        wanted = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} is {value}, expected a finite value {wanted}")
    return float(value)


def value_range(name: str, value: Any) -> tuple[float, float]:
    if np.shape(value) != (2,):
        raise TypeError(f"{name} is {value!r}, expected (black, white)")
    low, high = (number(name, end, -math.inf) for end in value)
    if low >= high:
        raise ValueError(f"{name} is {value}, expected black to be less than white")
    return low, high


def choice(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} is {value!r}, expected one of {', '.join(map(repr, options))}")
    return value


def instance[Kind](name: str, value: object, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{name} is of type {type(value).__name__}, expected an fg.{kind.__name__}")
    return value


def size(name: str, shape: tuple[int, ...]) -> None:
    """Refuse a picture with no pixels, or with more than the limit."""
    if 0 in shape:
        raise ValueError(f"{name} has shape {shape}, expected at least one pixel")
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(
            f"{name} has {shape[0]} x {shape[1]} pixels, expected at most {MAX_PIXELS:,} in all"
        )


def real_array(name: str, value: ArrayLike) -> NDArray[Any]:
    if isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} is the path {value}, expected an array; read the file first")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} has dtype {array.dtype}, expected bool, integers or floats")
    return array


def plane(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """An (H, W) array of finite numbers, of the truth's `shape` if that is given."""
    array = real_array(name, value)
    if array.ndim != 2 or shape not in (None, array.shape):
        wanted = "(H, W)" if shape is None else f"the truth's {shape}"
        raise ValueError(f"{name} has shape {array.shape}, expected {wanted}")
    size(name, array.shape)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity, expected finite values")
    return array


def mask(name: str, value: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A C-ordered bool array that is true where `value` is not zero."""
    array = real_array(name, value)
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected the image's {shape}")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError(f"{name} holds NaN, expected zero or non-zero at each pixel")
    return np.ascontiguousarray(array != 0)
