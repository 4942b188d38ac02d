"""Made-up photos whose true alpha is known, each with the mask that `extract` finds in it."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter
from scipy import ndimage

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask
from figureground.extraction.boxes import Box
from figureground.extraction.pipeline import extract
from figureground.io.picture import fill_masked
from figureground.models.matting import colour_evidence
from figureground.training.objects import strands
from figureground.training.objects.corpus import Photo
from figureground.training.objects.prompts import smooth_noise
from figureground.training.objects.views import beside
from figureground.training.objects.warp import Warp

_SIDES = (256, 320, 384, 448, 512)
_GROWTHS = (None, strands.FUR, strands.HAIR, strands.WISPS, strands.LEAVES, strands.STRUTS)
_GROWTH_SHARES = (0.16, 0.22, 0.18, 0.06, 0.28, 0.1)
_REAL_SHARE = 0.4  # photos as they are, which teach it to leave a right mask alone
_SLOPPY_SHARE = 0.25  # of masks: smoothed truth, and no work of `extract`
_CLOSED_SHARE = 0.5  # of the masks of figures with gaps
_LONE = 15  # pixels of solid figure between a hole and any other
_RIM = 2  # pixels of a photo, on each side of an outline that people drew, that may be wrong


class Scene(NamedTuple):
    pixels: Bytes
    evidence: Bytes  # see `colour_evidence`
    mask: Mask
    alpha: Bytes
    known: Mask  # where `alpha` is to be believed


def _blurred(values: Floats | Mask, sigma: float) -> Floats:
    return core.gaussian_blur(values, sigma, 1)


def _ground(
    photos: Sequence[Photo], pixels: Bytes, mask: Mask, side: int, random: Generator
) -> Floats:
    """Of the figure's own photo where it has room, since that is as hard to tell as in life."""
    frame = beside(Box.around(mask), mask.shape, random)
    if frame is not None and random.random() < 0.5:
        # Mirrored in tiles, so that its texture keeps its scale.
        (left, top), (right, bottom) = frame.astype(int)
        tiles = np.pad(pixels[top:bottom, left:right], [(0, side), (0, side), (0, 0)], "reflect")
        ground = tiles[:side, :side]
    else:
        pixels = photos[int(random.integers(len(photos)))].pixels()
        frame = np.array([[0, 0], pixels.shape[1::-1]], float)
        ground = Warp.random(frame, side, random).photo(pixels)
    if random.random() < 0.18:  # a studio
        paper = random.random(3) if random.random() < 0.5 else random.choice([0.02, 0.6, 0.9, 1])
        shade = 1 + smooth_noise(side, 2, random)[..., None] * max(random.normal(0.04, 0.06), 0)
        return (shade * paper * np.ones(3)).astype(np.float32)
    sharp = np.divide(ground, 255, dtype=np.float32)
    return _blurred(sharp, random.uniform(0.5, 5)) if random.random() < 0.35 else sharp


def _figure(
    pixels: Bytes, mask: Floats, rim: float, random: Generator
) -> tuple[Floats, Floats] | None:
    """Premultiplied RGB and alpha: the object without its rim, with what grows on it."""
    side, growth = len(mask), _GROWTHS[random.choice(len(_GROWTHS), p=_GROWTH_SHARES)]
    depth = ndimage.distance_transform_edt(mask > 0.5).astype(np.float32)
    if (depth > rim + 2).mean() < 0.02:
        return None
    depth = _blurred(depth, random.uniform(0.7, 2)) - rim
    colours = fill_masked(pixels, depth > 0.5) / np.float32(255)
    length = 0 if growth is None else strands.log_uniform(growth.length, random)
    length *= side / strands.SIDE
    if growth in (strands.HAIR, strands.LEAVES):
        worn = (smooth_noise(side, 3, random) + 0.7).clip(0, 1) * random.uniform(0, 0.65)
        depth -= worn * min(length, float(depth.max()))
    if random.random() < 0.3:  # holes, gaps and notches
        noise = _blurred(smooth_noise(side, int(random.integers(6, 24)), random), 2)
        slope = np.hypot(*np.gradient(noise)) + 1e-3
        depth = np.minimum(depth, (random.uniform(0.9, 1.6) - noise) / slope)
    alpha = (depth + 0.5).clip(0, 1)
    shading = random.normal(0, 0.25) * np.exp(-depth.clip(0) / random.uniform(1, 8))  # rim light
    front = colours * (alpha * (1 + shading))[..., None]
    if growth is not None:
        over, cover = strands.grown(colours, alpha > 0.5, growth, length, random)
        if growth is strands.LEAVES:
            over = over * (0.6 + 0.4 * (colours + 0.05) / (_blurred(colours, 6) + 0.05))
        front = over + front * (1 - cover[..., None])
        alpha = cover + alpha * (1 - cover)
    layer = np.dstack([front, alpha]).astype(np.float32)
    if random.random() < 0.75:  # the lens
        layer = _blurred(layer, random.uniform(0.35, 0.8))
    if random.random() < 0.3:  # a part that is out of focus
        share = (2 * smooth_noise(side, 3, random)).clip(0, 1)[..., None]
        layer += share * (_blurred(layer, random.uniform(1, 3)) - layer)
    return layer[..., :3], layer[..., 3]


