"""The cue network: a pretrained backbone and a thin top-down decoder."""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.training import layers
from figureground.training.layers import convolution, double

_WIDTHS = (16, 32, 64, 96, 96)  # decoder channels at strides 2, 4, 8, 16 and 32


class Outputs(NamedTuple):
    """Raw outputs, (N, C, H, W). Vectors are (row, column)."""

    contour: Tensor  # a logit, at stride 1
    orientation: Tensor  # (cos 2θ, sin 2θ) of the normal, at stride 2
    ownership: Tensor  # its product with a unit normal is the logit of "figure that way"; stride 2
    figure: Tensor  # the logit of "part of the main object", at stride 4


def _wide(width: int) -> nn.Sequential:
    """A 7x7 field of view for little more than the cost of a 1x1 convolution."""
    return nn.Sequential(convolution(width, width, 7, groups=width), convolution(width, width, 1))


class _FoldedConvolution(nn.Module):
    """A convolution with the frozen normalisation after it folded into its weights.

    On a CPU, normalising the activations takes longer than the convolutions do.
    """

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        assert norm.running_var is not None
        assert norm.running_mean is not None
        self.convolution, self.gain, self.bias = convolution, norm.weight, norm.bias
        self.scale = nn.Buffer((norm.running_var + norm.eps).rsqrt())
        self.mean = nn.Buffer(norm.running_mean.clone())

    def forward(self, x: Tensor) -> Tensor:
        gain, layer = self.gain * self.scale, self.convolution
        weight = layer.weight * gain[:, None, None, None]
        bias = self.bias - self.mean * gain
        return F.conv2d(x, weight, bias, layer.stride, layer.padding, groups=layer.groups)


def _fold_norms(module: nn.Module) -> None:
    """In timm's MobileNets a norm follows its convolution, and carries the activation."""
    previous = ""
    for name, child in list(module.named_children()):
        if isinstance(child, nn.BatchNorm2d):
            setattr(module, previous, _FoldedConvolution(getattr(module, previous), child))
            setattr(module, name, child.act)
        else:
            _fold_norms(child)
        previous = name


class CueNetwork(nn.Module):
    """Maps RGB in 0..1, with sides that are multiples of 32, to `Outputs`."""

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        stages, self.mean, self.deviation = layers.backbone(pretrained=pretrained)
        self.backbone = nn.ModuleList(stages)
        _fold_norms(self.backbone)
        self.lateral = layers.laterals(_WIDTHS)
        self.narrow = nn.ModuleList(
            nn.Conv2d(above, width, 1) for width, above in itertools.pairwise(_WIDTHS)
        )
        self.mix = nn.ModuleList(
            [
                convolution(_WIDTHS[0], _WIDTHS[0], 3),
                convolution(_WIDTHS[1], _WIDTHS[1], 3),
                convolution(_WIDTHS[2], _WIDTHS[2], 3),
                nn.Sequential(convolution(_WIDTHS[3], _WIDTHS[3], 3), _wide(_WIDTHS[3])),
                nn.Sequential(_wide(_WIDTHS[4]), _wide(_WIDTHS[4])),
            ]
        )
        self.context = nn.Conv2d(160, _WIDTHS[4], 1)
        self.detail = nn.Conv2d(3, _WIDTHS[0], 4, stride=2, padding=1)
        self.fine_head = nn.Conv2d(_WIDTHS[0], 8, 3, padding=1)
        self.middle_head = nn.Conv2d(_WIDTHS[1], 3, 1)
        self.coarse_head = nn.Conv2d(_WIDTHS[3], 1, 1)
        with torch.no_grad():
            assert self.fine_head.bias is not None
            self.fine_head.bias[:4] = -2.5  # contours are rare

    def forward(self, image: Tensor) -> Outputs:
        image = (image - self.mean) / self.deviation
        features, x = [], image
        for block in self.backbone:
            x = block(x)
            features.append(x)

        x = self.mix[4](self.lateral[4](x) + self.context(x.mean((2, 3), keepdim=True)))
        decoded = {}
        for stage in (3, 2, 1, 0):
            x = self.lateral[stage](features[stage]) + double(self.narrow[stage](x))
            if stage == 0:
                x = x + self.detail(image)
            x = decoded[stage] = self.mix[stage](F.relu(x))

        fine, middle = self.fine_head(decoded[0]), self.middle_head(decoded[1])
        return Outputs(
            contour=F.pixel_shuffle(fine[:, :4], 2),
            orientation=fine[:, 4:6],
            ownership=fine[:, 6:8] + double(middle[:, :2]),
            figure=middle[:, 2:] + double(double(self.coarse_head(decoded[3]))),
        )
