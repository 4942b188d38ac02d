"""The files that are written for a photo. Each is named by adding a suffix to the photo's name."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from figureground.files import atomic_write
from figureground.regions import Regions
from figureground.scene import Scene

SUFFIXES = {
    "labels": ".labels.png",
    "ucm": ".ucm.png",
    "overview": ".overview.jpg",
    "scene": ".scene.npz",
}
WIDE_LABELS = ".labels.tif"  # 32-bit, for more regions than a PNG can number
RECORD = ".record.json"
ALL_SUFFIXES = (*SUFFIXES.values(), WIDE_LABELS, RECORD)

_PNG_MAX = 65535
_PNG = {"format": "PNG", "compress_level": 1}  # higher levels take far longer to save little


def write(kind: str, stem: str, scene: Scene, regions: Regions) -> str:
    """Write the output called `kind`, and return the suffix that it got."""
    suffix = SUFFIXES[kind]
    if kind == "labels":
        return _write_labels(stem, regions.labels)
    if kind == "ucm":
        _save(_sixteen_bit(scene.boundaries * _PNG_MAX + 0.5), stem + suffix, **_PNG)
    elif kind == "overview":
        _save(scene.plot(regions), stem + suffix, format="JPEG", quality=90, subsampling=0)
    else:
        scene.save(stem + suffix)
    return suffix


def _write_labels(stem: str, labels: np.ndarray) -> str:
    if labels.max() <= _PNG_MAX:
        suffix, stale = SUFFIXES["labels"], WIDE_LABELS
        _save(_sixteen_bit(labels), stem + suffix, **_PNG)
    else:
        suffix, stale = WIDE_LABELS, SUFFIXES["labels"]
        _save(Image.fromarray(labels), stem + suffix, format="TIFF", compression="tiff_deflate")
    Path(stem + stale).unlink(missing_ok=True)
    return suffix


def _sixteen_bit(values: np.ndarray) -> Image.Image:
    return Image.fromarray(values.astype(np.uint16))


def _save(image: Image.Image, path: str, **options: Any) -> None:
    with atomic_write(path) as file:
        image.save(file, **options)
