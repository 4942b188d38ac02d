"""Readers for the files in which people's labels come. Every error names its file."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps

from figureground._base import checks
from figureground._base.native import core
from figureground._base.types import PathLike
from figureground.io import decoding, matlab

_LOSSY_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif"}
_MIN_ON_BOUNDARIES = 0.5  # of the ownership marks; with fewer, the segmentation is another one


@dataclass(frozen=True, eq=False)
class OwnershipLabels:
    """One person's figure/ground labels, on the boundaries of one segmentation."""

    towards_figure: NDArray[np.float32]  # (H, W, 2): a unit vector at marked pixels, else zero
    segmentation: NDArray[np.integer]

    def __post_init__(self) -> None:
        if self.segmentation.ndim != 2:
            raise ValueError(f"segmentation has shape {self.segmentation.shape}, expected (H, W)")
        if self.towards_figure.shape != (*self.segmentation.shape, 2):
            raise ValueError(
                f"towards_figure has shape {self.towards_figure.shape}, "
                f"expected {(*self.segmentation.shape, 2)} to go with the segmentation"
            )

    @property
    def marked(self) -> NDArray[np.bool_]:
        """The pixels on the figure's side of each labelled boundary."""
        return (self.towards_figure[..., 0] != 0) | (self.towards_figure[..., 1] != 0)


def ownership_of_layers(layers: NDArray[Any]) -> OwnershipLabels:
    """Labels from a map of regions whose values rise from back to front."""
    ranks = np.unique(layers, return_inverse=True)[1].reshape(layers.shape)
    padded = np.pad(ranks, 2, mode="edge")
    height, width = layers.shape
    vectors, marked = np.zeros((height, width, 2), np.float32), np.zeros((height, width), bool)
    for down, right in itertools.product(range(-2, 3), repeat=2):
        behind = padded[2 + down :, 2 + right :][:height, :width] < ranks
        vectors[behind] -= (down, right)
        marked |= behind & (abs(down) + abs(right) == 1)
    length = np.hypot(vectors[..., :1], vectors[..., 1:])
    vectors *= marked[..., None] / np.maximum(length, 1e-6)
    return OwnershipLabels(vectors, ranks)


def boundary_map(labels: ArrayLike) -> NDArray[np.bool_]:
    """The thin boundaries of an (H, W) label map, exactly as BSDS derives them.

    A pixel stands for the corner below and to the right of it.

    >>> boundary_map([[1, 1, 2], [1, 1, 2]]).astype(int).tolist()
    [[0, 1, 0], [0, 1, 0]]
    """
    padded = np.pad(checks.plane("labels", labels), (0, 1), mode="edge")
    own = padded[:-1, :-1]
    corners = (own != padded[1:, :-1]) | (own != padded[:-1, 1:]) | (own != padded[1:, 1:])
    return core.thin_lines(corners).view(bool)


