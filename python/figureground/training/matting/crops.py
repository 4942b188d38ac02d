"""Batches of crops along the scenes' outlines, and the loss on them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from figureground._base.types import Mask
from figureground.training.matting.network import alpha
from figureground.training.matting.scenes import Scene

_SIDES, _PIXELS = (96, 128, 192), 12 * 128**2  # of a crop, and of a batch
_MISLEADING = 0.3  # of the crops
_HARM = 1.5  # the added weight of a pixel that the mask has right
_MARGIN = 0.03  # beyond 0 and 1, so that what is clear or solid is exactly so


def _places(scene: Scene, random: Generator) -> Mask:
    """At a quarter of the size: the true outline, or colours of the ground within the mask."""
    if random.random() < _MISLEADING:
        ground, figure = np.moveaxis(scene.evidence[::2, ::2], 2, 0)
        mask = scene.mask[::4, ::4]
        return ndimage.minimum_filter(mask, 3) & (ground > figure)
    levels = scene.alpha[::4, ::4].astype(np.int16)
    return np.abs(np.diff(levels, axis=0)[:, 1:]) + np.abs(np.diff(levels, axis=1)[1:]) > 40


def _importance(truth: Tensor, mask: Tensor) -> Tensor:
    """To spoil what the mask had right is worse than to leave what it had wrong."""
    is_right = (truth - mask).abs() < 0.01
    return 1 + _HARM * (F.avg_pool2d(is_right.float(), 7, 1, 3, count_include_pad=False) == 1)


def _crop(scene: Scene, side: int, random: Generator) -> list[Tensor]:
    places = _places(scene, random)
    centre = 4 * random.choice(np.argwhere(places | ~places.any()))
    centre += random.integers(-side // 3, side // 3, 2)
    corner = (centre - side // 2).clip(0, len(scene.mask) - side) // 2 * 2
    turns = int(random.integers(4))
    order = random.permutation(3) if random.random() < 0.4 else [0, 1, 2]

    def cut(values: np.ndarray, step: int = 1) -> Tensor:
        top, left = corner // step
        piece = np.atleast_3d(values[top : top + side // step, left : left + side // step])
        return torch.tensor(np.rot90(piece, turns).copy()).float()

    image = cut(scene.pixels)[..., order] / 255
    image = image ** random.uniform(0.8, 1.3) * min(random.uniform(0.45, 1.4), 1)
    truth = torch.cat([cut(scene.alpha) / 255, cut(scene.known), image], 2)
    return [image, cut(scene.mask), cut(scene.evidence, 2), truth]


def batch(scenes: Sequence[Scene], step: int) -> list[Tensor]:
    """The network's inputs; then the true α, the weight of its error, and the picture again."""
    random, side = np.random.default_rng(step), _SIDES[step % len(_SIDES)]
    chosen = random.integers(len(scenes), size=_PIXELS // side**2)
    crops = [_crop(scenes[number], side, random) for number in chosen.tolist()]
    *inputs, wanted = (torch.stack(x).permute(0, 3, 1, 2) for x in zip(*crops, strict=True))
    wanted[:, 1:2] *= _importance(wanted[:, :1], inputs[1])
    return [*inputs, wanted]


def losses(cells: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """Absolute errors, of α and of its slopes at two scales."""
    truth, weight, image = wanted.split([1, 1, 3], 1)
    raw = alpha(cells, image)
    beyond = torch.where(truth < 0.5, raw + _MARGIN, 1 + _MARGIN - raw).relu()
    absolute = torch.where((truth == 0) | (truth == 1), beyond, (raw - truth).abs())
    error = (raw.clamp(0, 1) - truth) * (weight > 0)
    scales = error, F.avg_pool2d(error, 2)
    slopes = sum(scale.diff(dim=axis).abs().mean() for scale in scales for axis in (2, 3))
    return {"alpha": 10 * (absolute * weight).mean(), "slopes": 3 * slopes}
