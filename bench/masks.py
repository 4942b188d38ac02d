"""Objects with people's masks, the hints that the protocols give for them, and their scores."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pycocotools import mask as coco_masks

import figureground as fg
from bench.timing import data_folder
from figureground._base.types import Mask
from figureground.extraction.boxes import Box

_HELD = 80  # the last photos of ECSSD `train` by name, which no network is fitted to
_LEAST_AREA = 32 * 32
_SCRIBBLE_COLOURS = {"figure": (0xFF, 0xFF, 0xCF), "ground": (0xDB, 0, 0)}


@dataclass(frozen=True)
class Photo:
    name: str
    picture: fg.Picture
    mask: Mask
    scored: Mask | bool = True  # false in the band of mixed pixels that the GrabCut masks mark

    @property
    def box(self) -> Box:
        """The mask's bounding box, grown by 5% on each side."""
        return Box.around(self.mask).grown(0.05, self.picture.shape)

    def score(self, found: Mask) -> float:
        return iou(found & self.scored, self.mask)

    def scribbles(self, folder: str) -> dict[str, Any]:
        (path,) = (data_folder() / "grabcut" / folder).glob(f"{self.name}[-.]*")
        drawn = np.asarray(Image.open(path).convert("RGB"))
        return {side: (drawn == colour).all(axis=2) for side, colour in _SCRIBBLE_COLOURS.items()}


def iou(found: Mask, truth: Mask) -> float:
    return np.count_nonzero(found & truth) / max(np.count_nonzero(found | truth), 1)


def _read(paths: list[Path], *, banded: bool = False) -> list[Photo]:
    photos = []
    for path in paths:
        grey = np.asarray(Image.open(path.parents[1] / "masks" / f"{path.stem}.png").convert("L"))
        scored = grey != 128 if banded else True
        photos.append(Photo(path.stem, fg.read_image(path), (grey > 127) & scored, scored))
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


def coco_objects(split: str, limit: int | None = None) -> list[Photo]:
    """Of the first `limit` photos, photo by photo. `tune` is for settings, `check` for reports."""
    folder = data_folder() / "coco" / split
    labels = json.loads((folder / "instances.json").read_bytes())
    found = []
    for image in labels["images"][:limit]:
        picture = fg.read_image(folder / "images" / image["file_name"])
        for note in labels["annotations"]:
            if (
                note["image_id"] == image["id"]
                and not note["iscrowd"]
                and note["area"] >= _LEAST_AREA
            ):
                runs = coco_masks.merge(
                    coco_masks.frPyObjects(note["segmentation"], *picture.shape)
                )
                found.append(Photo(image["file_name"], picture, coco_masks.decode(runs) > 0))
    return found
