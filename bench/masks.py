"""Photos with object masks, and how extraction is scored on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench.timing import data_folder
from figureground import metrics
from figureground.extraction.boxes import Box
from figureground.io import images

Mask = NDArray[np.bool_]

_HELD = 80  # the last photos of ECSSD `train` by name, which the network is not fitted to


@dataclass(frozen=True)
class Photo:
    name: str
    picture: images.Picture
    mask: Mask
    scored: Mask  # false in the band of mixed pixels that the GrabCut masks mark

    @property
    def box(self) -> Box:
        """The mask's bounding box, grown by 5% on each side."""
        return Box.around(self.mask).grown(0.05, self.picture.shape)

    def score(self, found: Mask) -> float:
        return iou(found & self.scored, self.mask)


def iou(found: Mask, truth: Mask) -> float:
    return metrics.masks([found], [truth]).iou


def _read(paths: list[Path], *, banded: bool = False) -> list[Photo]:
    photos = []
    for path in paths:
        grey = np.asarray(Image.open(path.parents[1] / "masks" / f"{path.stem}.png").convert("L"))
        scored = grey != 128 if banded else np.ones(grey.shape, bool)
        photos.append(Photo(path.stem, images.read_image(path), (grey > 127) & scored, scored))
    return photos


def _paths(folder: str) -> list[Path]:
    return sorted((data_folder() / folder / "images").iterdir())


def held_photos(limit: int | None = None) -> list[Photo]:
    """For choosing settings."""
    return _read(_paths("ecssd/train")[-_HELD:][:limit])


def check_photos(limit: int | None = None) -> list[Photo]:
    """For reporting only."""
    return _read(_paths("ecssd/check")[:limit])


def grabcut_photos(limit: int | None = None) -> list[Photo]:
    """The 30 that are not also BSDS photos. For reporting only."""
    return _read([p for p in _paths("grabcut") if not p.stem.isdigit()][:limit], banded=True)
