"""What a photo's results were made from, kept beside them so that a rerun can skip it."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from figureground.io.files import write_json

#: A result is named by adding one of these to its photo's name.
SUFFIXES = {
    "labels": ".labels.png",
    "ucm": ".ucm.png",
    "overview": ".overview.jpg",
    "scene": ".scene.npz",
}
WIDE_LABELS = ".labels.tif"  # 32-bit, for more regions than a PNG can number
RECORD = ".record.json"
#: Those of `extract` and `objects` follow a tag, so that each command has a record of its own.
CUTOUT_TAG, OBJECTS_TAG = ".cutout", ".objects"
OBJECT_SUFFIXES = {
    "labels": ".png",
    "overview": ".overview.jpg",
    "coco": ".coco.json",
    "labelme": ".labelme.json",
    "layers": ".ora",
}
ENDINGS = {
    "": (*SUFFIXES.values(), WIDE_LABELS, RECORD),
    CUTOUT_TAG: (".png", ".webp", ".tif", ".jpg", ".mask.png", ".probability.png", RECORD),
    OBJECTS_TAG: (*OBJECT_SUFFIXES.values(), RECORD),
}


@dataclass(frozen=True)
class Record:
    source: str
    stamp: list[int]  # while this stays the same, the source need not be read again
    sha256: str
    settings: dict[str, Any]
    written: dict[str, str] = field(default_factory=dict)  # suffixes; none until all are whole
    regions: int | None = None
    objects: int | None = None
    confidence: float | None = None

    def facts(self) -> dict[str, Any]:
        return {"regions": self.regions, "objects": self.objects, "confidence": self.confidence}

    @staticmethod
    def read(stem: str) -> Record | None:
        """None if there is none or it is damaged, when the photo is simply done again."""
        try:
            record = Record(**json.loads(Path(stem + RECORD).read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return None
        sound = isinstance(record.source, str) and isinstance(record.written, dict)
        return record if sound else None

    def write(self, stem: str) -> None:
        write_json(stem + RECORD, asdict(self))


def stamp(path: str) -> list[int]:
    """Changes with a file's content, even if its size and modification time are put back."""
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def digest(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
