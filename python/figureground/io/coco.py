"""The COCO format, whose masks are run lengths, plain or packed into text, or polygons."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base import checks
from figureground._base.types import Mask, Shape
from figureground.io.files import write_json
from figureground.io.polygons import inside, outlines

Runs = NDArray[np.int64]  # down the columns, of ground and of figure in turn

# A packed number is groups of five bits, the lowest first, each in one character.
_ZERO, _BITS, _SIGN, _MORE = 48, 5, 0x10, 0x20
_INFO = {"description": "Model-labelled with figureground"}


def runs_of(mask: Mask) -> Runs:
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    return np.diff(changes, prepend=0, append=mask.size)


def mask_of(runs: Runs, shape: Shape) -> Mask:
    if runs.min(initial=0) < 0 or runs.sum() != shape[0] * shape[1]:
        raise ValueError(
            f"a mask has runs of {runs.sum()} pixels, expected the {shape} of its size"
        )
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape[::-1]).T


def packed(runs: Runs) -> str:
    """From the fourth on, each run is stored as its difference from the last of its kind."""
    characters = []
    for number in np.r_[runs[:3], runs[3:] - runs[1:-2]].tolist():
        more = True
        while more:
            number, group = divmod(number, 1 << _BITS)
            more = number != (-1 if group & _SIGN else 0)
            characters.append(_ZERO + group + _MORE * more)
    return bytes(characters).decode()


def unpacked(text: str) -> Runs:
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - _ZERO
    ends = np.flatnonzero(codes & _MORE == 0)
    starts = np.r_[0, ends[:-1] + 1]
    shifts = _BITS * (np.arange(len(codes)) - np.repeat(starts, ends - starts + 1))
    runs = np.add.reduceat(codes % (1 << _BITS) << shifts, starts)
    runs -= (codes[ends] & _SIGN != 0) << (shifts[ends] + _BITS)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs


def encode(mask: Mask) -> dict[str, Any]:
    """A `segmentation` in compressed RLE."""
    return {"size": list(mask.shape), "counts": packed(runs_of(mask))}


def decode(segmentation: dict[str, Any] | Sequence[Sequence[float]], shape: Shape) -> Mask:
    """Any `segmentation`. Polygons are drawn on a picture of `shape`."""
    if isinstance(segmentation, dict):
        counts, (height, width) = segmentation["counts"], segmentation["size"]
        checks.size("a mask", (height, width))
        runs = unpacked(counts) if isinstance(counts, str) else np.array(counts, np.int64)
        return mask_of(runs, (height, width))
    mask = np.zeros(shape, bool)
    for polygon in filter(lambda points: len(points) >= 6, segmentation):
        mask |= inside(np.reshape(polygon, (-1, 2)), shape)
    return mask


def data_set(
    file_name: str,
    shape: Shape,
    things: Iterable[tuple[str, Mask, dict[str, Any]]],
    *,
    polygons: bool = False,
) -> dict[str, Any]:
    """Of one photo. Each thing is its category's name, its mask, and any further fields."""
    categories: dict[str, int] = {}
    notes = []
    for number, (name, mask, fields) in enumerate(things, 1):
        rows, columns = (np.flatnonzero(mask.any(axis)).tolist() or [0] for axis in (1, 0))
        notes.append(
            {
                "id": number,
                "image_id": 1,
                "category_id": categories.setdefault(name, len(categories) + 1),
                "segmentation": [p.ravel().tolist() for p in outlines(mask)]
                if polygons
                else encode(mask),
                "area": int(np.count_nonzero(mask)),
                "bbox": [columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]],
                "iscrowd": 0,
                **fields,
            }
        )
    return _whole(
        [{"id": 1, "file_name": file_name, "height": shape[0], "width": shape[1]}],
        notes,
        categories,
    )


def _whole(images: list[Any], notes: list[Any], categories: dict[str, int]) -> dict[str, Any]:
    named = [{"id": number, "name": name} for name, number in categories.items()]
    return {"info": _INFO, "images": images, "annotations": notes, "categories": named}


def refuse_foreign(path: Path) -> None:
    """A data set that we did not write is someone's work."""
    if path.exists():
        with path.open("rb") as file:
            if not file.read(200).startswith(json.dumps({"info": _INFO})[:-1].encode()):
                raise FileExistsError(f"cannot write {path}: it holds labels from elsewhere")


def write_data_set(path: Path, parts: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """Joins the results of `data_set`, each under a new file name."""
    refuse_foreign(path)
    images: list[Any] = []
    notes: list[Any] = []
    categories: dict[str, int] = {}
    for file_name, part in parts:
        images.append(part["images"][0] | {"id": len(images) + 1, "file_name": file_name})
        ids = {
            c["id"]: categories.setdefault(c["name"], len(categories) + 1)
            for c in part["categories"]
        }
        offset = len(notes)
        for note in part["annotations"]:
            note |= {
                "id": note["id"] + offset,
                "image_id": len(images),
                "category_id": ids[note["category_id"]],
            }
            notes.append(
                note | ({"hides": [n + offset for n in note["hides"]]} if "hides" in note else {})
            )
    write_json(path, _whole(images, notes, categories))
