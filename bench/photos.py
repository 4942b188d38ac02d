"""Inputs that no setting was chosen on."""

import functools

import numpy as np
from PIL import Image
from skimage import data

from bench.timing import data_folder
from figureground.training import datasets


@functools.cache
def test_split() -> list[datasets.Example]:
    return datasets.bsds(data_folder(), "test")


def photos(count: int) -> list[datasets.Example]:
    """BSDS `test` photos, evenly spaced."""
    return test_split()[:: len(test_split()) // count][:count]


def enlarged(rows: int, columns: int) -> np.ndarray:
    """One scene at any size, with a camera's noise."""
    photo = np.asarray(Image.fromarray(data.coffee()).resize((columns, rows), Image.BICUBIC))
    noise = np.random.default_rng(0).integers(0, 7, photo.shape, np.uint8)
    return photo.clip(3, 252) - 3 + noise


def mosaic(rows: int, columns: int) -> np.ndarray:
    """Detail at the scale of a pixel over any area, as in aerial images."""
    tiles = [
        image[:300, :450]
        for image in (data.coffee(), data.chelsea(), data.astronaut(), data.rocket())
    ]
    random = np.random.default_rng(0)
    grid = random.integers(len(tiles), size=(rows // 300 + 1, columns // 450 + 1))
    return np.vstack([np.hstack([tiles[i] for i in row]) for row in grid])[:rows, :columns].copy()
