"""Draws fur, hair, leaves and struts onto a figure, finely enough to give each pixel's coverage."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

from figureground._base.types import Floats, Mask
from figureground.training.objects.prompts import smooth_noise

SIDE = 448  # of the picture in whose pixels a growth is measured
_SAMPLES = 3  # along a pixel's side
_JOINTS = 8


class Growth(NamedTuple):
    """Each pair is a range that a picture draws from, evenly in the logarithm. In pixels."""

    length: tuple[float, float]
    width: tuple[float, float]
    density: tuple[float, float]  # strands for each pixel of outline
    lock: tuple[float, float]  # strands that run together
    lean: float  # radians from the outline's normal
    curl: float  # radians along a strand


FUR = Growth((4, 28), (0.3, 1.3), (1, 8), (1, 12), 0.7, 0.7)
HAIR = Growth((20, 110), (0.3, 0.9), (0.5, 5), (2, 30), 1.5, 1.3)
WISPS = Growth((15, 90), (0.3, 0.8), (0.02, 0.3), (1, 2), 1.2, 1.8)
LEAVES = Growth((30, 190), (4, 26), (0.06, 0.5), (1, 1.5), 0.8, 0.6)
STRUTS = Growth((40, 200), (1, 9), (0.003, 0.04), (1, 1.5), 0.7, 0.5)


def log_uniform(span: tuple[float, float], random: Generator) -> float:
    return float(np.exp(random.uniform(*np.log(span))))


def _paths(body: Mask, growth: Growth, length: float, random: Generator) -> Floats:
    """(strands, joints, 2), as rows and columns. They start within the body, on a part of it."""
    side = len(body)
    grows = smooth_noise(side, 4, random) > random.uniform(-1.5, 0.4)
    outline = np.argwhere(body & ~ndimage.minimum_filter(body, 3) & grows)
    lock = round(log_uniform(growth.lock, random))
    count = min(int(len(outline) * log_uniform(growth.density, random)), 4000) // lock
    roots = outline[random.integers(max(len(outline), 1), size=count)]
    slopes = np.gradient(ndimage.uniform_filter(body.astype(np.float32), 15))
    at = tuple(roots.T)
    normals = np.arctan2(-slopes[0][at], -slopes[1][at])
    combed = np.tanh(2 * smooth_noise(side, 5, random)[at])
    angles = normals + growth.lean * (combed + random.normal(0, 0.3, count))
    along = np.linspace(0, 1, _JOINTS)
    bends = random.normal(0, growth.curl * random.random(), (2, count, 1))
    angles = angles[:, None] + bends[0] * along + bends[1] * np.sin(6 * along) / 2
    lengths = length * random.uniform(0.4, 1.3, count)

    roots, normals = roots.repeat(lock, 0), normals.repeat(lock)
    angles, lengths = angles.repeat(lock, 0), lengths.repeat(lock)
    count *= lock
    angles = angles + random.normal(0, 0.18 * random.random(), (count, 2)) @ [along**0, along]
    lengths = lengths * random.uniform(0.5, 1.1, count)
    steps = np.stack([np.sin(angles), np.cos(angles)], 2) * (lengths / _JOINTS)[:, None, None]
    depths = random.uniform(0, 0.35, (count, 1)) * lengths[:, None]
    starts = roots - depths * np.c_[np.sin(normals), np.cos(normals)]
    starts += random.normal(0, 0.5 * lock**0.5, (count, 2))
    return starts[:, None] + steps.cumsum(axis=1) - steps[:, :1]


def grown(
    colours: Floats, body: Mask, growth: Growth, length: float, random: Generator
) -> tuple[Floats, Floats]:
    """The strands' premultiplied RGB and their alpha. Each takes its colour from its root."""
    side, paths = len(body), _paths(body, growth, length, random)
    width, count = log_uniform(growth.width, random) * side / SIDE, len(paths)
    roots = colours[tuple(paths[:, 0].astype(int).clip(0, side - 1).T)]
    light = np.exp(random.normal(random.normal(0.05, 0.15), random.uniform(0.05, 0.3), (count, 1)))
    tints = (255 * (roots * light + 0.02 * random.normal(size=(count, 1))).clip(0, 1)).astype(int)
    canvas = Image.new("RGBA", (side * _SAMPLES,) * 2)
    draw = ImageDraw.Draw(canvas)
    taper = np.sin(np.linspace(0.4, np.pi, _JOINTS))[:, None] if random.random() < 0.7 else 0.6
    for path, tint in zip((paths[..., ::-1] + 0.5) * _SAMPLES, tints.tolist(), strict=True):
        own = width * _SAMPLES * random.uniform(0.6, 1.3)
        if growth is LEAVES:
            ahead = np.gradient(path, axis=0)
            aside = ahead[:, ::-1] * (1, -1) / np.hypot(*ahead.T)[:, None] * taper * own / 2
            draw.polygon(np.r_[path + aside, (path - aside)[::-1]].ravel().tolist(), (*tint, 255))
        else:
            draw.line(path.ravel().tolist(), (*tint, 255), max(round(own), 1))
    # It is black where it is clear, so it is premultiplied already.
    fine = Image.frombuffer("RGBa", canvas.size, canvas.tobytes(), "raw", "RGBa", 0, 1)
    layer = np.divide(np.asarray(fine.reduce(_SAMPLES)), 255, dtype=np.float32)
    return layer[..., :3], layer[..., 3]
