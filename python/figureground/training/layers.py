"""What the networks are built from."""

import timm
from torch import Tensor, nn
from torch.nn import functional as F

BACKBONE = "mobilenetv3_large_100.ra_in1k"
BACKBONE_WIDTHS = (16, 24, 40, 112, 160)  # channels at strides 2, 4, 8, 16 and 32


def backbone(*, pretrained: bool) -> tuple[list[nn.Module], nn.Buffer, nn.Buffer]:
    """Its stage for each stride, and the mean and deviation by which it normalises RGB."""
    source = timm.create_model(BACKBONE, pretrained=pretrained)
    blocks = source.blocks
    stem = nn.Sequential(source.conv_stem, source.bn1, blocks[0])
    stages = [stem, blocks[1], blocks[2], nn.Sequential(blocks[3], blocks[4]), blocks[5]]
    mean, deviation = (
        Tensor(source.pretrained_cfg[key]).view(1, 3, 1, 1) for key in ("mean", "std")
    )
    return stages, nn.Buffer(mean), nn.Buffer(deviation)


def convolution(inputs: int, outputs: int, size: int, *, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def wide(width: int, size: int = 7) -> nn.Sequential:
    """A wide field of view for little more than the cost of a 1x1 convolution."""
    return nn.Sequential(
        convolution(width, width, size, groups=width), convolution(width, width, 1)
    )


def laterals(widths: tuple[int, ...]) -> nn.ModuleList:
    """From each stage of the backbone to the decoder's width there."""
    return nn.ModuleList(
        nn.Sequential(nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width))
        for inputs, width in zip(BACKBONE_WIDTHS, widths, strict=True)
    )


def double(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")
