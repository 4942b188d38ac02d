"""Turns people's labels into the dense maps that the network is fitted to."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from figureground.training.datasets import Example

# Channels of a target. The length of a vector is also its weight in the loss.
CONTOUR, CONTOUR_WEIGHT, FIGURE, FIGURE_WEIGHT = 0, 1, 2, 3
ORIENTATION, OWNERSHIP = slice(4, 6), slice(6, 8)
_CHANNELS = 8
UNIT = 127  # of a target that is stored in bytes

_RIDGE_SIGMA = 1.0  # pixels: about how far careful labellers stray from each other
_OWNERSHIP_SIGMA = 1.5
_MASK_OWNERSHIP = 0.5  # an object owns most of its outline, not all of it
_OWNED_CONTOUR = 2  # ownership has its full weight on a contour that one in this many people draw
_OUTLINE_SHARE = 0.3  # of a mask's say beside the teacher's, whose contours are better placed


def _ridge(labels: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.float32]:
    """1 at both pixels beside a boundary, falling off as a Gaussian of the distance."""
    labels = labels.astype(np.int32)
    cross = ndimage.generate_binary_structure(2, 1)
    beside = ndimage.morphological_gradient(labels, footprint=cross) > 0
    if not beside.any():
        return np.zeros(labels.shape, np.float32)
    distance = ndimage.distance_transform_edt(~beside) + 0.5
    return np.asarray(np.exp((0.25 - distance**2) / (2 * _RIDGE_SIGMA**2)), np.float32)


def _gradient(values: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
    return np.stack([ndimage.gaussian_filter(values, sigma, order) for order in ((1, 0), (0, 1))])


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / (np.hypot(vectors[0], vectors[1]) + 1e-6), np.float32)


def _doubled_normal(contour: NDArray[np.float32]) -> NDArray[np.float32]:
    down, right = _gradient(contour, 0.8)
    tensor = np.stack([right * right - down * down, 2 * right * down])
    return _unit(ndimage.gaussian_filter(tensor, (0, 1.5, 1.5)))


def packed(target: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.rint(UNIT * target.clip(-1, 1)).astype(np.int8)


def of_maps(contour: NDArray[np.float32], ownership: NDArray[np.float32]) -> NDArray[np.float32]:
    """From the share of people expected to draw a contour, and (2, H, W) signed certainty."""
    target = np.zeros((_CHANNELS, *contour.shape), np.float32)
    target[CONTOUR], target[CONTOUR_WEIGHT] = contour, 1
    target[OWNERSHIP] = ownership * np.minimum(_OWNED_CONTOUR * contour, 1)
    return target


def dense_target(example: Example) -> NDArray[np.float32]:
    """(8, H, W). The contour is the share of labellers who drew it, so doubt stays doubt."""
    target = np.zeros((_CHANNELS, *example.image.shape[:2]), np.float32)
    if example.mask is not None:
        target[FIGURE], target[FIGURE_WEIGHT] = example.mask, 1
    if (objects := example.mask if example.instances is None else example.instances) is not None:
        # Masks say nothing about the contours away from their own outlines.
        outline, inside = _ridge(objects), (objects > 0).astype(np.float32)
        target[CONTOUR], target[CONTOUR_WEIGHT] = outline, 0.5 * (outline > 1e-3)
        towards = _gradient(inside, _OWNERSHIP_SIGMA)
        target[OWNERSHIP] = _unit(towards) * _ridge(objects > 0) * _MASK_OWNERSHIP
    if example.taught is not None:
        taught = example.taught / np.float32(UNIT)
        drawn = taught[CONTOUR] + _OUTLINE_SHARE * (target[CONTOUR] - taught[CONTOUR]).clip(0)
        target[CONTOUR], target[CONTOUR_WEIGHT] = drawn, 1
        target[OWNERSHIP] = taught[OWNERSHIP] + _OUTLINE_SHARE * target[OWNERSHIP]
    if example.segmentations:
        target[CONTOUR] = np.mean([_ridge(labels) for labels in example.segmentations], axis=0)
        target[CONTOUR_WEIGHT] = 1
    if example.ownership:
        votes = np.mean([labelling.towards_figure for labelling in example.ownership], axis=0)
        sigma = (0, _OWNERSHIP_SIGMA, _OWNERSHIP_SIGMA)
        peak_gain = np.sqrt(2 * np.pi) * _OWNERSHIP_SIGMA  # keeps a blurred line's height at 1
        target[OWNERSHIP] = ndimage.gaussian_filter(votes.transpose(2, 0, 1), sigma) * peak_gain
    target[ORIENTATION] = _doubled_normal(target[CONTOUR]) * target[CONTOUR]
    return target
