"""Model-labelled contours and ownership, for the photos that nobody has segmented.

People have drawn on few photos, and the cue network learns those by heart. A large self-supervised
backbone is far too slow to ship, but a decoder on its features learns more from the same few
photos, and can then label any number of others.
"""

import copy
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from figureground.models.cue_network import STRIDE
from figureground.training import devices
from figureground.training.datasets import Example
from figureground.training.descent import fit_network
from figureground.training.layers import BACKBONE_WIDTHS, convolution, wide
from figureground.training.learned import augmentation, targets
from figureground.training.learned.loss import CONTOUR_EMPHASIS, losses
from figureground.training.learned.network import COARSE_WIDTH, CueNetwork, Outputs
from figureground.training.tuning import evenly


class Recipe(NamedTuple):
    backbone: str
    patches: int  # along 32 pixels of a view
    tuned_blocks: int  # the backbone's last
    batch: int
    steps: int
    views: tuple[tuple[float, bool], ...]  # of a photo that it labels: the scale, and if mirrored


_ON_CPU = Recipe("facebook/dinov2-small", 2, 0, 8, 700, ((1, False),))
_ON_GPU = Recipe("facebook/dinov2-base", 3, 6, 32, 800, ((1.15, False), (0.9, True), (0.65, False)))
_PATCH, _LAYERS = 14, (6, 9, 12)
_FINE_STAGES, _WIDTH = 3, 128
_RATES = 2e-5, 2e-3
LEAST_PHOTOS = 20  # from fewer it would know less than the masks do
_MOST_MASKED = 3000  # photos with masks alone that it learns from
_STUDENT_SHARE = 0.25  # the network errs elsewhere, so the two together beat either


def recipe() -> Recipe:
    return _ON_GPU if devices.is_gpu() else _ON_CPU


