"""Checks and conversions that the scores share."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks, scaling

TOLERANCE = 0.0075  # how far a match may be, as a share of the image's diagonal
MAX_THRESHOLDS = 10_000

Shape = tuple[int, ...]


class Named(NamedTuple):
    """A result or a truth that errors call by this name, and not by its place in a list."""

    name: str
    item: Any


def _named(item: Any, place: str) -> Named:
    return item if isinstance(item, Named) else Named(place, item)


def paired(
    name: str, results: Iterable[Any], truths: Iterable[Any]
) -> Iterator[tuple[str, Any, str, Any]]:
    """Yield each image's result and truth, each after the name to call it by in an error."""
    for argument, items in ((name, results), ("truths", truths)):
        one_map = isinstance(items, np.ndarray) and items.dtype != object and items.ndim < 3
        if one_map or isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise TypeError(
                f"{argument} is a single {type(items).__name__}, "
                "expected a list or other iterable with one item for each image"
            )
    end, count = object(), 0
    for result, truth in itertools.zip_longest(results, truths, fillvalue=end):
        if result is end or truth is end:
            short, long = (name, "truths") if result is end else ("truths", name)
            raise ValueError(f"{short} has {count} items, expected as many as {long}")
        yield *_named(result, f"{name}[{count}]"), *_named(truth, f"truths[{count}]")
        count += 1
    if count == 0:
        raise ValueError(f"{name} is empty, expected at least one image")


def planes(name: str, value: Any, shape: Shape | None = None) -> list[tuple[str, NDArray[Any]]]:
    """One (H, W) array or several of one shape, each with its name."""
    if isinstance(value, list | tuple) and not value:
        raise ValueError(f"{name} is empty, expected at least one (H, W) map")
    if not is_stack(value):
        return [(name, checks.plane(name, value, shape))]
    shape = shape or checks.plane(f"{name}[0]", value[0]).shape
    return [
        (f"{name}[{i}]", checks.plane(f"{name}[{i}]", item, shape)) for i, item in enumerate(value)
    ]


def is_stack(value: Any) -> bool:
    """Whether `value` holds several (H, W) maps."""
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return listed and len(value) > 0 and np.ndim(value[0]) == 2


def labels(name: str, array: NDArray[Any]) -> NDArray[np.int32]:
    """A label map with values from 0 to its size, as the kernels need."""
    if array.dtype.kind == "f" and (array != np.rint(array)).any():
        raise ValueError(f"{name} holds fractions, expected a label map of whole numbers")
    if array.min() < 0 or int(array.max()) > array.size:
        array = np.unique(array, return_inverse=True)[1].reshape(array.shape)
    return np.ascontiguousarray(array, np.int32)


def label_maps(name: str, value: Any, shape: Shape | None = None) -> list[NDArray[np.int32]]:
    return [labels(*named) for named in planes(name, value, shape)]


def binary(name: str, array: NDArray[Any]) -> NDArray[np.bool_]:
    """Where a map of zero and one other value is not zero."""
    flags = array != 0
    if array.dtype != bool and (array[flags] != array.max()).any():
        raise ValueError(
            f"{name} holds several non-zero values, expected a binary map; "
            "metrics.boundary_map makes one from a label map"
        )
    return flags


def ucm2_shape(shape: Shape) -> Shape:
    return 2 * shape[0] + 1, 2 * shape[1] + 1


def threshold_values(thresholds: int | ArrayLike) -> NDArray[np.float64]:
    """The benchmark's k / (n + 1) for a count n, or the given values."""
    if np.ndim(thresholds) == 0:
        count = checks.integer("thresholds", thresholds, 1, MAX_THRESHOLDS)
        return np.arange(1, count + 1) / (count + 1)
    values = checks.real_array("thresholds", thresholds).astype(np.float64)
    fits = values.ndim == 1 and 0 < values.size <= MAX_THRESHOLDS
    if not (fits and np.isfinite(values).all() and (np.diff(values) > 0).all()):
        raise ValueError(
            f"thresholds is {np.array2string(values, threshold=8)}, "
            f"expected a count, or up to {MAX_THRESHOLDS:,} increasing finite values"
        )
    return values


def white(name: str, array: NDArray[Any]) -> int:
    """The value that stands for 1."""
    low, high = float(array.min()), float(array.max())
    found = scaling.nominal_white(array.dtype, low, high)
    if found is None or (found > 255 and scaling.is_sliver(high, found)):
        raise ValueError(
            f"{name} is {array.dtype} from {low:g} to {high:g}, "
            "expected values from 0 to 1, or over the range of uint8 or uint16"
        )
    return found


def unit_range(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """The values, from 0 to 1."""
    return array / scale if (scale := white(name, array)) > 1 else array


def strengths(name: str, array: NDArray[Any], thresholds: int | ArrayLike) -> NDArray[np.float32]:
    """A copy of boundary strengths, on the scale of the thresholds."""
    scaled = unit_range(name, array) if np.ndim(thresholds) == 0 else array
    return np.array(scaled, np.float32, order="C")


def same_steps(
    name: str, steps: NDArray[np.float64], earlier: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """Return an image's thresholds, having checked that those of the others are the same."""
    if earlier is not None and not np.array_equal(steps, earlier):
        raise ValueError(
            f"{name} gives {len(steps)} cuts, numbered from {steps[0]:g}, "
            f"expected {len(earlier)} from {earlier[0]:g} like the images before it"
        )
    return steps


def reach(tolerance: float, shape: Shape) -> float:
    """`tolerance`, a share of the diagonal, in pixels."""
    return checks.number("tolerance", tolerance, 0, 1) * math.hypot(*shape)
