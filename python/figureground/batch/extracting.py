"""The recipe of `figureground extract`, and the files that it writes."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import figureground as fg
from figureground._base import scaling
from figureground._base.types import PathLike
from figureground.batch.recipe import Recipe, Stored, model
from figureground.io import encoding, records

KINDS = ("cutout", "mask", "probability")


@dataclass(frozen=True, kw_only=True)
class Extracting(Recipe):
    tag: ClassVar[str] = records.CUTOUT_TAG

    box: tuple[float, ...] | None = None
    figure_points: list[tuple[float, ...]] = field(default_factory=list)
    ground_points: list[tuple[float, ...]] = field(default_factory=list)
    method: str = "guided"
    cues: str | Stored | None = None
    model: str | Stored | None = None
    seed: int = 0
    background: str | Stored | None = None
    crop: bool = False
    margin: float = 0
    suffix: str = ".png"

    def run(self, photo: str, threads: int | None) -> Extracted:
        picture = self.read(photo)
        self.check_output(photo + self.suffix, picture)
        return self.extract(picture, threads)

    def check_output(self, path: PathLike, picture: fg.Picture) -> None:
        """A crop may yet be small enough."""
        encoding.format_of(
            path, (1, 1) if self.crop else picture.shape, alpha=self.background is None
        )

    def extract(
        self, source: fg.Picture | fg.Scene, threads: int | None, **scribbles: Any
    ) -> Extracted:
        cutout = fg.extract(
            source,
            box=self.box,
            figure_points=self.figure_points,
            ground_points=self.ground_points,
            method=self.method,
            cues=model(self.cues),
            model=model(self.model),
            seed=self.seed,
            threads=threads,
            **scribbles,
        )
        return Extracted(cutout, self, threads)


@dataclass(frozen=True)
class Extracted:
    cutout: fg.Cutout
    recipe: Extracting
    threads: int | None

    def facts(self) -> dict[str, Any]:
        return {"confidence": round(self.cutout.confidence, 4)}

    def write(self, kind: str, stem: str) -> str:
        suffix = self.recipe.suffix if kind == "cutout" else f".{kind}.png"
        self.save(kind, stem + suffix)
        return suffix

    def save(self, kind: str, path: PathLike) -> None:
        if kind != "cutout":
            return encoding.write_image(path, scaling.quantised(getattr(self.cutout, kind)))
        recipe, ground = self.recipe, self.recipe.background
        ground = ground.unchanged() if isinstance(ground, Stored) else ground
        self.cutout.save(
            path, background=ground, crop=recipe.crop, margin=recipe.margin, threads=self.threads
        )
