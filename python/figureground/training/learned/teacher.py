"""Model-labelled ownership, for the photos that have an object mask and no such labels.

People have labelled ownership on few photos, and the cue network learns those by heart. A large
self-supervised backbone is far too slow to ship, but a small classifier on its features learns more
from the same few photos, and can then label the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from figureground import annotations
from figureground.annotations import OwnershipLabels
from figureground.models.base import Model
from figureground.segmentation import pipeline
from figureground.training.datasets import Example

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
_PATCH, _LAYERS = 14, [7, 9, 11]
_COMPONENTS, _HIDDEN = 96, 96
_REACHES = (7, 21)  # pixels from a boundary at which each side is sampled
_ENSEMBLE, _STEPS, _BATCH = 4, 400, 256  # more steps overfit
_LEAST_PHOTOS = 20  # from fewer it would know less than the masks do
_POINT_STEP = 12  # neighbours on a boundary teach the same
_STUDENT_SHARE = 0.75  # the network sees finer detail than the patches, and errs elsewhere
_BORDER_SHARE = 0.8  # of a point's answer, that is the mean along its whole border

#: From a photo to (rows, columns, channels), on a grid of any size.
Describer = Callable[[NDArray[np.uint8]], Tensor]


def pretrained_describer() -> Describer:
    backbone = timm.create_model(BACKBONE, pretrained=True, dynamic_img_size=True).eval()
    mean, deviation = (torch.tensor(backbone.pretrained_cfg[key]) for key in ("mean", "std"))

    @torch.no_grad()
    def describe(image: NDArray[np.uint8]) -> Tensor:
        pixels = ((torch.tensor(image) / 255 - mean) / deviation).permute(2, 0, 1)[None]
        size = [_PATCH * max(round(side / _PATCH), 1) for side in image.shape[:2]]
        layers = backbone.forward_intermediates(
            F.interpolate(pixels, size, mode="bilinear", antialias=True),
            indices=_LAYERS,
            norm=True,
            intermediates_only=True,
        )
        return torch.cat(layers, 1)[0].permute(1, 2, 0)

    return describe


@dataclass(frozen=True)
class _Points:
    """Points on boundaries, each with a unit normal that leads ahead."""

    at: NDArray[np.intp]  # (n, 2)
    normals: NDArray[np.float32]  # (n, 2)
    regions: NDArray[np.intp]  # (H, W), numbered from 0

    @classmethod
    def of(cls, labels: OwnershipLabels, step: int = 1) -> "_Points":
        at = np.argwhere(labels.marked)[::step]
        regions = np.unique(labels.segmentation, return_inverse=True)[1]
        return cls(at, labels.towards_figure[tuple(at.T)], regions.reshape(labels.marked.shape))

    def region(self, side: int) -> NDArray[np.intp]:
        """The region ahead of each point, or with −1 behind it."""
        beside = np.rint(self.at + 2.5 * side * self.normals).astype(np.intp)
        return self.regions[tuple(beside.clip(0, np.array(self.regions.shape) - 1).T)]

    def sides(self, grid: Tensor) -> Tensor:
        """(n, 2, 3, channels): ahead and behind, the features at each reach and of the region."""
        shape = np.array(self.regions.shape)
        rows, columns = (np.arange(n) * m // n for n, m in zip(shape, grid.shape, strict=False))
        overlap = np.zeros((self.regions.max() + 1, *grid.shape[:2]), np.float32)
        np.add.at(overlap, (self.regions, rows[:, None], columns), 1)
        weights = torch.tensor(overlap).flatten(1) ** 2  # patches on a border describe both sides
        means = F.normalize(weights, 1) @ grid.flatten(0, 1)

        def sample(distance: int) -> Tensor:
            xy = torch.tensor((self.at + distance * self.normals + 0.5) / shape * 2 - 1).flip(1)
            planes = grid.permute(2, 0, 1)[None]
            found = F.grid_sample(planes, xy[None, None].float(), "bilinear", "border", False)
            return found[0, :, 0].T

        def side(sign: int) -> Tensor:
            return torch.stack([*(sample(sign * d) for d in _REACHES), means[self.region(sign)]], 1)

        return torch.stack([side(1), side(-1)], 1)

    def along_borders(self, logits: NDArray[np.float32]) -> NDArray[np.float64]:
        """Each point's mean over the border between its two regions."""
        ahead, behind = self.region(1), self.region(-1)
        sign = np.where(ahead >= behind, 1, -1)
        pair = np.maximum(ahead, behind) * self.regions.size + np.minimum(ahead, behind)
        border = np.unique(pair, return_inverse=True)[1]
        return (np.bincount(border, logits * sign) / np.bincount(border))[border] * sign


