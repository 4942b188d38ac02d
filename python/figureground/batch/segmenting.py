"""The recipe of `figureground segment`, and the files that it writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

import figureground as fg
from figureground._base import scaling
from figureground.batch.recipe import Recipe, Stored, model
from figureground.graphs.embedding import Solver
from figureground.io import encoding
from figureground.io.records import SUFFIXES, WIDE_LABELS
from figureground.segmentation.regions import Regions
from figureground.segmentation.scene import Scene


@dataclass(frozen=True)
class Segmented:
    scene: Scene
    regions: Regions

    def facts(self) -> dict[str, Any]:
        return {"regions": len(self.regions)}

    def write(self, kind: str, stem: str) -> str:
        path = stem + SUFFIXES[kind]
        if kind == "labels":
            return write_labels(stem, self.regions.labels)
        if kind == "ucm":
            encoding.write_image(path, scaling.quantised(self.scene.boundaries, np.uint16))
        elif kind == "overview":
            encoding.write_image(path, np.asarray(self.scene.plot(self.regions)))
        else:
            self.scene.save(path)
        return SUFFIXES[kind]


@dataclass(frozen=True, kw_only=True)
class Segmenting(Recipe):
    cues: str | Stored = "learned"
    graph: Literal["regions", "pixels"] | None = None
    solver: Solver = "multilevel"
    native: bool = False
    n_regions: int | None = None
    threshold: float | None = None

    def run(self, photo: str, threads: int | None) -> Segmented:
        scene = fg.segment(
            self.read(photo),
            cues=model(self.cues),
            graph=self.graph,
            solver=self.solver,
            resolution="native" if self.native else "auto",
            threads=threads,
        )
        return self.cut(scene, threads)

    def cut(self, scene: Scene, threads: int | None = None) -> Segmented:
        cut = scene.regions(n_regions=self.n_regions, threshold=self.threshold, threads=threads)
        return Segmented(scene, cut)


def write_labels(stem: str, labels: np.ndarray) -> str:
    fits = labels.max() <= np.iinfo(np.uint16).max
    suffix, stale = (SUFFIXES["labels"], WIDE_LABELS)[:: 1 if fits else -1]
    encoding.write_image(stem + suffix, labels.astype(np.uint16) if fits else labels)
    Path(stem + stale).unlink(missing_ok=True)
    return suffix