def is_matlab(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".mat"


def read_segmentations(path: PathLike) -> tuple[NDArray[np.integer], ...]:
    """Each person's label map in a BSDS `groundTruth` file, or the one in a picture."""
    if is_matlab(path):
        return tuple(_whole(path, labels) for labels in _ground_truth(path, "Segmentation"))
    labels = read_labels(path)
    if _lines(labels) is not None:
        raise ValueError(f"{path} is a drawing of boundaries, expected a label map")
    return (labels,)


def read_boundaries(path: PathLike) -> tuple[NDArray[np.bool_], ...]:
    """Each person's boundaries in a BSDS `groundTruth` file, or those of a picture.

    A picture is either lines of one colour on a plain ground, taken as they are, or a label map,
    which is outlined.
    """
    if is_matlab(path):
        return tuple(drawn != 0 for drawn in _ground_truth(path, "Boundaries"))
    labels = read_labels(path)
    lines = _lines(labels)
    if lines is None:
        return (boundary_map(labels),)
    if np.ptp(labels[lines]) > 0:
        raise ValueError(f"{path} has lines of several shades, expected one person's, in one shade")
    return (lines,)


def read_labels(path: PathLike) -> NDArray[np.integer]:
    """A picture in which each grey value, palette index or colour is a region."""
    suffix = Path(path).suffix.lower()
    if suffix in _LOSSY_SUFFIXES:
        raise ValueError(f"{path} is a JPEG, which blurs labels; expected a lossless file like PNG")
    samples = decoding.read_file(path).samples
    if suffix == ".png" and samples.shape[2] > 1:
        with Image.open(path) as image:
            if image.mode == "P":  # two indices may share a colour
                return np.asarray(ImageOps.exif_transpose(image))
    if _is_grey(samples):
        return _whole(path, samples[..., 0])
    colours = _whole(path, samples[..., :3]).astype(np.int64) @ [1 << 32, 1 << 16, 1]
    return np.unique(colours, return_inverse=True)[1].reshape(colours.shape).astype(np.int32)


def read_grey(path: PathLike) -> NDArray[Any]:
    """The values of a grey picture, even if it is stored as colour."""
    samples = decoding.read_file(path).samples
    if not _is_grey(samples):
        raise ValueError(f"{path} is in colour, expected a grey map")
    return samples[..., 0]


def read_soft_mask(path: PathLike) -> NDArray[np.uint8]:
    """A mask from 0 (ground) to 255 (figure).

    The figure is what is white or brightly coloured; in a cut-out, what is opaque; and in a
    picture of black and one other value, such as 0 and 1, that value.
    """
    samples = decoding.read_file(path).samples
    if samples.shape[2] in (2, 4) and np.ptp(samples[..., -1]) > 0:
        samples = samples[..., -1:]
    is_grey = _is_grey(samples)
    values = samples[..., 0] if is_grey else samples[..., :3].max(axis=2)
    if not (np.isfinite(values).all() and values.min() >= 0):
        raise ValueError(f"{path} holds negative values or NaN, expected a mask")
    lit = values > 0
    if (values[lit] == values.max()).all():
        return lit * np.uint8(255)
    unit = values / (np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1)
    return np.rint(255 * (unit.clip(0, 1) if is_grey else unit > 0.5)).astype(np.uint8)


def read_true_mask(path: PathLike) -> NDArray[np.uint8]:
    """As `read_soft_mask`, but refusing faint values with no figure: those are labels."""
    mask = read_soft_mask(path)
    if 0 < mask.max() < 128:
        raise ValueError(f"{path} holds several dark values, expected a mask with a white figure")
    return mask


def read_mask(path: PathLike) -> NDArray[np.bool_]:
    return read_true_mask(path) > 127


def read_ownership(
    path: PathLike, segmentations: Sequence[NDArray[np.integer]]
) -> tuple[OwnershipLabels, ...]:
    """Each person's labels in a `gtStruct` file, with the segmentation that they lie on."""
    if len(segmentations) == 0:
        raise ValueError(f"{path} labels the boundaries of a segmentation, but the photo has none")
    stored = _field(path, matlab.read(path, "gtStruct"), "gtStruct", "gt_theta")
    labels = []
    for subject in stored.ravel() if stored.dtype == object else [stored]:
        for segmentation in segmentations:
            _check_numbers(path, "gt_theta", subject, (*segmentation.shape, 2))
        marked = subject[..., 0] > 0
        tangent = subject[..., 1][marked]
        if not np.isfinite(tangent).all():
            raise ValueError(f"{path} holds NaN or infinity in gt_theta, expected angles")
        vectors = np.zeros(subject.shape, np.float32)
        vectors[marked] = np.stack([-np.cos(tangent), np.sin(tangent)], axis=1)

        hits = [np.count_nonzero(beside_boundary(s) & marked) for s in segmentations]
        if max(hits) < _MIN_ON_BOUNDARIES * len(tangent):
            raise ValueError(
                f"{path} has {max(hits)} of its {len(tangent)} marks on the boundaries of any one "
                "segmentation, expected most: are both of the same photo?"
            )
        labels.append(OwnershipLabels(vectors, segmentations[hits.index(max(hits))]))
    if not labels:
        raise ValueError(f"{path} has an empty gt_theta, expected someone's labels")
    return tuple(labels)


def _ground_truth(path: PathLike, name: str) -> list[NDArray[Any]]:
    people = matlab.read(path, "groundTruth").ravel()
    maps = [_field(path, person, "groundTruth", name) for person in people]
    if not maps:
        raise ValueError(f"{path} has an empty groundTruth, expected someone's labels")
    for array in maps:
        _check_numbers(path, name, array, (len(maps[0]), maps[0].shape[-1]))
    return [np.ascontiguousarray(array) for array in maps]


def _field(path: PathLike, struct: Any, owner: str, name: str) -> NDArray[Any]:
    struct = np.asarray(struct)
    if name not in (struct.dtype.names or ()) or struct.size != 1:
        raise ValueError(f"{path} has no field {name!r} in {owner}")
    return np.atleast_1d(struct[name].item())


def _check_numbers(path: PathLike, name: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    if array.dtype.kind not in "biuf" or array.shape != shape or array.size == 0:
        raise ValueError(
            f"{path} has a {name} of {array.dtype} and shape {array.shape}, "
            f"expected numbers of shape {shape}"
        )


def _whole(path: PathLike, labels: NDArray[Any]) -> NDArray[np.integer]:
    if labels.dtype.kind in "iu":
        return np.ascontiguousarray(labels)
    if not ((np.abs(labels) < 2**31) & (labels == np.rint(labels))).all():
        raise ValueError(f"{path} holds fractions or NaN, expected whole numbers as labels")
    return labels.astype(np.int32)


def _is_grey(samples: decoding.Samples) -> bool:
    return samples.shape[2] < 3 or bool((samples[..., 1:3] == samples[..., :1]).all())


def beside_boundary(labels: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels with one of their eight neighbours of another value."""
    padded, (rows, columns) = np.pad(labels, 1, mode="edge"), labels.shape
    shifts = (padded[r : r + rows, c : c + columns] for r, c in np.ndindex(3, 3))
    return np.any([labels != shifted for shifted in shifts], axis=0)


def _lines(labels: NDArray[np.integer]) -> NDArray[np.bool_] | None:
    """The ink, if this is a drawing: one value fills 3/4, and the rest is mostly outline."""
    ink = labels != np.median(labels)
    count = np.count_nonzero(ink)
    is_thin = np.count_nonzero(ink & beside_boundary(ink)) > 0.6 * count  # up to 3 wide
    return ink if is_thin and count <= labels.size / 4 else None