class _OwnershipClassifier(nn.Module):
    """The log-odds that the side ahead is the figure. Swapping the sides negates it."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.own, self.other = (nn.Linear(features, _HIDDEN) for _ in range(2))
        self.slant, self.score = nn.Linear(2, _HIDDEN), nn.Linear(_HIDDEN, 1)

    def forward(self, sides: Tensor, normals: Tensor) -> Tensor:
        ones = torch.ones_like(sides[:, :1])  # both sides lose the same features
        kept = F.dropout(ones, 0.3, self.training) * F.dropout(ones[..., :1], 0.2, self.training)
        x = (sides * kept).flatten(2)
        down = normals[:, :1] * torch.tensor([1, -1])
        slant = 3 * torch.stack([down, normals[:, 1:].abs().expand(-1, 2)], 2)
        score = self.score(F.gelu(self.own(x) + self.other(x.flip(1)) + self.slant(slant)))
        return score[:, 0, 0] - score[:, 1, 0]

    @classmethod
    def fitted(cls, sides: Tensor, normals: Tensor) -> "_OwnershipClassifier":
        """From points whose normals lead to the figure."""
        classifier = cls(sides[0, 0].numel())
        optimiser = torch.optim.AdamW(classifier.parameters(), 2e-3, weight_decay=0.3)
        decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
        for batch in torch.randint(len(sides), (_STEPS, _BATCH)):
            optimiser.zero_grad()
            F.softplus(-classifier(sides[batch], normals[batch])).mean().backward()
            optimiser.step()
            decay.step()
        return classifier.eval().requires_grad_(False)


class Teacher:
    """Learns from the `ownership` of some examples, and then labels others."""

    def __init__(self, examples: Sequence[Example], describe: Describer, progress: bool) -> None:
        self._describe = describe
        grids = [describe(e.image) for e in tqdm(examples, "teacher", disable=not progress)]
        # Principal components, half-way to whitened, and of unit variance on the whole.
        patches = torch.cat([grid.flatten(0, 1)[::5] for grid in grids])
        variances, axes = torch.linalg.eigh(torch.cov(patches.T))
        spread = variances[-_COMPONENTS:].clamp(1e-6).sqrt()
        self._mean = patches.mean(0)
        self._axes = axes[:, -_COMPONENTS:] / (spread * spread.mean()).sqrt()

        labelled = [
            (_Points.of(labels, _POINT_STEP), self._reduced(grid))
            for example, grid in zip(examples, grids, strict=True)
            for labels in example.ownership
        ]
        sides = torch.cat([points.sides(grid) for points, grid in labelled])
        normals = torch.cat([torch.tensor(points.normals) for points, _ in labelled])
        self._ensemble = [_OwnershipClassifier.fitted(sides, normals) for _ in range(_ENSEMBLE)]

    def _reduced(self, grid: Tensor) -> Tensor:
        return (grid - self._mean) @ self._axes

    def labelled(self, example: Example, student: Model, threads: int) -> Example:
        """With ownership along people's boundaries, if they outline the mask's object; or else
        along the student's and the mask's. The vectors' length is the teacher's confidence.
        """
        scene = pipeline.segment(example.image, cues=student, keep_stages=True, threads=threads)
        assert scene.cues and scene.cues.ownership is not None and example.mask is not None
        grid = self._reduced(self._describe(example.image))
        outline = annotations.beside_boundary(example.mask)
        drawn = [
            regions
            for regions in example.segmentations[:3]
            if (annotations.beside_boundary(regions) & outline).sum() >= outline.sum() / 2
        ]
        labellings = []
        for regions in drawn or [2 * scene.regions().labels + example.mask]:
            points = _Points.of(annotations.ownership_of_layers(regions))
            where, sides = tuple(points.at.T), points.sides(grid)
            normals = torch.tensor(points.normals)
            votes = [classifier(sides, normals) for classifier in self._ensemble]
            lean = (scene.cues.ownership[where] * points.normals).sum(axis=1).clip(-0.99, 0.99)
            logits = np.mean(votes, axis=0) + _STUDENT_SHARE * 2 * np.arctanh(lean)
            logits += _BORDER_SHARE * (points.along_borders(logits) - logits)
            vectors = np.zeros((*regions.shape, 2), np.float32)
            vectors[where] = points.normals * np.tanh(logits / 2)[:, None]
            labellings.append(OwnershipLabels(vectors, regions))
        return replace(example, ownership=tuple(labellings))


def _known(examples: Sequence[Example]) -> list[Example]:
    return [e for e in examples if any(labels.marked.any() for labels in e.ownership)]


def _is_unlabelled(example: Example) -> bool:
    return example.mask is not None and not example.ownership


def is_of_use(examples: Sequence[Example]) -> bool:
    return len(_known(examples)) >= _LEAST_PHOTOS and any(map(_is_unlabelled, examples))


def with_ownership(
    examples: Sequence[Example], describe: Describer, student: Model, threads: int, progress: bool
) -> list[Example]:
    """The examples, of which those with a mask and no ownership have the teacher's."""
    teacher = Teacher(_known(examples), describe, progress)
    return [
        teacher.labelled(example, student, threads) if _is_unlabelled(example) else example
        for example in tqdm(examples, "labelling", disable=not progress)
    ]
