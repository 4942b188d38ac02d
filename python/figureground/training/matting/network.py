"""The matting network: a small U-Net, which is told how each pixel compares with its two sides."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.training.layers import convolution, double, wide

_WIDTHS = (16, 32, 48, 64, 80)  # channels at strides 2, 4, 8, 16 and 32
_INPUTS = 16
_NOISE = 0.003  # a squared distance of RGB in 0..1


def _smoothed(planes: Tensor) -> Tensor:
    return F.avg_pool2d(planes, 3, 1, 1)


def _comparisons(colours: Tensor, mask: Tensor) -> list[Tensor]:
    """With the figure's mean colour and the ground's, close by and in a wider circle."""
    share = F.avg_pool2d(mask, 2)
    means, share = F.avg_pool2d(colours, 2), F.avg_pool2d(share, 5, 1, 2, count_include_pad=False)
    figure, ground = share * share, (1 - share) * (1 - share)
    figure, ground = figure * figure, ground * ground  # pixels on the outline are mixed
    near = _smoothed(torch.cat([figure * means, ground * means, figure, ground], 1))
    far = _smoothed(_smoothed(F.avg_pool2d(near, 4)))
    far = F.interpolate(far, scale_factor=4.0, mode="bilinear")
    planes = []
    for sums in (near + 0.02 * far, far):
        front, back, fronts, backs = sums.split([3, 3, 1, 1], 1)
        to_front = colours - double((front + 1e-5 * means) / (fronts + 1e-5))
        to_back = colours - double((back + 1e-5 * means) / (backs + 1e-5))
        contrast = to_back - to_front
        along, length = _dot(to_back + to_front, contrast), _dot(contrast, contrast)
        planes += [(along / (length + _NOISE)).clamp(-2, 2)]  # 2α - 1, by projection
        planes += [(_dot(to, to) / _NOISE + 0.3).log() / 2 - 0.7 for to in (to_front, to_back)]
    return planes


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


class MattingNetwork(nn.Module):
    """Takes RGB and a mask in 0..1, with sides that are multiples of 32, and `colour_evidence`.

    At half that size it gives a local linear model of α in colour, as closed-form matting assumes
    (Levin, Lischinski and Weiss 2008). So it serves a picture of any size: see `alpha`.
    """

    def __init__(self) -> None:
        super().__init__()
        first, second, *deeper = _WIDTHS
        self.detail = nn.Conv2d(3, 4, 2, stride=2, bias=False)
        self.stem = nn.Sequential(convolution(_INPUTS, 24, 1), convolution(24, first, 1))
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 2, stride=2, bias=False), nn.BatchNorm2d(b), nn.ReLU())
            for a, b in itertools.pairwise(_WIDTHS)
        )
        self.encode = nn.ModuleList(convolution(w, w, 3) for w in (second, *deeper))
        self.context = wide(deeper[-1], 5)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in itertools.pairwise(_WIDTHS))
        self.decode = nn.ModuleList(convolution(w, w, 3) for w in _WIDTHS[:-1])
        self.mix, self.head = convolution(first, first, 1), nn.Conv2d(first, 4, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, image: Tensor, mask: Tensor, evidence: Tensor) -> Tensor:
        """For each cell of 2×2 pixels: α, not yet clipped; its slopes along RGB; the mean RGB."""
        colours, mask = F.avg_pool2d(image, 2), F.avg_pool2d(mask, 2)
        kernels = self.detail.weight
        detail = F.conv2d(image, 8 * (kernels - F.avg_pool2d(kernels, 2)), stride=2)
        given = [4 * colours - 2, 2 * mask - 1, evidence / 40 - 1, detail]
        skips = [self.stem(torch.cat([*given, *_comparisons(colours, mask)], 1))]
        for down, encode in zip(self.down, self.encode, strict=True):
            x = down(skips[-1])
            skips.append(x + encode(x))
        x = skips[-1] + self.context(skips[-1])
        for stage in (3, 2, 1, 0):
            x = self.decode[stage](skips[stage] + double(self.narrow[stage](x)))
        offset, slopes = self.head(x + self.mix(x)).split([1, 3], 1)
        return torch.cat([offset + _smoothed(mask), 8 * slopes, colours], 1)


def alpha(cells: Tensor, image: Tensor) -> Tensor:
    """Of each pixel, before it is clipped to 0..1. The core's `overlay_matte` does the same."""
    offset, slopes, colours = double(cells).split([1, 3, 3], 1)
    return offset + _dot(slopes, image - colours)


class Deployed(nn.Module):
    """From bytes to the cells' models of α, channels last."""

    def __init__(self, network: MattingNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, mask: Tensor, evidence: Tensor) -> Tensor:
        image, evidence = (planes.permute(2, 0, 1)[None].float() for planes in (image, evidence))
        return self.network(image / 255, mask[None, None].float(), evidence)[0].permute(1, 2, 0)
