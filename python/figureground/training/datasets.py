"""Labelled photos, read from the public benchmarks' folders or from a user's own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground import annotations
from figureground._base.types import PathLike
from figureground.annotations import OwnershipLabels
from figureground.io import images
from figureground.io.picture import sampled
from figureground.segmentation.resolution import working_shape

_HELD_OWNERSHIP, _HELD_MASKS = 20, 80  # the last ones by name are for choosing settings


@dataclass(frozen=True)
class Example:
    """A photo with whichever labels people gave it."""

    name: str
    image: NDArray[np.uint8]  # (H, W, 3)
    segmentations: tuple[NDArray[np.integer], ...] = ()
    ownership: tuple[OwnershipLabels, ...] = ()
    mask: NDArray[np.bool_] | None = None  # the main object
    instances: NDArray[np.uint8] | None = None  # a label for each whole object, and 0 elsewhere
    taught: NDArray[np.int8] | None = None  # the teacher's maps; see `learned.teacher.label`

    @property
    def owners(self) -> tuple[OwnershipLabels, ...]:
        """`ownership`; or without that, the object in front of its ground."""
        if self.ownership or self.mask is None:
            return self.ownership
        return (annotations.ownership_of_layers(self.mask.astype(np.int32)),)


@dataclass(frozen=True)
class TrainingData:
    fit: list[Example]
    tune: list[Example]  # for choosing settings; its labels are not among those of `fit`
    refit: list[Example]  # all that may be fitted to once the settings are chosen


def _visible(path: Path) -> bool:
    """Not one of the files that file managers leave in a folder."""
    return not path.name.startswith(".") and path.name.lower() not in ("thumbs.db", "desktop.ini")


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise FileNotFoundError(f"there is no folder {folder}")
    return sorted(p for p in folder.iterdir() if p.is_file() and _visible(p))


def _example(path: Path) -> Example:
    return Example(path.stem, images.read_image(path).rgb8())


def bsds(root: PathLike, split: str) -> list[Example]:
    """BSDS500 `train`, `val` or `test`, with its segmentations."""
    folder = Path(root, "bsds500")
    return [
        replace(
            _example(path),
            segmentations=annotations.read_segmentations(
                folder / "groundTruth" / split / f"{path.stem}.mat"
            ),
        )
        for path in _files(folder / "images" / split)
        if path.suffix == ".jpg"
    ]


def ownership(root: PathLike, split: str) -> list[Example]:
    """The photos of `trainfg` or `testfg`, with segmentations and figure/ground labels."""
    labelled = {path.stem: path for path in _files(Path(root, "ownership", split))}
    return [
        replace(e, ownership=annotations.read_ownership(labelled[e.name], e.segmentations))
        for e in bsds(root, "train")
        if e.name in labelled
    ]


def ecssd(root: PathLike, split: str) -> list[Example]:
    """ECSSD `train` or `check`, with its object masks."""
    folder = Path(root, "ecssd", split)
    return _with_masks(map(_example, _files(folder / "images")), folder / "masks")


def _with_masks(examples: Iterable[Example], folder: Path) -> list[Example]:
    return [
        replace(e, mask=annotations.read_mask(folder / f"{e.name}.png", figure="bright"))
        for e in examples
    ]


def _public_data(root: Path) -> TrainingData:
    sod = root / "sod" / "masks"
    owned = _with_masks(ownership(root, "trainfg"), sod)
    held = owned[-_HELD_OWNERSHIP:]
    held_names, owned_names = {e.name for e in held}, {e.name for e in owned}
    train, val, masks = bsds(root, "train"), bsds(root, "val"), ecssd(root, "train")
    rest = [e for e in train if e.name not in owned_names] + masks[:-_HELD_MASKS]
    return TrainingData(
        fit=owned[:-_HELD_OWNERSHIP] + [e for e in train if e.name in held_names] + rest,
        tune=val + [replace(e, segmentations=(), mask=None) for e in held] + masks[-_HELD_MASKS:],
        refit=owned + _with_masks(val, sod) + rest,
    )


def _own_example(photo: Path, sources: dict[str, Path]) -> Example:
    """A user's photo and its labels, shrunk to the size that `segment` works at."""
    picture = images.read_image(photo)
    shape = working_shape(picture)

    def shrunk(labels: NDArray[Any], source: Path) -> NDArray[Any]:
        if labels.shape != picture.shape:
            raise ValueError(
                f"{source} has shape {labels.shape}, expected the photo's {picture.shape}"
            )
        return sampled(labels, shape)

    drawn, owners, mask = [], [], None
    if source := sources.get("segments"):
        for file in _files(source) if source.is_dir() else [source]:
            drawn += [shrunk(labels, file) for labels in annotations.read_segmentations(file)]
    if source := sources.get("layers"):
        owners = [annotations.ownership_of_layers(shrunk(annotations.read_grey(source), source))]
        drawn = drawn or [owners[0].segmentation]
    if source := sources.get("masks"):
        mask = shrunk(annotations.read_mask(source), source)
    # Label values are only names, and may be any size.
    drawn = [np.unique(labels, return_inverse=True)[1].reshape(shape) for labels in drawn]
    return Example(
        photo.stem, picture.resized(shape).shown().rgb8(), tuple(drawn), tuple(owners), mask
    )


def _own_split(folder: Path) -> list[Example]:
    photos = _files(folder / "images")
    sources: dict[str, dict[str, Path]] = {photo.stem: {} for photo in photos}
    if not photos or len(sources) < len(photos):
        raise ValueError(f"{folder / 'images'} must hold photos whose names differ before the dot")
    for kind in ("segments", "layers", "masks"):
        for path in filter(_visible, (folder / kind).glob("*")):
            found = sources.get(path.name if path.is_dir() else path.stem)
            if found is None or found.setdefault(kind, path) != path:
                raise ValueError(
                    f"{path} is not the one {kind} file of a photo in {folder / 'images'}"
                )
    for photo in photos:
        if not sources[photo.stem]:
            raise ValueError(f"{photo} has no labels in segments/, layers/ or masks/ of {folder}")
    return [_own_example(photo, sources[photo.stem]) for photo in photos]


def training_data(root: PathLike) -> TrainingData:
    """Read `root`, which holds either the public data sets or `train/` and `val/`."""
    root = Path(root)
    if (root / "bsds500").is_dir():
        return _public_data(root)
    if not (root / "train").is_dir():
        raise FileNotFoundError(f"{root} holds neither train/ and val/ nor bsds500/")
    fit, tune = _own_split(root / "train"), _own_split(root / "val")
    return TrainingData(fit, tune, fit + tune)
