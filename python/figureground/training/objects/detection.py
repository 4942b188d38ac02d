"""Each cell of a view learns the box of the named object that it lies on, whatever the hints.

As in FCOS (Tian et al. 2019), a box is the distances to its left, top, right and bottom. As in
Generalized Focal Loss (Li et al. 2020), the score is that box's IoU, and 0 on anything else.
"""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from figureground._base.types import Bytes, Floats
from figureground.models.objects import CELL

_TYPICAL_CELLS, _TYPICAL_REACH = 40, 32  # of an object: its cells, and the pixels to its sides
_SCORE_WEIGHT, _BOX_WEIGHT = 1.1, 0.7


def targets(instances: Bytes) -> Floats:
    """(5, H/8, W/8): each cell's weight, which is 0 off the objects; and its distances."""
    labels = instances[CELL // 2 :: CELL, CELL // 2 :: CELL]
    boxes = np.zeros((256, 4), np.float32)
    for number, found in enumerate(ndimage.find_objects(instances), 1):
        if found is not None:
            rows, columns = found
            boxes[number] = columns.start, rows.start, columns.stop, rows.stop
    y, x = np.indices(labels.shape) * CELL + CELL // 2 + 0.5
    reaches = (boxes[labels].transpose(2, 0, 1) - [x, y, x, y]) * np.c_[[-1, -1, 1, 1]][..., None]
    # A small object counts for less than a large one, but not in proportion.
    weights = (_TYPICAL_CELLS / np.bincount(labels.ravel()).clip(2)[labels]) ** 0.6 * (labels > 0)
    return np.concatenate([weights[None], reaches.clip(0.5)], dtype=np.float32)


def distances(predicted: Tensor) -> Tensor:
    return _TYPICAL_REACH * predicted[:, 1:].clamp(max=4).exp()


def loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    weights, reaches = wanted[:, 0], distances(predicted)

    def area(sides: Tensor) -> Tensor:
        return (sides[:, 0] + sides[:, 2]) * (sides[:, 1] + sides[:, 3])

    shared = area(torch.minimum(reaches, wanted[:, 1:]))
    iou = shared / (area(reaches) + area(wanted[:, 1:]) - shared)
    score, target = predicted[:, 0], iou.detach() * (weights > 0)
    entropy = F.binary_cross_entropy_with_logits(score, target, reduction="none")
    focal = entropy * (score.sigmoid() - target).abs() * torch.where(weights > 0, weights, 0.5)
    missed = weights * -(iou + 0.1).log()
    total = weights.sum() + _TYPICAL_CELLS * len(wanted)
    return (_SCORE_WEIGHT * focal.sum() + _BOX_WEIGHT * missed.sum()) / total
