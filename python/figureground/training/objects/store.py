"""The file that keeps the teachers' masks, with a line for each photo that is done."""

import itertools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from figureground._base.types import Bytes, Mask
from figureground.io import coco, records
from figureground.training import devices
from figureground.training.objects.corpus import Outline, Photo

#: From photos to the masks of each, and whether the detector named them.
Labeller = Callable[[Sequence[Bytes]], list[list[tuple[Mask, bool]]]]

_LINE_START = b'{"sha256": "'
_GPU_BATCH = 16


def _read_store(store: Path) -> tuple[dict[str, list[dict[str, Any]]], int]:
    """The masks by photo, and the length of the whole lines: the last may have been cut short."""
    content = store.read_bytes() if store.exists() else b""
    *lines, rest = content.split(b"\n")
    fault = f"{store} is damaged or holds something else, expected the teachers' masks"
    if not _LINE_START.startswith(rest[: len(_LINE_START)]):
        raise ValueError(fault)
    try:
        done = {entry["sha256"]: entry["masks"] for entry in map(json.loads, lines)}
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(fault) from error
    return done, len(content) - len(rest)


def add_labels(
    photos: Sequence[Photo], store: Path, teach: Callable[[], Labeller], progress: bool
) -> None:
    """Give each photo the teachers' masks.

    Lines go by the photo's content, so the file serves later runs, wherever the photos are.
    """
    done, length = _read_store(store)
    store.parent.mkdir(parents=True, exist_ok=True)
    keys = [records.digest(str(photo.path)) for photo in photos]
    wanting = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in done}
    labeller = None
    with store.open("ab") as file:
        file.truncate(length)
        bar = tqdm(wanting, "labelling", unit="photo", disable=not progress)
        for group in itertools.batched(bar, _GPU_BATCH if devices.is_gpu() else 1, strict=False):
            labeller = labeller or teach()
            labelled = labeller([wanting[key].pixels() for key in group])
            for key, found in zip(group, labelled, strict=True):
                done[key] = [coco.encode(mask) | {"named": named} for mask, named in found]
                file.write(json.dumps({"sha256": key, "masks": done[key]}).encode() + b"\n")
            file.flush()
    for key, photo in zip(keys, photos, strict=True):
        photo.outlines += [Outline(mask, mask["named"]) for mask in done[key]]
