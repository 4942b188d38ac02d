"""The object network: a backbone that also sees the hints, attention, and a top-down decoder."""

import itertools
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.training import layers
from figureground.training.layers import BACKBONE_WIDTHS, convolution, double

_WIDTHS = (16, 32, 64, 128, 192)  # decoder channels at strides 2, 4, 8, 16 and 32
_HEAD_WIDTH, _DETECTION_WIDTH = 32, 96
_UNHINTED_STAGES = 2  # they keep their weights: their gradients are a third of the cost of a step
_HINT_CHANNELS = 8  # the mean and the maximum of each plane, so that a click survives pooling
_HINT_GAIN = 4  # lets weights that start at zero catch up with pretrained features


class Outputs(NamedTuple):
    """Log-odds."""

    mask: Tensor  # (N, 1, H, W)
    coarse_mask: Tensor  # at stride 8
    expected_iou: Tensor  # (N,)
    kinds: Tensor  # (N, 3)
    detections: Tensor  # (N, 5, H/8, W/8); see `detection`


class _TransformerBlock(nn.Module):
    """Carries a hint across the whole view. A convolution encodes position, at any size."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.position = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.norm = nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, planes: Tensor) -> Tensor:
        tokens = (planes + self.position(planes)).flatten(2).mT
        heads = self.qkv(self.norm(tokens)).unflatten(2, (-1, _HEAD_WIDTH)).transpose(1, 2)
        attended = F.scaled_dot_product_attention(*heads.unflatten(1, (3, -1)).unbind(1))
        tokens = tokens + self.out(attended.transpose(1, 2).flatten(2))
        return (tokens + self.mlp(tokens)).mT.reshape(planes.shape)


class _DetectionHead(nn.Module):
    """At stride 8, from the backbone's features and the decoder's, each at strides 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        width = _DETECTION_WIDTH
        fine, coarse = (BACKBONE_WIDTHS[stage] + _WIDTHS[stage] for stage in (2, 3))
        self.coarse = nn.Sequential(convolution(coarse, width, 1), layers.wide(width))
        self.fine = convolution(fine, width, 1)
        self.mix, self.out = layers.wide(width, 5), nn.Conv2d(width, 5, 1)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        return self.out(self.mix(self.fine(fine) + double(self.coarse(coarse))))


def hint_pyramid(hints: Tensor) -> list[Tensor]:
    """At strides 4, 8, 16 and 32."""
    mean = most = hints
    pyramid = []
    for factor in (4, 2, 2, 2):
        mean, most = F.avg_pool2d(mean, factor), F.max_pool2d(most, factor)
        pyramid.append(torch.cat([mean, most], 1))
    return pyramid


class ObjectNetwork(nn.Module):
    """Takes RGB in 0..1 and four planes of hints, with sides that are multiples of 32."""

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        stages, self.mean, self.deviation = layers.backbone(pretrained=pretrained)
        self.backbone = nn.ModuleList(stages)
        self.backbone[:_UNHINTED_STAGES].requires_grad_(False)
        self.encoder_hints = nn.ModuleList(
            nn.Conv2d(_HINT_CHANNELS, width, 3, padding=1) for width in BACKBONE_WIDTHS[1:4]
        )
        for weights in self.encoder_hints.parameters():
            nn.init.zeros_(weights)
        self.decoder_hints = nn.ModuleList(nn.Conv2d(_HINT_CHANNELS, w, 1) for w in _WIDTHS[1:])
        self.lateral = layers.laterals(_WIDTHS)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in itertools.pairwise(_WIDTHS))
        first, second, third, fourth, top = _WIDTHS
        self.mix = nn.ModuleList(
            [
                convolution(first, first, 3),
                *(
                    nn.Sequential(convolution(w, w, 3), convolution(w, w, 3))
                    for w in (second, third)
                ),
                nn.Sequential(
                    *map(_TransformerBlock, [fourth] * 2), convolution(fourth, fourth, 3)
                ),
                nn.Sequential(*map(_TransformerBlock, [top] * 3)),
            ]
        )
        self.detail = nn.Conv2d(3, first, 4, stride=2, padding=1)
        self.fine_head = nn.Conv2d(first, 4, 3, padding=1)
        self.coarse_head = nn.Conv2d(third, 1, 1)
        self.quality_head = nn.Sequential(
            nn.Linear(top + third + 3, 128), nn.ReLU(), nn.Linear(128, 4)
        )
        self.detection_head = _DetectionHead()

    def train(self, mode: bool = True) -> Self:
        super().train(mode).backbone[:_UNHINTED_STAGES].eval()
        return self

    def encode(self, image: Tensor, pyramid: list[Tensor]) -> list[Tensor]:
        """The backbone's features at strides 2 to 32."""
        features, x = [], (image - self.mean) / self.deviation
        for stage, block in enumerate(self.backbone):
            x = block(x)
            if 1 <= stage <= len(self.encoder_hints):
                x = x + _HINT_GAIN * self.encoder_hints[stage - 1](pyramid[stage - 1])
            features.append(x)
        return features

    def forward(self, image: Tensor, hints: Tensor, *, rough: bool = False) -> Outputs:
        """A `rough` mask is the coarse one at stride 2, which halves the cost of training."""
        features = self.encode(image, pyramid := hint_pyramid(hints))

        def guide(stage: int) -> Tensor:
            if stage == 0:
                return self.detail((image - self.mean) / self.deviation)
            return self.decoder_hints[stage - 1](pyramid[stage - 1])

        decoded = {4: self.mix[4](self.lateral[4](features[4]) + _HINT_GAIN * guide(4))}
        for stage in (3, 2) if rough else (3, 2, 1, 0):
            above = double(self.narrow[stage](decoded[stage + 1]))
            x = self.lateral[stage](features[stage]) + above + guide(stage)
            decoded[stage] = self.mix[stage](F.relu(x))

        coarse = self.coarse_head(decoded[2])
        mask = double(double(coarse))
        if not rough:
            mask = F.pixel_shuffle(self.fine_head(decoded[0]) + mask, 2)
        quality = self.quality_head(_summary(decoded[4], decoded[2], coarse))
        detections = self.detection_head(*(torch.cat([features[s], decoded[s]], 1) for s in (2, 3)))
        return Outputs(mask, coarse, quality[:, 0], quality[:, 1:], detections)


def _summary(top: Tensor, middle: Tensor, coarse: Tensor) -> Tensor:
    """The mean features of the view and of the mask, the mask's area, and how much is in doubt."""
    inside = coarse.detach().float().sigmoid()
    planes = top, middle * inside, inside, inside * (1 - inside)
    view, within, area, doubt = (x.mean((2, 3), keepdim=True).flatten(1) for x in planes)
    area, doubt = area + 1e-3, 8 * doubt
    return torch.cat([view / 4, within / area, area, doubt / area, doubt], 1)
