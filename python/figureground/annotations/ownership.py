"""Labels that say which side of a boundary is the figure."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base.types import PathLike
from figureground.annotations.outlines import beside_boundary
from figureground.annotations.stored import check_numbers, field
from figureground.io import matlab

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


def read_ownership(
    path: PathLike, segmentations: Sequence[NDArray[np.integer]]
) -> tuple[OwnershipLabels, ...]:
    """Each person's labels in a `gtStruct` file, with the segmentation that they lie on."""
    if len(segmentations) == 0:
        raise ValueError(f"{path} labels the boundaries of a segmentation, but the photo has none")
    stored = field(path, matlab.read(path, "gtStruct"), "gtStruct", "gt_theta")
    labels = []
    for subject in stored.ravel() if stored.dtype == object else [stored]:
        for segmentation in segmentations:
            check_numbers(path, "gt_theta", subject, (*segmentation.shape, 2))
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
