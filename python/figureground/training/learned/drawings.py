"""Made-up pictures, since users also bring drawings and diagrams."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from figureground import annotations
from figureground.training.datasets import Example


def redrawn(labels: NDArray[np.integer], random: np.random.Generator) -> NDArray[np.uint8]:
    """A segmentation as line art, as flat colours, or as both."""
    style, count = random.integers(3), int(labels.max()) + 1
    picture = (random.integers(256, size=(count, 3)) if style else np.full((count, 3), 255))[labels]
    if style < 2:
        picture[ndimage.morphological_gradient(labels, size=3) > 0] = random.integers(77)
    return picture.astype(np.uint8)


def _outline(side: int, random: np.random.Generator) -> NDArray[np.float64]:
    """The corners of a polygon or an ellipse that lies within the page."""
    corners = random.choice([3, 3, 4, 4, 4, 5, 6, 60, 60])
    start = random.choice([np.pi / corners, np.pi / 2, -np.pi / 2, random.uniform(0, 2 * np.pi)])
    angles = start + 2 * np.pi * np.arange(corners) / corners
    radii = side * random.uniform(0.08, 0.36) * random.uniform(0.65, 1.3, 2)
    centre = random.uniform(radii, side - radii)
    return centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])


def printed_page(side: int, random: np.random.Generator) -> Example:
    """Up to four plain shapes, each in front of the page and of the earlier ones; or none."""
    canvas = Image.new("L", (side, side))
    for layer in range(1, random.choice([0, 1, 1, 2, 3, 4]) + 1):
        ImageDraw.Draw(canvas).polygon(_outline(side, random).ravel().tolist(), layer)
    layers = np.asarray(canvas)
    palette = random.integers(256, size=(5, 3), dtype=np.uint8)
    if random.random() < 0.6:  # photos teach that a dark patch is a hole, and a white one the sky
        palette[:2] = np.array([[255], [0]])[:: 1 if random.random() < 0.75 else -1]
    ownership = annotations.ownership_of_layers(layers)
    return Example("page", palette[layers], (layers,), (ownership,), layers > 0)