def _photographed(image: Floats, random: Generator) -> Bytes:
    noise = max(random.normal(0.005, 0.01), 0) * random.standard_normal(image.shape, np.float32)
    photo = Image.fromarray((255 * (image + noise).clip(0, 1) + 0.5).astype(np.uint8))
    if random.random() < 0.25:
        photo = photo.filter(ImageFilter.UnsharpMask(1, int(random.integers(30, 120)), 0))
    if random.random() < 0.5:
        photo.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(65, 97)))
        photo = Image.open(file)
    return np.array(photo)


def _closed(mask: Mask, sigma: float) -> Mask:
    """With its gaps filled, as people and teachers outline a plant."""
    return _blurred(_blurred(mask, sigma) > 0.3, sigma) > 0.62


def _found(pixels: Bytes, alpha: Floats, random: Generator) -> Mask:
    truth, side = alpha > 0.5, len(alpha)
    closed = _closed(truth, random.uniform(2, 16))
    if closed.sum() > 1.04 * truth.sum() and random.random() < _CLOSED_SHARE:
        return closed
    if random.random() > _SLOPPY_SHARE:
        box = Box.around(alpha > 0.1).grown(0.05, alpha.shape)
        mask = extract(pixels, box=box, threads=1).mask
        if (mask & truth).sum() > 0.82 * (mask | truth).sum():
            return mask
    wobble = smooth_noise(side, 16, random) * random.uniform(0, 0.15)
    level = np.clip(random.uniform(0.25, 0.55) + wobble, 0.08, 0.9)
    return _blurred(alpha, strands.log_uniform((0.7, 8), random)) > level


def _without_spots(alpha: Floats, mask: Mask) -> Floats:
    """A lone hole that the mask covers looks like an eye or a button, so it is to stay solid."""
    pieces = ndimage.label(ndimage.maximum_filter(alpha < 0.9, _LONE))[0]
    spots = ~np.isin(pieces, pieces[~mask]) & (pieces > 0)
    return np.where(spots, np.float32(1), alpha)


def made_up(photos: Sequence[Photo], random: Generator) -> Scene | None:
    """None if the photo that it drew has no main object of a fair size."""
    photo, side = photos[int(random.integers(len(photos)))], int(random.choice(_SIDES))
    own = photo.pixels()
    drawn = photo.main_mask(own.shape[:2])
    if drawn is None or not drawn.any():
        return None
    bounds = Box.around(drawn).grown(random.uniform(0, 0.3), drawn.shape)
    warp = Warp.random(np.reshape(bounds, (2, 2)).astype(float), side, random)
    pixels, alpha, rim = warp.photo(own), warp.mask(drawn), _RIM * side / max(bounds.shape)
    known = np.ones(alpha.shape, bool)
    if random.random() < _REAL_SHARE:
        width, inside = 2 * round(1.5 * rim) + 1, alpha > 0.5
        known = ndimage.minimum_filter(inside, width) == ndimage.maximum_filter(inside, width)
    elif (figure := _figure(pixels, alpha, rim, random)) is None:
        return None
    else:
        (front, alpha), ground = figure, _ground(photos, own, drawn, side, random)
        if random.random() < 0.25:  # of much the figure's colour
            mean = front.sum(axis=(0, 1)) / (alpha.sum() + 1)
            ground = ground + random.uniform(0.3, 0.9) * (mean - ground.mean(axis=(0, 1)))
        if random.random() < 0.3:
            shadow = np.roll(alpha, random.integers(-12, 13, 2).tolist(), (0, 1))
            shadow = _blurred(shadow, random.uniform(2, 9)) * random.uniform(0.2, 0.8)
            ground = ground * (1 - shadow[..., None])
        pixels = _photographed(front + (1 - alpha[..., None]) * ground.clip(0, 1), random)
    if (alpha > 0.5).mean() < 0.02 or (mask := _found(pixels, alpha, random)).all():
        return None
    alpha = _without_spots(alpha, mask)
    levels = (255 * alpha.clip(0, 1) + 0.5).astype(np.uint8)
    return Scene(pixels, colour_evidence(pixels, mask), mask, levels, known)