class Describer(nn.Module):
    """DINOv2's features of (N, 3, H, W) in 0..1, as planes. It is downloaded on first use."""

    def __init__(self) -> None:
        from transformers import AutoModel

        super().__init__()
        self.model = AutoModel.from_pretrained(recipe().backbone).requires_grad_(False)
        blocks = self.model.encoder.layer
        blocks[len(blocks) - recipe().tuned_blocks :].requires_grad_(True)
        self.channels = len(_LAYERS) * self.model.config.hidden_size
        self.mean = nn.Buffer(torch.tensor([0.485, 0.456, 0.406])[:, None, None])
        self.deviation = nn.Buffer(torch.tensor([0.229, 0.224, 0.225])[:, None, None])

    def forward(self, image: Tensor) -> Tensor:
        cells = [recipe().patches * side // STRIDE for side in image.shape[2:]]
        pixels = F.interpolate(image, [_PATCH * count for count in cells], mode="bicubic")
        found = self.model((pixels - self.mean) / self.deviation, output_hidden_states=True)
        states = [found.hidden_states[layer][:, 1:] for layer in _LAYERS]
        tokens = torch.cat([F.layer_norm(state, state.shape[2:]) for state in states], 2)
        return tokens.mT.unflatten(2, cells)


class TeacherNetwork(nn.Module):
    """The cue network with the describer's features in place of its deep stages.

    Those are the stages that know the training photos by heart, and would leave nothing to learn.
    """

    def __init__(self, student: CueNetwork, describer: Describer) -> None:
        super().__init__()
        self.backbone, self.student = describer, copy.deepcopy(student)
        self.student.backbone.requires_grad_(False)
        self.narrow = nn.Sequential(nn.Dropout2d(0.3), convolution(describer.channels, _WIDTH, 1))
        self.context = nn.ModuleList([convolution(_WIDTH, _WIDTH, 3), wide(_WIDTH), wide(_WIDTH)])
        self.coarse = convolution(_WIDTH, COARSE_WIDTH, 1)
        self.fine = nn.Conv2d(_WIDTH, BACKBONE_WIDTHS[_FINE_STAGES - 1], 1)

    def forward(self, image: Tensor) -> Outputs:
        with devices.mixed_precision():
            x = self.narrow(self.backbone(image))
            for layer in self.context:
                x = x + layer(x)
            *features, last = self.student.encode(image, _FINE_STAGES)
            x = F.interpolate(x, last.shape[2:], mode="bilinear")
            coarse = self.coarse(F.avg_pool2d(x, 2))
            return self.student.decode(image, [*features, last + self.fine(x)], coarse)


def fitted(
    examples: Sequence[Example],
    describer: Describer,
    student: CueNetwork,
    checkpoint: Path,
    progress: bool,
) -> TeacherNetwork:
    known = [e for e in examples if e.segmentations]
    masked = [e for e in examples if e.mask is not None or e.instances is not None]
    known += evenly([e for e in masked if not e.segmentations], _MOST_MASKED)
    teacher = TeacherNetwork(student, describer)
    batches = partial(augmentation.Views(known).batch, recipe().batch)
    fit_network(teacher, batches, losses, recipe().steps, _RATES, checkpoint, progress)
    return teacher


def _maps(network: nn.Module, images: Tensor, scale: float, is_mirrored: bool) -> Tensor:
    """(N, 3, H, W): the share of people who would draw a contour, and ownership's log-odds."""
    shape = images.shape[2:]
    grid = [STRIDE * max(round(scale * side / STRIDE), 1) for side in shape]
    view = F.interpolate(images, grid, mode="bicubic", antialias=True)
    outputs = network(view.flip(3) if is_mirrored else view)
    contour = (outputs.contour - np.log(CONTOUR_EMPHASIS)).sigmoid()
    maps = torch.cat([F.interpolate(m, shape, mode="bilinear") for m in (contour, outputs[2])], 1)
    if is_mirrored:
        maps = maps.flip(3)
        maps[:, 2] *= -1
    return maps


@torch.no_grad()
def label(pixels: np.ndarray, teacher: TeacherNetwork, student: CueNetwork) -> np.ndarray:
    """From (N, H, W, 3) bytes to (N, 3, H, W), packed: contours, and ownership's certainty."""
    images = devices.tensor(pixels).permute(0, 3, 1, 2) / 255
    maps = torch.stack([_maps(teacher, images, *view) for view in recipe().views]).mean(0)
    maps = maps.lerp(_maps(student, images, 1, True), _STUDENT_SHARE)
    length = torch.hypot(maps[:, 1], maps[:, 2])[:, None] + 1e-6
    maps[:, 1:] *= (length / 2).tanh() / length
    return targets.packed(maps).cpu().numpy()


def _is_wanting(example: Example) -> bool:
    """It has no contours of people's; or an object's mask, and no ownership."""
    return not example.segmentations or (example.mask is not None and not example.ownership)


def is_of_use(examples: Sequence[Example]) -> bool:
    return LEAST_PHOTOS <= sum(bool(e.segmentations) for e in examples) < len(examples)


def taught(
    examples: Sequence[Example], teacher: TeacherNetwork, student: CueNetwork, progress: bool
) -> list[Example]:
    """The examples, of which those that lack labels have the teacher's maps."""
    for network in (teacher, student):
        network.to(devices.device(), memory_format=torch.channels_last).eval()
    by_shape, result = defaultdict(list), list(examples)
    for number, example in enumerate(examples):
        if _is_wanting(example):
            by_shape[example.image.shape].append(number)
    groups = [
        group
        for numbers in by_shape.values()
        for group in itertools.batched(numbers, recipe().batch, strict=False)
    ]
    for group in tqdm(groups, "labelling", unit="batch", disable=not progress):
        maps = label(np.array([examples[number].image for number in group]), teacher, student)
        for number, own in zip(group, maps, strict=True):
            result[number] = replace(examples[number], taught=own)
    return result
