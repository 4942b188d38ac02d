"""Photos with the masks of their objects. Pixels are read when a view needs them."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from figureground import annotations
from figureground._base.types import Bytes, Mask, Shape
from figureground.io import coco
from figureground.io.files import IMAGE_SUFFIXES
from figureground.io.images import read_image
from figureground.io.picture import sampled
from figureground.models.objects import PART, STUFF, WHOLE

_LONGEST_SIDE = 800
_LEAST_PIXELS = 30
_WITHIN = 0.8  # of a part, that lies in its whole
_ALONG_A_SIDE = 0.15  # of two sides of the photo, that stuff runs along
_MAJOR_PIECE = 0.3  # of the largest piece of a main mask, that makes another an object too


class Outline(NamedTuple):
    """A COCO `segmentation`, or the path of a mask."""

    source: Any
    named: bool  # a person, or a detector, called it an object
    shape: Shape = (0, 0)  # in which polygons lie

    def mask(self, shape: Shape) -> Mask:
        if isinstance(self.source, Path):
            return _read_mask(self.source, shape)
        return _fitted("an outline", coco.decode(self.source, self.shape), shape)


class Thing(NamedTuple):
    mask: Mask
    kind: int
    named: bool


@dataclass
class Photo:
    path: Path
    main: Path | None = None  # people's mask of the main object
    outlines: list[Outline] = field(default_factory=list)

    @property
    def is_labelled(self) -> bool:
        return self.main is not None or bool(self.outlines)

    def prepared(self) -> Photo:
        """A copy whose outlines are small and in memory. Any fault shows now, not hours later."""
        shape = self.pixels().shape[:2]
        try:
            self.main_mask(shape)
            outlines = [Outline(coco.encode(o.mask(shape)), o.named) for o in self.outlines]
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"cannot use the labels of {self.path}: {error}") from error
        return replace(self, outlines=outlines)

    def pixels(self) -> Bytes:
        picture = read_image(self.path)
        scale = min(_LONGEST_SIDE / max(picture.shape), 1)
        rows, columns = (max(round(side * scale), 1) for side in picture.shape)
        return picture.resized((rows, columns)).shown().rgb8()

    def main_mask(self, shape: Shape) -> Mask | None:
        return None if self.main is None else _read_mask(self.main, shape)

    def things(self, shape: Shape) -> list[Thing]:
        """Each object, with what its place among the others says that it is."""
        found = [(outline.mask(shape), outline.named) for outline in self.outlines]
        if (main := self.main_mask(shape)) is not None:
            known = [mask for mask, named in found if named]
            found += [(piece, True) for piece in _pieces(main) if not _is_group(piece, known)]
        found = [(mask, named) for mask, named in found if np.count_nonzero(mask) >= _LEAST_PIXELS]
        is_stuff = [not named and _runs_along_sides(mask) for mask, named in found]
        wholes = [m[::3, ::3] for (m, _), stuff in zip(found, is_stuff, strict=True) if not stuff]

        def kind(mask: Mask, named: bool, stuff: bool) -> int:
            if named or stuff:
                return WHOLE if named else STUFF
            return PART if any(_lies_within(mask[::3, ::3], whole) for whole in wholes) else WHOLE

        return [Thing(m, kind(m, n, s), n) for (m, n), s in zip(found, is_stuff, strict=True)]


def _read_mask(path: Path, shape: Shape) -> Mask:
    return _fitted(path, annotations.read_mask(path), shape)


def _fitted(name: object, mask: Mask, shape: Shape) -> Mask:
    if abs(mask.shape[0] * shape[1] / (mask.shape[1] * shape[0]) - 1) > 0.02 + 2 / min(shape):
        raise ValueError(f"{name} has shape {mask.shape}, expected the proportions of its photo")
    return sampled(mask, shape)


def _pieces(mask: Mask) -> list[Mask]:
    labels = ndimage.label(mask)[0]
    areas = np.bincount(labels.ravel())[1:]
    return [labels == k + 1 for k in np.flatnonzero(areas > _MAJOR_PIECE * areas.max(initial=0))]


def _is_group(piece: Mask, objects: list[Mask]) -> bool:
    """Whether a known object makes up a fair share of `piece`, but far from all of it."""
    area = np.count_nonzero(piece)
    shares = ((np.count_nonzero(piece & mask), np.count_nonzero(mask)) for mask in objects)
    return any(max(0.15 * area, 0.7 * own) < shared < 0.7 * area for shared, own in shares)


def _runs_along_sides(mask: Mask) -> bool:
    sides = mask[:2], mask[-2:], mask[:, :2], mask[:, -2:]
    return sum(bool(side.mean() > _ALONG_A_SIDE) for side in sides) >= 2


def _lies_within(part: Mask, whole: Mask) -> bool:
    area = np.count_nonzero(part)
    is_larger = np.count_nonzero(whole) > 1.2 * area
    return bool(is_larger and np.count_nonzero(part & whole) > _WITHIN * area)


def read_folder(folder: Path) -> list[Photo]:
    """`images/`, with any labels in `masks/` and in COCO files beside it."""
    images = folder / "images"
    paths = sorted(p for p in images.rglob("[!.]*") if p.suffix.lower() in IMAGE_SUFFIXES)
    if not paths:
        raise FileNotFoundError(f"there are no photos in {images}")
    photos = {path.relative_to(images).as_posix(): Photo(path) for path in paths}
    by_stem = {Path(name).with_suffix(""): photo for name, photo in photos.items()}
    if len(by_stem) < len(photos):
        raise ValueError(f"{images} must hold photos whose names differ before the dot")
    for path in sorted((folder / "masks").rglob("[!.]*")):
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            continue
        stem = path.relative_to(folder / "masks").with_suffix("")
        if stem in by_stem:
            if (other := by_stem[stem].main) is not None:
                raise ValueError(f"{other} and {path} are of one photo, expected one main mask")
            by_stem[stem].main = path
        elif stem.parent in by_stem:
            by_stem[stem.parent].outlines.append(Outline(path, named=True))
        else:
            raise ValueError(f"{path} is the mask of no photo in {images}")
    for path in sorted(folder.glob("[!.]*.json")):
        for name, outlines in _read_coco(path).items():
            if name not in photos:
                raise ValueError(f"{path} labels {name}, which is not in {images}")
            photos[name].outlines += outlines
    return list(photos.values())


def _read_coco(path: Path) -> dict[str, list[Outline]]:
    outlines = defaultdict(list)
    try:
        content = json.loads(path.read_bytes())
        images = {image["id"]: image for image in content["images"]}
        for note in content["annotations"]:
            if note.get("segmentation") and not note.get("iscrowd"):
                image = images[note["image_id"]]
                shape = image["height"], image["width"]
                outlines[image["file_name"]].append(Outline(note["segmentation"], True, shape))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged, or is not a COCO file: {error!r}") from error
    return outlines
