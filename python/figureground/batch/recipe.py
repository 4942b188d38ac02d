"""How the photos of a batch are segmented, in a form that can be sent to a worker or recorded."""

import functools
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import figureground as fg
from figureground.graphs.embedding import Solver
from figureground.io import records
from figureground.models.loading import SHIPPED


@dataclass(frozen=True, kw_only=True)
class Recipe:
    cues: str = "learned"  # or "classic", or a model's absolute path
    model_sha256: str | None = None
    solver: Solver = "multilevel"
    native: bool = False
    n_regions: int | None = None
    threshold: float | None = None

    @staticmethod
    def checked(*, cues: str, **options: Any) -> "Recipe":
        """Fails now on a bad model, rather than once for each photo."""
        if cues in SHIPPED:
            return Recipe(cues=cues, **options)
        if not Path(cues).is_file():
            raise FileNotFoundError(f"cues is {cues!r}, expected learned, classic or a model file")
        path = str(Path(cues).resolve())
        recipe = Recipe(cues=path, model_sha256=records.digest(path), **options)
        _model(path, recipe.model_sha256)
        return recipe

    def settings(self) -> dict[str, Any]:
        """All that decides the results, apart from the photo."""
        cues = self.cues if self.model_sha256 is None else "model"  # wherever it is kept
        return asdict(self) | {"cues": cues, "version": fg.__version__}

    def segment(self, photo: str, threads: int | None) -> fg.Scene:
        cues = self.cues if self.model_sha256 is None else _model(self.cues, self.model_sha256)
        return fg.segment(
            photo,
            cues=cues,
            solver=self.solver,
            resolution="native" if self.native else "auto",
            threads=threads,
        )

    def cut(self, scene: fg.Scene, threads: int | None = None) -> fg.Regions:
        return scene.regions(n_regions=self.n_regions, threshold=self.threshold, threads=threads)


@functools.lru_cache(maxsize=1)
def _model(path: str, sha256: str) -> fg.Model:
    if records.digest(path) != sha256:
        raise ValueError(f"{path} has changed since the batch began")
    return fg.load_model(path)
