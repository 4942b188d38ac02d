"""The recipe of `figureground objects`, and the files that it writes."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import figureground as fg
from figureground.batch.recipe import Recipe, Stored, model
from figureground.io import coco, encoding, files, records


@dataclass(frozen=True, kw_only=True)
class Finding(Recipe):
    tag: ClassVar[str] = records.OBJECTS_TAG

    model: str | Stored | None = None
    min_confidence: float
    polygons: bool = False

    def run(self, photo: str, threads: int | None) -> Found:
        options: dict[str, Any] = {
            "model": model(self.model),
            "min_confidence": self.min_confidence,
        }
        return Found(fg.objects(self.read(photo), threads=threads, **options), photo, self.polygons)


@dataclass(frozen=True)
class Found:
    objects: fg.Objects
    photo: str
    polygons: bool

    def facts(self) -> dict[str, Any]:
        return {"objects": len(self.objects)}

    def write(self, kind: str, stem: str) -> str:
        path = stem + records.OBJECT_SUFFIXES[kind]
        photo = Path(os.path.relpath(self.photo, Path(path).parent)).as_posix()
        if kind == "labels":
            encoding.write_image(path, self.objects.labels.astype(np.uint16))
        elif kind == "overview":
            encoding.write_image(path, np.asarray(self.objects.plot()))
        elif kind == "coco":
            files.write_json(path, self.objects.to_coco(photo, polygons=self.polygons))
        elif kind == "labelme":
            files.write_json(path, self.objects.to_labelme(photo))
        else:
            self.objects.save_layers(path)
        return records.OBJECT_SUFFIXES[kind]


def join_coco(parts: Mapping[str, str], path: Path) -> None:
    """One data set from each photo's own file. `parts` goes from a photo's name to that."""
    coco.write_data_set(
        path, ((name, json.loads(Path(parts[name]).read_bytes())) for name in sorted(parts))
    )
