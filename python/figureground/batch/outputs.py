"""The files that `segment` writes for a photo."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from figureground.io.files import atomic_write
from figureground.io.records import SUFFIXES, WIDE_LABELS
from figureground.segmentation.regions import Regions
from figureground.segmentation.scene import Scene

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
