"""The cue network: a pretrained backbone and a thin top-down decoder."""

import contextlib
import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.training import devices, layers
from figureground.training.layers import convolution, double, wide

_WIDTHS = (16, 32, 64, 96, 96)  # decoder channels at strides 2, 4, 8, 16 and 32
COARSE_WIDTH = _WIDTHS[3]


class Outputs(NamedTuple):
    """Raw outputs, (N, C, H, W). Vectors are (row, column)."""

    contour: Tensor  # a logit, at stride 1
    orientation: Tensor  # (cos 2θ, sin 2θ) of the normal, at stride 2
    ownership: Tensor  # its product with a unit normal is the logit of "figure that way"; stride 2
    figure: Tensor  # the logit of "part of the main object", at stride 4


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
                nn.Sequential(convolution(_WIDTHS[3], _WIDTHS[3], 3), wide(_WIDTHS[3])),
                nn.Sequential(wide(_WIDTHS[4]), wide(_WIDTHS[4])),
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
        with devices.mixed_precision() if self.training else contextlib.nullcontext():
            features = self.encode(image)
            top = features[4]
            x = self.mix[4](self.lateral[4](top) + self.context(top.mean((2, 3), keepdim=True)))
            x = self.mix[3](F.relu(self.lateral[3](features[3]) + double(self.narrow[3](x))))
            return self.decode(image, features, x)

    def encode(self, image: Tensor, stages: int = len(_WIDTHS)) -> list[Tensor]:
        """The backbone's features, from stride 2 on."""
        features = [(image - self.mean) / self.deviation]
        for block in self.backbone[:stages]:
            features.append(block(features[-1]))
        return features[1:]

    def decode(self, image: Tensor, features: list[Tensor], coarse: Tensor) -> Outputs:
        """Goes on from the decoder's features at stride 16."""
        decoded = {3: coarse}
        for stage in (2, 1, 0):
            x = self.lateral[stage](features[stage]) + double(
                self.narrow[stage](decoded[stage + 1])
            )
            if stage == 0:
                x = x + self.detail((image - self.mean) / self.deviation)
            decoded[stage] = self.mix[stage](F.relu(x))

        fine, middle = self.fine_head(decoded[0]).float(), self.middle_head(decoded[1]).float()
        return Outputs(
            contour=F.pixel_shuffle(fine[:, :4], 2),
            orientation=fine[:, 4:6],
            ownership=fine[:, 6:8] + double(middle[:, :2]),
            figure=middle[:, 2:] + double(double(self.coarse_head(decoded[3]))),
        )
