"""Model-labelled contours and ownership, for the photos that nobody has segmented.

People have drawn on few photos, and the cue network learns those by heart. A large self-supervised
backbone is far too slow to ship, but a decoder on its features learns more from the same few
photos, and can then label any number of others.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from figureground._base.types import Bytes, Floats
from figureground.annotations import OwnershipLabels
from figureground.training.datasets import Example
from figureground.training.descent import Batches, fit_network
from figureground.training.layers import convolution, wide
from figureground.training.learned import augmentation, targets
from figureground.training.learned.loss import CONTOUR_EMPHASIS, losses
from figureground.training.learned.network import COARSE_WIDTH, CueNetwork, Outputs
from figureground.training.tuning import evenly

BACKBONE = "facebook/dinov2-small"
_PATCH, _LAYERS = 14, (6, 9, 12)
_CELL = 16  # a photo is shrunk so that a patch covers this many of its pixels
_FINE_STAGES, _WIDTH = 3, 128
_STEPS, _RATE = 700, 0.7  # more steps overfit
LEAST_PHOTOS = 20  # from fewer it would know less than the masks do
_MOST_MASKED = 1000  # photos with masks alone that it learns from; each holds 1.4 MB of features
_STUDENT_SHARE = 0.35  # the network errs elsewhere, so the two together beat either

#: From (1, 3, 16 H, 16 W) in 0..1 to (channels, H, W).
Describer = Callable[[Tensor], Tensor]


def pretrained_describer() -> Describer:
    from transformers import AutoModel

    backbone = AutoModel.from_pretrained(BACKBONE).eval()
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    @torch.no_grad()
    def describe(image: Tensor) -> Tensor:
        cells = [side // _CELL for side in image.shape[2:]]
        pixels = F.interpolate(image, [_PATCH * count for count in cells], mode="bicubic")
        states = backbone((pixels - mean) / deviation, output_hidden_states=True).hidden_states
        tokens = [F.layer_norm(states[n][0, 1:], states[n].shape[2:]) for n in _LAYERS]
        return torch.cat(tokens, 1).T.unflatten(1, cells)

    return describe


class TeacherNetwork(nn.Module):
    """The cue network with the backbone's features in place of its deep stages.

    Those are the stages that know the training photos by heart, and would leave nothing to learn.
    """

    def __init__(self, student: CueNetwork, channels: int) -> None:
        super().__init__()
        self.student = copy.deepcopy(student)
        self.student.backbone.requires_grad_(False)
        self.narrow = nn.Sequential(nn.Dropout2d(0.3), convolution(channels, _WIDTH, 1))
        self.context = nn.ModuleList([convolution(_WIDTH, _WIDTH, 3), wide(_WIDTH), wide(_WIDTH)])
        self.out = convolution(_WIDTH, COARSE_WIDTH, 1)

    def forward(self, image: Tensor, described: Tensor) -> Outputs:
        x = self.narrow(described.float())
        for layer in self.context:
            x = x + layer(x)
        return self.student.decode(image, self.student.encode(image, _FINE_STAGES), self.out(x))


def _padded(planes: Tensor, mode: str = "constant") -> Tensor:
    """To whole cells, and to no less than a crop. A last sliver of a cell is dropped."""
    sides = [max(round(side / _CELL) * _CELL, augmentation.CROP) for side in planes.shape[1:]]
    return F.pad(planes, (0, sides[1] - planes.shape[2], 0, sides[0] - planes.shape[1]), mode)


def _planes(pixels: Bytes) -> Tensor:
    return _padded(torch.tensor(pixels.copy()).permute(2, 0, 1) / 255, "replicate")


def _mirrored(example: Example) -> Example:
    ownership = (
        OwnershipLabels(
            o.towards_figure[:, ::-1] * np.array([1, -1], np.float32), o.segmentation[:, ::-1]
        )
        for o in example.ownership
    )
    drawn = tuple(labels[:, ::-1] for labels in example.segmentations)
    mask = None if example.mask is None else example.mask[:, ::-1]
    return Example(example.name, example.image[:, ::-1], drawn, tuple(ownership), mask)


def _crops(examples: Sequence[Example], described: Sequence[Tensor]) -> Batches:
    """Whole cells, neither scaled nor turned, since the features would not follow."""
    views, cells = augmentation.Views(examples), augmentation.CROP // _CELL

    def crop(index: int, random: np.random.Generator) -> list[Tensor]:
        top, left = (random.integers(n - cells + 1) for n in described[index].shape[1:])
        maps = _planes(examples[index].image), described[index], _padded(views.target(index))
        image, features, target = (
            planes[:, top * unit : (top + cells) * unit, left * unit : (left + cells) * unit]
            for planes, unit in zip(maps, (_CELL, 1, _CELL), strict=True)
        )
        return [augmentation.recolour(image, random), features, target]

    def batch(step: int) -> list[Tensor]:
        random = np.random.default_rng(step)
        crops = [crop(index, random) for index in views.choose(augmentation.BATCH, random)]
        return [torch.stack(field) for field in zip(*crops, strict=True)]

    return batch


def _maps(outputs: Outputs, shape: Sequence[int]) -> Tensor:
    """(3, H, W): the share of people who would draw a contour, and ownership's log-odds."""
    contour = (outputs.contour - np.log(CONTOUR_EMPHASIS)).sigmoid()
    return torch.cat([F.interpolate(m, shape, mode="bilinear") for m in (contour, outputs[2])], 1)[
        0
    ]


