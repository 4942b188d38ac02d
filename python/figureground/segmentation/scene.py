"""The result of `segment`."""

from __future__ import annotations

import io
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base import checks
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats, PathLike
from figureground.graphs.embedding import Embedding
from figureground.io import archive
from figureground.io.picture import Picture, mask_or_none
from figureground.models.cues import Cues
from figureground.models.settings import CLASSIC_TRUST, Settings
from figureground.segmentation.hierarchy import Hierarchy
from figureground.segmentation.nearness import nearness
from figureground.segmentation.regions import Regions

FORMAT = archive.Format("scene", version=2, max_bytes=32 * checks.MAX_PIXELS)


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """A photo's hierarchy of regions and its figure/ground order."""

    image: NDArray[np.uint8]  #: (H, W, 3)
    hierarchy: Hierarchy
    boundaries: Floats  #: (H, W) in 0..1: the UCM, as the BSDS benchmark reads it
    order: Floats  #: (H, W), radians: larger is in front
    settings: Settings
    timings: dict[str, float] = field(default_factory=dict)  #: seconds per stage
    cues: Cues | None = None  #: with `keep_stages=True`, at the resolution that was worked at
    embedding: Embedding | None = None  #: likewise
    profile: bytes | None = None  #: the ICC colour profile of `image`, if it came with one
    alpha: Floats | None = None  #: (H, W), if the photo was partly transparent
    dpi: tuple[float, float] | None = None  #: the photo's print size, across and down
    source: str = "own"  #: of its cues: the `kind` of a model, or "own"

    @property
    def picture(self) -> Picture:
        """The photo, with its mask, profile, alpha and print size."""
        kept = mask_or_none(self.hierarchy.leaves > 0)
        return Picture(self.image, kept, self.profile, self.alpha, self.dpi)

    @cached_property
    def nearness(self) -> Floats:
        """(H, W): larger is nearer, across the whole scene, where `order` compares what touches."""
        return nearness(self.hierarchy, self.order, thread_count(None))

    def regions(
        self,
        *,
        threshold: float | None = None,
        n_regions: int | None = None,
        threads: int | None = None,
    ) -> Regions:
        """Cut the hierarchy as `Hierarchy.cut` does; by default at the model's fitted level."""
        if threshold is None and n_regions is None:
            threshold = self.settings.threshold
        table = self.hierarchy.region_of_leaf(threshold=threshold, n_regions=n_regions)
        return Regions.ranked(
            self.hierarchy, table, self.order, self.image, self.alpha, thread_count(threads)
        )

    def plot(self, regions: Regions | None = None) -> Image.Image:
        """One picture of the photo, its boundaries, its regions and their order.

        Red is in front. `regions` is a cut of this scene, by default `regions()`.
        """
        from figureground.drawing.sheet import overview  # whose fonts are slow to import

        cut = self.regions() if regions is None else regions
        if not isinstance(cut, Regions):
            raise TypeError(f"regions is of type {type(cut).__name__}, expected `scene.regions()`")
        if cut.labels.shape != (shape := self.hierarchy.shape):
            raise ValueError(f"regions has shape {cut.labels.shape}, expected the scene's {shape}")
        leaves, tree = self.hierarchy.leaves, self.hierarchy.tree
        return overview(self.image, self.profile, leaves, tree, cut.labels, cut.mean_order)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.plot().save(file, "PNG")
        return file.getvalue()

    def __repr__(self) -> str:
        return f"<Scene of shape {self.hierarchy.shape} with {self.hierarchy.n_leaves} leaves>"

    def save(self, path: PathLike) -> None:
        """Write one file, which `fg.load` reads back."""
        arrays: dict[str, NDArray[Any]] = {
            "image": self.image,
            "order": self.order,
            **{name: getattr(self.hierarchy, name) for name in ("leaves", "merges", "levels")},
        }
        if self.cues is not None:
            arrays |= {f"cues.{k}": v for k, v in vars(self.cues).items() if v is not None}
        if self.embedding is not None:
            stored = vars(self.embedding).items()
            arrays |= {f"embedding.{k}": v for k, v in stored if v is not None}
        if self.profile is not None:
            arrays["profile"] = np.frombuffer(self.profile, np.uint8)
        if self.alpha is not None:
            arrays["alpha"] = self.alpha
        header: dict[str, Any] = {"settings": asdict(self.settings), "timings": self.timings}
        header |= {"dpi": self.dpi, "source": self.source}
        archive.write(path, FORMAT, header, arrays, deflate={"leaves", "alpha"})


def _group(arrays: dict[str, NDArray[Any]], prefix: str) -> dict[str, Any]:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


def is_scene_file(path: PathLike) -> bool:
    """Tells a saved scene, which is a zip archive, from a photo, whatever its name."""
    with Path(path).open("rb") as file:
        return file.read(2) == b"PK"


def _from_format_1(header: dict[str, Any], cues: dict[str, NDArray[Any]]) -> None:
    """Its settings held the weights that judge merges, which only classic models had."""
    header |= {"dpi": None, "source": "own"}
    weights = dict(header["settings"]).get("merging")
    header["settings"]["merging"] = bool(weights)
    if weights:
        header["source"], header["settings"]["ownership_trust"] = "classic", CLASSIC_TRUST
        if cues:
            cues["merge_weights"] = np.array(weights, np.float32)


def load(path: PathLike) -> Scene:
    """Read a scene that `Scene.save` wrote. A damaged or newer file is a ValueError."""
    with archive.read(path, FORMAT) as (header, arrays):
        hierarchy = Hierarchy(
            archive.take(arrays, "leaves", np.int32, (-1, -1)),
            archive.take(arrays, "merges", np.int32, (-1, 2)),
            archive.take(arrays, "levels", np.float32, (-1,)),
        )
        if not np.bincount(hierarchy.leaves.ravel())[1:].all():
            raise ValueError("a leaf has no pixel")
        cues, embedding = _group(arrays, "cues."), _group(arrays, "embedding.")
        if header["version"] == 1:
            _from_format_1(header, cues)
        return Scene(
            image=archive.take(arrays, "image", np.uint8, (*hierarchy.shape, 3)),
            hierarchy=hierarchy,
            boundaries=core.corner_levels(hierarchy.leaves, hierarchy.tree, thread_count(None)),
            order=archive.take(arrays, "order", np.float32, hierarchy.shape),
            settings=Settings(**header["settings"]),
            timings={stage: float(seconds) for stage, seconds in dict(header["timings"]).items()},
            cues=Cues(**cues, copy=False) if cues else None,
            embedding=Embedding(**embedding) if embedding else None,
            profile=arrays["profile"].tobytes() if "profile" in arrays else None,
            alpha=archive.take(arrays, "alpha", np.float32, hierarchy.shape)
            if "alpha" in arrays
            else None,
            dpi=(float(dpi[0]), float(dpi[1])) if (dpi := header["dpi"]) else None,
            source=str(header["source"]),
        )
