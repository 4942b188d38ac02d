"""Readers for the files in which people's labels come."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import io, ndimage


@dataclass(frozen=True)
class OwnershipLabels:
    """One person's figure/ground labels, on the boundaries of one segmentation."""

    towards_figure: NDArray[np.float32]  # (H, W, 2): a unit vector at marked pixels, else zero
    segmentation: NDArray[np.integer]

    @property
    def marked(self) -> NDArray[np.bool_]:
        """The pixels on the figure's side of each labelled boundary."""
        return (self.towards_figure[..., 0] != 0) | (self.towards_figure[..., 1] != 0)


def read_segmentations(path: Path) -> tuple[NDArray[np.integer], ...]:
    people = io.loadmat(path)["groundTruth"].ravel()
    return tuple(person["Segmentation"][0, 0] for person in people)


def read_mask(path: Path) -> NDArray[np.bool_]:
    return np.asarray(Image.open(path).convert("L")) > 127


def read_ownership(
    path: Path, segmentations: Sequence[NDArray[np.integer]]
) -> tuple[OwnershipLabels, ...]:
    subjects = io.loadmat(path, squeeze_me=True, struct_as_record=False)["gtStruct"].gt_theta
    cross = ndimage.generate_binary_structure(2, 1)
    beside = [ndimage.morphological_gradient(s, footprint=cross) > 0 for s in segmentations]
    labels = []
    for subject in subjects:
        marked, tangent = subject[..., 0] > 0, subject[..., 1]
        vectors = np.stack([-np.cos(tangent), np.sin(tangent)], axis=2) * marked[..., None]
        source = np.argmax([near[marked].sum() for near in beside])
        labels.append(OwnershipLabels(vectors.astype(np.float32), segmentations[source]))
    return tuple(labels)
