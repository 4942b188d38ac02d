"""Other light, another camera, and the damage that real files carry. For (N, 3, H, W) in 0..1."""

import io

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.v2 import functional as photo

from figureground._base.types import Bytes
from figureground.training import devices

_GREY_SHARE, _SWAPPED_SHARE = 0.08, 0.05
_BLURRED_SHARE, _NOISY_SHARE, _COMPRESSED_SHARE = 0.06, 0.11, 0.08


def _each(values: np.ndarray) -> Tensor:
    """One for each view, or for each of its channels."""
    return devices.tensor(values.astype(np.float32)).reshape(len(values), -1, 1, 1)


def _some(images: Tensor, share: float, random: Generator) -> Tensor:
    return devices.tensor(np.flatnonzero(random.random(len(images)) < share))


def recoloured(images: Tensor, random: Generator) -> Tensor:
    count, grey = len(images), images.mean(1, keepdim=True)
    saturation = random.uniform(0.55, 1.45, count) * (random.random(count) > _GREY_SHARE)
    tint = 1 + saturation[:, None] * random.uniform(-0.1, 0.1, (count, 3))
    contrast, exposure = random.uniform(0.7, 1.3, (2, count))
    images = grey.lerp(images, _each(saturation))
    images = grey.mean((2, 3), keepdim=True).lerp(images, _each(contrast))
    gamma = np.exp(random.uniform(-0.3, 0.3, count))
    images = (images * _each(exposure[:, None] * tint)).clamp(0, 1) ** _each(gamma)
    swapped = _some(images, _SWAPPED_SHARE, random)
    images[swapped] = images[swapped].flip(1)
    return images


def damaged(images: Tensor, random: Generator) -> Tensor:
    """Softened or sharpened; and some blurred, or noisy."""
    smooth = F.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = images.lerp(smooth, _each(random.uniform(-0.6, 0.3, len(images))))
    if len(blurred := _some(images, _BLURRED_SHARE, random)):
        images[blurred] = photo.gaussian_blur(images[blurred], [11, 11], [random.uniform(0.6, 2.2)])
    if len(noisy := _some(images, _NOISY_SHARE, random)):
        source = torch.Generator(images.device).manual_seed(int(random.integers(1 << 31)))
        shape = len(noisy), int(random.choice([1, 3])), *images.shape[2:]
        noise = torch.randn(shape, generator=source, device=images.device)
        images[noisy] += noise * _each(random.uniform(0, 0.09, len(noisy)))
    return images.clamp(0, 1)


def _as_jpeg(pixels: Bytes, quality: int) -> Bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def compressed(images: Tensor, random: Generator) -> Tensor:
    """Some as poor JPEGs, in place."""
    if len(chosen := _some(images, _COMPRESSED_SHARE, random)):
        pixels = (255 * images[chosen]).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        poor = np.array([_as_jpeg(one, int(random.integers(8, 50))) for one in pixels])
        images[chosen] = devices.tensor(poor).permute(0, 3, 1, 2) / 255
    return images
