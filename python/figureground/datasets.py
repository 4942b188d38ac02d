"""Labelled photos, read from the public benchmarks' folders or from a user's own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from figureground import annotations, images
from figureground.annotations import OwnershipLabels
from figureground.files import PathLike

_HELD_OWNERSHIP, _HELD_MASKS = 20, 80  # the last ones by name are for choosing settings


@dataclass(frozen=True)
class Example:
    """A photo with whichever labels people gave it."""

    name: str
    image: NDArray[np.uint8]  # (H, W, 3)
    segmentations: tuple[NDArray[np.integer], ...] = ()
    ownership: tuple[OwnershipLabels, ...] = ()
    mask: NDArray[np.bool_] | None = None  # the main object

    def __post_init__(self) -> None:
        maps = [*self.segmentations, *(labels.segmentation for labels in self.ownership)]
        for labels in maps if self.mask is None else [*maps, self.mask]:
            if labels.shape != self.image.shape[:2]:
                raise ValueError(
                    f"{self.name}: the labels have shape {labels.shape}, "
                    f"expected the photo's {self.image.shape[:2]}"
                )


@dataclass(frozen=True)
class TrainingData:
    fit: list[Example]
    tune: list[Example]  # for choosing settings; its labels are not among those of `fit`
    refit: list[Example]  # all that may be fitted to once the settings are chosen


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise FileNotFoundError(f"there is no folder {folder}")
    return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))


def _example(path: Path) -> Example:
    return Example(path.stem, images.load(path).rgb8())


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
    return [replace(e, mask=annotations.read_mask(folder / f"{e.name}.png")) for e in examples]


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


def _own_split(folder: Path) -> list[Example]:
    photos = _files(folder / "images")
    stems = [path.stem for path in photos]
    if not photos or len(set(stems)) < len(stems):
        raise ValueError(f"{folder / 'images'} must hold photos whose names differ before the dot")
    labels: dict[str, dict[str, Path]] = {}
    for kind in ("segments", "ownership", "masks"):
        found = [p for p in (folder / kind).glob("*") if not p.name.startswith(".")]
        labels[kind] = {p.name if p.is_dir() else p.stem: p for p in found}
        for stem in labels[kind].keys() - set(stems):
            raise ValueError(f"{labels[kind][stem]} has no photo in {folder / 'images'}")

    examples = []
    for path in photos:
        example = _example(path)
        if source := labels["segments"].get(path.stem):
            files = _files(source) if source.is_dir() else [source]
            drawn = tuple(s for file in files for s in annotations.read_segmentations(file))
            example = replace(example, segmentations=drawn)
        if source := labels["ownership"].get(path.stem):
            owners = annotations.read_ownership(source, example.segmentations)
            example = replace(example, ownership=owners)
        if source := labels["masks"].get(path.stem):
            example = replace(example, mask=annotations.read_mask(source))
        if not example.segmentations and not example.ownership and example.mask is None:
            raise ValueError(f"{path} has no labels in segments/, ownership/ or masks/ of {folder}")
        examples.append(example)
    return examples


def training_data(root: PathLike) -> TrainingData:
    """Read `root`, which holds either the public data sets or `train/` and `val/`."""
    root = Path(root)
    if (root / "bsds500").is_dir():
        return _public_data(root)
    if not (root / "train").is_dir():
        raise FileNotFoundError(f"{root} holds neither train/ and val/ nor bsds500/")
    fit, tune = _own_split(root / "train"), _own_split(root / "val")
    return TrainingData(fit, tune, fit + tune)
