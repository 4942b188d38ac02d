"""Random views of the training photos. The photos and their targets stay on the device."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from figureground.training import devices, photometry
from figureground.training.datasets import Example
from figureground.training.learned import drawings, targets

CROP = 256
# Of the views, for photos that nobody has segmented: with masks alone, and with the teacher's maps.
_MASK_ONLY_SHARE, _TAUGHT_SHARES = 0.35, (0.65, 0.88)
_SEGMENTED_WORTH = 6  # in photos with the teacher's maps
_PAGE_SHARE, _REDRAWN_SHARE = 0.02, 0.01  # of the views
_DRAWINGS = 1000  # of each kind


class _Source(NamedTuple):
    example: Example
    pixels: Tensor  # (3, H, W) bytes
    target: Tensor  # packed

    @classmethod
    def of(cls, example: Example) -> _Source:
        pixels = devices.tensor(np.ascontiguousarray(example.image)).permute(2, 0, 1)
        return cls(example, pixels, targets.packed(targets.dense_target(example)))


class Views:
    """Draws batches of (image, target) crops; a batch depends on its seed alone."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._sources = [_Source.of(example) for example in examples]
        self._segmented = [example for example in examples if example.segmentations]
        self._drawing = functools.cache(self._draw)
        segmented = np.array([bool(e.segmentations) for e in examples])
        odds = np.array([1.4 if e.ownership else 1.0 for e in examples])
        rest = _MASK_ONLY_SHARE
        if taught := sum(e.taught is not None for e in examples):
            rest = np.clip(taught / (taught + _SEGMENTED_WORTH * segmented.sum()), *_TAUGHT_SHARES)
        for group, share in ((segmented, 1 - rest), (~segmented, rest)):
            odds[group] *= share / max(odds[group].sum(), 1)
        self._ends = (odds / odds.sum()).cumsum()[:-1]

    def batch(self, size: int, seed: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng(seed)
        # Evenly spaced draws give every batch the same mix of the two kinds.
        chosen = np.searchsorted(self._ends, (np.arange(size) + random.random(size)) / size)
        sources = [self._source(index, random) for index in chosen.tolist()]
        placed = zip(*(_placed(source.example, random) for source in sources), strict=True)
        affines, mixings = (devices.tensor(np.array(x, np.float32)) for x in placed)
        grids = F.affine_grid(affines, [size, 1, CROP, CROP], False)
        warped = [
            F.grid_sample(planes.float()[None], grid[None], "bilinear", padding, False)
            for source, grid in zip(sources, grids, strict=True)
            for planes, padding in ((source.pixels, "border"), (source.target, "zeros"))
        ]
        images = photometry.recoloured(torch.cat(warped[::2]) / 255, random)
        images = photometry.compressed(photometry.damaged(images, random), random)
        wanted = mixings / targets.UNIT @ torch.cat(warped[1::2]).flatten(2)
        return images, wanted.unflatten(2, (CROP, CROP))

    def _source(self, index: int, random: Generator) -> _Source:
        if self._segmented and (draw := random.random()) < _PAGE_SHARE + _REDRAWN_SHARE:
            return self._drawing(draw < _PAGE_SHARE, int(random.integers(_DRAWINGS)))
        return self._sources[index]

    def _draw(self, is_page: bool, number: int) -> _Source:
        random = np.random.default_rng(number)
        if is_page:
            return _Source.of(drawings.printed_page(CROP + 32, random))
        example = self._segmented[random.integers(len(self._segmented))]
        labels = example.segmentations[random.integers(len(example.segmentations))]
        return _Source.of(replace(example, image=drawings.redrawn(labels, random), mask=None))


def _placed(example: Example, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A view's affine map into the photo, and the matrix that takes the target's channels along."""
    upright = not example.segmentations or random.random() < 0.85
    angle = random.normal(0, 0.12) if upright else random.uniform(-np.pi, np.pi)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    mirror = np.diag([1, -1 if random.random() < 0.5 else 1])
    size, (centre, extent) = np.array(example.image.shape[:2]), _framing(example, random)
    to_photo = rotation @ mirror * extent
    # grid_sample speaks (x, y), each from -1 to 1.
    affine = np.c_[(to_photo / size[:, None])[::-1, ::-1], (2 * centre / size - 1)[::-1]]

    # Normals turn with the picture; the slight stretch is left out.
    mixing = np.eye(targets.CHANNELS)
    mixing[targets.ORIENTATION, targets.ORIENTATION] = mirror @ rotation @ rotation
    # Which side is figure depends on which way is up, and a close crop hides the main object.
    mixing[targets.OWNERSHIP, targets.OWNERSHIP] = mirror @ rotation.T * upright
    mixing[targets.FIGURE_WEIGHT] *= upright * (0.3 if example.segmentations else 1)
    return affine, mixing


def _framing(example: Example, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the size of a crop, as (row, column) in the photo's pixels."""
    size = np.array(example.image.shape[:2], float)
    stretch = np.exp(random.uniform(-0.12, 0.12, 2))
    is_dense = example.segmentations or (example.taught is not None and random.random() < 0.8)
    if is_dense or example.mask is None or not example.mask.any():
        extent = CROP * np.exp(random.uniform(-0.3, 0.4)) * stretch
    elif random.random() < 0.5:  # the object's box, as `extract` shows it to the network
        low, high = np.transpose([np.flatnonzero(example.mask.any(a))[[0, -1]] for a in (1, 0)])
        span = high + 1 - low
        low = np.maximum(low - span * random.uniform(0.02, 0.2, 2), 0)
        high = np.minimum(high + 1 + span * random.uniform(0.02, 0.2, 2), size)
        return (low + high) / 2, high - low
    else:
        extent = np.minimum(size, np.sqrt(size.prod()) * random.uniform(0.75, 1.25) * stretch)
    slack = np.maximum(size - extent, 0) / 2 + 8
    return size / 2 + np.clip(random.uniform(-1.2, 1.2, 2), -1, 1) * slack, extent
