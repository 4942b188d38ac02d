"""Turns people's labels into the dense maps that the network is fitted to, on its device."""

import functools

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from figureground.training import devices
from figureground.training.datasets import Example

# Channels of a target. The length of a vector is also its weight in the loss.
CONTOUR, CONTOUR_WEIGHT, FIGURE, FIGURE_WEIGHT = 0, 1, 2, 3
ORIENTATION, OWNERSHIP = slice(4, 6), slice(6, 8)
CHANNELS = 8
UNIT = 127  # of maps that are stored in bytes

_RIDGE_SIGMA, _RIDGE_REACH = 1.0, 4  # pixels: about how far careful labellers stray from each other
_OWNERSHIP_SIGMA = 1.5
_MASK_OWNERSHIP = 0.5  # an object owns most of its outline, not all of it
_OWNED_CONTOUR = 2  # ownership has its full weight on a contour that one in this many people draw
_OUTLINE_SHARE = 0.3  # of a mask's say beside the teacher's, whose contours are better placed


def _windows(planes: Tensor, reach: int) -> Tensor:
    """Of (C, H, W), turned: (C, W, H, 2 reach + 1), the column around each pixel."""
    return F.pad(planes.mT, (reach, reach), "replicate").unfold(2, 2 * reach + 1, 1)


def _ridge(labels: Tensor) -> Tensor:
    """1 at both pixels beside a boundary, falling off as a Gaussian of the distance."""
    around = F.pad(labels[None], (1, 1, 1, 1), "replicate")
    neighbours = (
        around[:, :-2, 1:-1],
        around[:, 2:, 1:-1],
        around[:, 1:-1, :-2],
        around[:, 1:-1, 2:],
    )
    beside = (torch.stack(neighbours) != labels).any(0)
    squared = torch.where(beside, 0, torch.inf)
    steps = torch.arange(-_RIDGE_REACH, _RIDGE_REACH + 1, device=labels.device).square()
    for _axis in range(2):
        squared = (_windows(squared, _RIDGE_REACH) + steps).amin(3)
    return ((0.25 - (squared[0].sqrt() + 0.5).square()) / (2 * _RIDGE_SIGMA**2)).exp()


@functools.cache
def _kernel(sigma: float, order: int) -> Tensor:
    impulse = np.pad(np.ones(1, np.float32), round(4 * sigma))
    response = ndimage.gaussian_filter1d(impulse, sigma, order=order, mode="constant")
    return devices.tensor(response[::-1].copy())


def _gaussian(planes: Tensor, sigma: float, orders: tuple[int, int] = (0, 0)) -> Tensor:
    """Or its derivatives, down and across."""
    for kernel in (_kernel(sigma, order) for order in orders):
        planes = (_windows(planes, len(kernel) // 2) * kernel).sum(3)
    return planes


def _gradient(values: Tensor, sigma: float) -> Tensor:
    return torch.cat([_gaussian(values[None], sigma, orders) for orders in ((1, 0), (0, 1))])


def _unit(vectors: Tensor) -> Tensor:
    return vectors / (torch.hypot(vectors[0], vectors[1]) + 1e-6)


def _doubled_normal(contour: Tensor) -> Tensor:
    down, right = _gradient(contour, 0.8)
    return _unit(_gaussian(torch.stack([right * right - down * down, 2 * right * down]), 1.5))


def packed(maps: Tensor) -> Tensor:
    return (UNIT * maps.clamp(-1, 1)).round().to(torch.int8)


def _tensor(values: NDArray[np.generic]) -> Tensor:
    return devices.tensor(np.ascontiguousarray(values)).float()


def dense_target(example: Example) -> Tensor:
    """(8, H, W). The contour is the share of labellers who drew it, so doubt stays doubt."""
    target = torch.zeros(CHANNELS, *example.image.shape[:2], device=devices.device())
    if example.mask is not None:
        target[FIGURE], target[FIGURE_WEIGHT] = _tensor(example.mask), 1
    if (labels := example.mask if example.instances is None else example.instances) is not None:
        # Masks say nothing about the contours away from their own outlines.
        objects = _tensor(labels)
        outline, inside = _ridge(objects), objects.clamp(max=1)
        target[CONTOUR], target[CONTOUR_WEIGHT] = outline, 0.5 * (outline > 1e-3)
        target[OWNERSHIP] = _unit(_gradient(inside, _OWNERSHIP_SIGMA)) * _ridge(inside)
        target[OWNERSHIP] *= _MASK_OWNERSHIP
    if example.taught is not None:
        contour, ownership = (_tensor(example.taught) / UNIT).split([1, 2])
        target[CONTOUR] = contour[0] + _OUTLINE_SHARE * (target[CONTOUR] - contour[0]).relu()
        target[CONTOUR_WEIGHT] = 1
        target[OWNERSHIP] *= _OUTLINE_SHARE
        target[OWNERSHIP] += ownership * (_OWNED_CONTOUR * contour).clamp(max=1)
    if example.segmentations:
        ridges = [_ridge(_tensor(labels.astype(np.int32))) for labels in example.segmentations]
        target[CONTOUR], target[CONTOUR_WEIGHT] = torch.stack(ridges).mean(0), 1
    if example.ownership:
        votes = np.mean([labelling.towards_figure for labelling in example.ownership], axis=0)
        peak_gain = (2 * np.pi) ** 0.5 * _OWNERSHIP_SIGMA  # keeps a blurred line's height at 1
        target[OWNERSHIP] = _gaussian(_tensor(votes).permute(2, 0, 1), _OWNERSHIP_SIGMA) * peak_gain
    target[ORIENTATION] = _doubled_normal(target[CONTOUR]) * target[CONTOUR]
    return target
