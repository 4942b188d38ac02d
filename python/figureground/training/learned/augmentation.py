"""Random views of the training photos: other framings, and the damage that real files carry."""

import io
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.v2 import functional as photo

from figureground.training.datasets import Example
from figureground.training.learned import drawings, targets

CROP, BATCH = 256, 8
# Of the views, for photos that nobody has segmented: with masks alone, and with the teacher's maps.
_MASK_ONLY_SHARE, _TAUGHT_SHARE = 0.3, 0.65
_PAGE_SHARE, _REDRAWN_SHARE = 0.05, 0.03  # of the other views


class Views:
    """Draws batches of (image, target) crops; a batch depends on its seed alone."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._targets = [targets.packed(targets.dense_target(e)) for e in examples]
        segmented = np.array([bool(e.segmentations) for e in examples])
        odds = np.array([1.4 if e.ownership else 1.0 for e in examples])
        rest = _TAUGHT_SHARE if any(e.taught is not None for e in examples) else _MASK_ONLY_SHARE
        for group, share in ((segmented, 1 - rest), (~segmented, rest)):
            odds[group] *= share / max(odds[group].sum(), 1)
        self._odds = odds / odds.sum()

    def choose(self, size: int, random: np.random.Generator) -> list[int]:
        """Evenly spaced draws give every batch the same mix of the two kinds."""
        places = (np.arange(size) + random.random(size)) / size
        return np.searchsorted(self._odds.cumsum()[:-1], places).tolist()

    def target(self, index: int) -> Tensor:
        return torch.from_numpy(self._targets[index]) / targets.UNIT

    def batch(self, size: int, seed: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng(seed)
        views = [self._view(index, random) for index in self.choose(size, random)]
        images, wanted = zip(*views, strict=True)
        return torch.stack(images), torch.stack(wanted)

    def _view(self, index: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        example, target = self._examples[index], self.target(index)
        pixels = example.image
        if example.segmentations and (draw := random.random()) < _PAGE_SHARE + _REDRAWN_SHARE:
            if draw < _PAGE_SHARE:
                example = drawings.printed_page(CROP + 32, random)
                pixels, target = example.image, torch.from_numpy(targets.dense_target(example))
            else:
                labels = example.segmentations[random.integers(len(example.segmentations))]
                pixels = drawings.redrawn(labels, random)
                target[targets.FIGURE_WEIGHT] = 0
        image = torch.tensor(pixels).permute(2, 0, 1) / 255

        upright = not example.segmentations or random.random() < 0.85
        angle = random.normal(0, 0.12) if upright else random.uniform(-np.pi, np.pi)
        if not upright:  # which side is figure depends on which way is up
            target[targets.OWNERSHIP] = target[targets.FIGURE_WEIGHT] = 0
        centre, extent = _framing(example, random)
        if example.segmentations:  # a close crop hides what the main object is
            target[targets.FIGURE_WEIGHT] *= 0.3
        image, target = _warp(image, target, centre, extent, angle, flip=random.random() < 0.5)
        return _damage(recolour(image, random), random), target


def _framing(example: Example, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the size of a crop, as (row, column) in the photo's pixels."""
    size = np.array(example.image.shape[:2], float)
    stretch = np.exp(random.uniform(-0.12, 0.12, 2))
    is_dense = example.segmentations or (example.taught is not None and random.random() < 0.7)
    if is_dense or example.mask is None or not example.mask.any():
        extent = CROP * np.exp(random.uniform(-0.3, 0.4)) * stretch
    elif random.random() < 0.5:  # the object's box, as `extract` shows it to the network
        inside = np.argwhere(example.mask)
        low, high = inside.min(axis=0), inside.max(axis=0) + 1
        span = high - low
        low = np.maximum(low - span * random.uniform(0.02, 0.2, 2), 0)
        high = np.minimum(high + span * random.uniform(0.02, 0.2, 2), size)
        return (low + high) / 2, high - low
    else:
        extent = np.minimum(size, np.sqrt(size.prod()) * random.uniform(0.75, 1.25) * stretch)
    slack = np.maximum(size - extent, 0) / 2 + 8
    return size / 2 + np.clip(random.uniform(-1.2, 1.2, 2), -1, 1) * slack, extent


def _warp(
    image: Tensor, target: Tensor, centre: np.ndarray, extent: np.ndarray, angle: float, flip: bool
) -> tuple[Tensor, Tensor]:
    size = np.array(image.shape[1:], float)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    to_photo = rotation @ np.diag(extent * (1, -1 if flip else 1))
    # grid_sample speaks (x, y), each from -1 to 1.
    affine = np.c_[(to_photo / size[:, None])[::-1, ::-1], (2 * centre / size - 1)[::-1]]
    grid = F.affine_grid(torch.tensor(affine[None]).float(), [1, 1, CROP, CROP], False)
    image = F.grid_sample(image[None], grid, padding_mode="border", align_corners=False)[0]
    target = F.grid_sample(target[None], grid, align_corners=False)[0]

    # Normals turn with the picture; the slight stretch is left out.
    turn = torch.tensor(rotation.T).float()
    target[targets.OWNERSHIP] = torch.tensordot(turn, target[targets.OWNERSHIP], 1)
    target[targets.ORIENTATION] = torch.tensordot(turn.T @ turn.T, target[targets.ORIENTATION], 1)
    if flip:
        target[targets.OWNERSHIP][1] *= -1
        target[targets.ORIENTATION][1] *= -1
    return image, target


def recolour(image: Tensor, random: np.random.Generator) -> Tensor:
    grey = photo.rgb_to_grayscale(image)
    saturation = 0.0 if random.random() < 0.1 else random.uniform(0.6, 1.4)
    cast = torch.tensor(np.exp(random.normal(0, 0.06 * saturation, (3, 1, 1)))).float()
    image = (grey + saturation * (image - grey)) * cast
    image = (image - grey.mean()) * random.uniform(0.7, 1.25) + grey.mean()
    return (image * random.uniform(0.75, 1.25)).clamp(0, 1)


def _damage(image: Tensor, random: np.random.Generator) -> Tensor:
    if random.random() < 0.07:
        image = photo.gaussian_blur(image, [11, 11], [random.uniform(0.6, 2.2)] * 2)
    if random.random() < 0.1:
        noise = random.standard_normal((random.choice([1, 3]), CROP, CROP), np.float32)
        image = (image + torch.from_numpy(noise) * random.uniform(0.01, 0.1)).clamp(0, 1)
    if random.random() < 0.08:
        file = io.BytesIO()
        photo.to_pil_image(image).save(file, "JPEG", quality=int(random.integers(8, 50)))
        image = photo.pil_to_tensor(Image.open(file)) / 255
    return image