@torch.no_grad()
def label(
    pixels: Bytes, described: Tensor, teacher: TeacherNetwork, student: CueNetwork
) -> tuple[Floats, Floats]:
    """The contour and (2, H, W) ownership. The student sees the photo mirrored."""
    image = _planes(pixels)[None]
    shape = image.shape[2:]
    smaller = F.interpolate(image, [32 * (side // 32) for side in shape], mode="bicubic")
    second = (
        _maps(student(smaller.flip(3)), shape).flip(2) * torch.tensor([1, 1, -1])[:, None, None]
    )
    maps = _maps(teacher(image, described[None]), shape).lerp(second, _STUDENT_SHARE)
    margins = 0, pixels.shape[1] - shape[1], 0, pixels.shape[0] - shape[0]
    maps = F.pad(maps, margins, "replicate").numpy()
    length = np.hypot(maps[1], maps[2]) + 1e-6
    return maps[0], maps[1:] * np.tanh(length / 2) / length


def _is_wanting(example: Example) -> bool:
    """It has no contours of people's; or an object's mask, and no ownership."""
    return not example.segmentations or (example.mask is not None and not example.ownership)


def is_of_use(examples: Sequence[Example]) -> bool:
    return LEAST_PHOTOS <= sum(bool(e.segmentations) for e in examples) < len(examples)


def taught(
    examples: Sequence[Example],
    describe: Describer,
    student: CueNetwork,
    checkpoint: Path,
    progress: bool,
) -> list[Example]:
    """The examples, of which those that lack labels have the teacher's maps."""
    fitted = [e for e in examples if e.segmentations]
    fitted += [*map(_mirrored, fitted)]
    fitted += evenly([e for e in examples if not e.segmentations], _MOST_MASKED)
    described = [
        describe(_planes(e.image)[None]).half()
        for e in tqdm(fitted, "describing", unit="photo", disable=not progress)
    ]
    teacher = TeacherNetwork(student, len(described[0]))
    fit_network(teacher, _crops(fitted, described), losses, _STEPS, _RATE, checkpoint, progress)

    known = {id(example): features for example, features in zip(fitted, described, strict=True)}

    def with_maps(example: Example) -> Example:
        if (features := known.get(id(example))) is None:
            features = describe(_planes(example.image)[None])
        maps = label(example.image, features, teacher, student.eval())
        return replace(example, taught=targets.packed(targets.of_maps(*maps)))

    bar = tqdm(examples, "labelling", unit="photo", disable=not progress)
    return [with_maps(example) if _is_wanting(example) else example for example in bar]
