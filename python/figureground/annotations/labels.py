"""Label maps and drawn boundaries."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import PathLike
from figureground.annotations import stored
from figureground.annotations.outlines import beside_boundary, boundary_map
from figureground.io import matlab


def read_segmentations(path: PathLike) -> tuple[NDArray[np.integer], ...]:
    """Each person's label map in a BSDS `groundTruth` file, or the one in a picture."""
    if _is_bsds(path):
        return tuple(stored.whole(path, labels) for labels in _ground_truth(path, "Segmentation"))
    labels = read_labels(path)
    if _lines(labels) is not None:
        raise ValueError(f"{path} is a drawing of boundaries, expected a label map")
    return (labels,)


def read_boundaries(path: PathLike) -> tuple[NDArray[np.bool_], ...]:
    """Each person's boundaries in a BSDS `groundTruth` file, or those of a picture.

    A picture is either lines of one colour on a plain ground, taken as they are, or a label map,
    which is outlined.
    """
    if _is_bsds(path):
        return tuple(drawn != 0 for drawn in _ground_truth(path, "Boundaries"))
    labels = read_labels(path)
    lines = _lines(labels)
    if lines is None:
        return (boundary_map(labels),)
    if np.ptp(labels[lines]) > 0:
        raise ValueError(f"{path} has lines of several shades, expected one person's, in one shade")
    return (lines,)


def read_labels(path: PathLike) -> NDArray[np.integer]:
    """A picture or array in which each grey value, palette index or colour is a region."""
    if stored.is_lossy(path):
        raise ValueError(f"{path} is a JPEG, which blurs labels; expected a lossless file like PNG")
    decoded = stored.read_map(path)
    if decoded.indices is not None:  # two indices may share a colour
        return np.ascontiguousarray(decoded.indices)
    if stored.is_grey(decoded.samples):
        return stored.whole(path, decoded.samples[..., 0])
    colours = stored.whole(path, decoded.samples[..., :3]).astype(np.int64) @ [1 << 32, 1 << 16, 1]
    return np.unique(colours, return_inverse=True)[1].reshape(colours.shape).astype(np.int32)


def _is_bsds(path: PathLike) -> bool:
    return stored.suffix(path) == ".mat" and "groundTruth" in matlab.variables(path)


def _ground_truth(path: PathLike, name: str) -> list[NDArray[Any]]:
    people = matlab.read(path, "groundTruth").ravel()
    maps = [stored.field(path, person, "groundTruth", name) for person in people]
    if not maps:
        raise ValueError(f"{path} has an empty groundTruth, expected someone's labels")
    for array in maps:
        stored.check_numbers(path, name, array, (len(maps[0]), maps[0].shape[-1]))
    return [np.ascontiguousarray(array) for array in maps]


def _lines(labels: NDArray[np.integer]) -> NDArray[np.bool_] | None:
    """The ink, if this is a drawing: one value fills 3/4, and the rest is mostly outline."""
    ink = labels != np.median(labels)
    count = np.count_nonzero(ink)
    is_thin = np.count_nonzero(ink & beside_boundary(ink)) > 0.6 * count  # up to 3 wide
    return ink if is_thin and count <= labels.size / 4 else None
