"""The cues of Maire 2010: mPb for contours, and shapemes for their ownership."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground._base.types import Floats
from figureground.io import archive
from figureground.io.picture import Picture
from figureground.models.base import Arrays, CueMaps, Model
from figureground.models.settings import Settings

ARCHITECTURE = "mpb-shapemes-1"
MERGE_WEIGHTS = (13 + 1) * (12 + 1) + 12  # see regroup.hpp
GRADIENTS = 12  # brightness, two colour channels and texture, each at three scales
SHAPEMES, DESCRIPTOR_SIZE = 64, 204
FAINTEST = 0.05  # weaker contours get no ownership
_FLANKS = 0.5  # thinning keeps this share beside the crest, which plugs its gaps at junctions
_SPREAD = 3.0  # pixels: the σ over which neighbouring answers are averaged
_SHAPES: dict[str, tuple[int, ...]] = {
    "gradient_weights": (2, 2, GRADIENTS),
    "shapemes": (SHAPEMES, DESCRIPTOR_SIZE),
    "classifier": (SHAPEMES + 1,),
    "merge_weights": (MERGE_WEIGHTS,),
}


@dataclass(frozen=True)
class Crest:
    """Thinned mPb, and the points on it at which ownership is judged."""

    thin: Floats
    normal: Floats
    pixels: NDArray[np.int64]

    @classmethod
    def of(cls, oriented: Floats, threads: int) -> Crest:
        thin, normal = core.thin_contours(oriented, threads)
        # Neighbours on a contour have nearly the same surroundings, so two in five will do.
        rows, columns = np.divmod(np.flatnonzero(thin > FAINTEST), thin.shape[1])
        chosen = (rows + 2 * columns) % 5 < 2
        return cls(thin, normal, rows[chosen] * thin.shape[1] + columns[chosen])

    @property
    def normals(self) -> Floats:
        """(n, 2) unit vectors (row, column)."""
        angles = self.normal.ravel()[self.pixels]
        return np.column_stack([np.sin(angles), np.cos(angles)])

    def features(self, shapemes: Floats, threads: int) -> Floats:
        """(n, K + 1), odd in the normal: the shapeme similarities, and how far it points down."""
        shapes = core.shapeme_features(self.thin, self.normal, self.pixels, shapemes, threads)
        return np.column_stack([shapes, self.normals[:, 0]])


@dataclass(frozen=True, eq=False)
class ClassicModel(Model):
    kind: ClassVar[str] = "classic"

    #: (2, 2, 12): for colour and grey photos, the gradients' weights in mPb and in gPb
    gradient_weights: Floats = field(repr=False)
    shapemes: Floats = field(repr=False)  #: (64, 204)
    classifier: Floats = field(repr=False)  #: (65,): log-odds that the normal points at the figure
    merge_weights: Floats | None = field(default=None, repr=False)  #: (194,); see `regroup`

    @property
    def architecture(self) -> str:
        return ARCHITECTURE

    def contours(self, picture: Picture, threads: int) -> list[Floats]:
        """mPb and the local part of gPb, each (H, W, 8)."""
        weights = self.gradient_weights[int(picture.pixels.shape[2] == 1)]
        maps = core.multiscale_contours(picture.rgb(), weights, picture.mask, threads)
        return [oriented.clip(0, 1, out=oriented) for oriented in maps]

    def detect(self, picture: Picture, threads: int) -> CueMaps:
        mpb, local = self.contours(picture, threads)
        crest = Crest.of(mpb, threads)
        edges = np.maximum(crest.thin, _FLANKS * core.channel_maximum(mpb, threads))
        ownership = self._ownership(crest, threads)
        return CueMaps(edges, ownership, local, merge_weights=self.merge_weights)

    def _ownership(self, crest: Crest, threads: int) -> Floats:
        # einsum, unlike BLAS, sums in one order whatever the number of threads.
        f = np.tanh(np.einsum("ij,j", crest.features(self.shapemes, threads), self.classifier) / 2)
        votes = np.zeros((crest.thin.size, 3), np.float32)
        strength = crest.thin.ravel()[crest.pixels, None]
        votes[crest.pixels] = (
            np.column_stack([f[:, None] * crest.normals, np.ones_like(f)]) * strength
        )
        votes = core.gaussian_blur(votes.reshape(*crest.thin.shape, 3), _SPREAD, threads)
        weight = votes[..., 2] + 1e-6
        return np.dstack([votes[..., 0] / weight, votes[..., 1] / weight])

    def to_arrays(self) -> Arrays:
        return {name: array for name in _SHAPES if (array := getattr(self, name)) is not None}

    @classmethod
    def from_arrays(cls, architecture: str, arrays: Arrays, settings: Settings) -> Self:
        names = [name for name in _SHAPES if name in arrays or name != "merge_weights"]
        return cls(settings, *(archive.take(arrays, n, np.float32, _SHAPES[n]) for n in names))
