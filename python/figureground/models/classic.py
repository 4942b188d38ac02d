"""The paper's cues: mPb for contours, and shapemes for their ownership."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from figureground import archive
from figureground._native import core
from figureground.cues import Cues, Floats
from figureground.images import Picture
from figureground.models.base import Arrays, Model
from figureground.settings import Settings

GRADIENTS = 12  # brightness, two colour channels and texture, each at three scales
SHAPEMES, DESCRIPTOR_SIZE = 64, 204
FAINTEST = 0.05  # weaker contours get no ownership
_FLANKS = 0.5  # thinning keeps this share beside the crest, which plugs its gaps at junctions
_SPREAD = 3.0  # pixels: the σ over which neighbouring answers are averaged


@dataclass(frozen=True)
class Crest:
    """Thinned mPb, and the points on it at which ownership is judged."""

    thin: Floats
    normal: Floats
    pixels: NDArray[np.int64]

    @classmethod
    def of(cls, oriented: Floats, threads: int) -> "Crest":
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

    def contours(self, picture: Picture, threads: int) -> list[Floats]:
        """mPb and the local part of gPb, each (H, W, 8)."""
        weights = self.gradient_weights[int(picture.pixels.shape[2] == 1)]
        maps = core.multiscale_contours(picture.rgb(), weights, picture.mask, threads)
        return [oriented.clip(0, 1, out=oriented) for oriented in maps]

    def detect(self, picture: Picture, threads: int) -> Cues:
        mpb, local = self.contours(picture, threads)
        crest = Crest.of(mpb, threads)
        edges = np.maximum(crest.thin, _FLANKS * core.channel_maximum(mpb, threads))
        cues = Cues(edges, self._ownership(crest, threads), oriented=local, copy=False)
        return cues.masked(picture.mask)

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
        return {
            name: getattr(self, name) for name in ("gradient_weights", "shapemes", "classifier")
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings) -> Self:
        return cls(
            settings,
            archive.take(arrays, "gradient_weights", np.float32, (2, 2, GRADIENTS)),
            archive.take(arrays, "shapemes", np.float32, (SHAPEMES, DESCRIPTOR_SIZE)),
            archive.take(arrays, "classifier", np.float32, (SHAPEMES + 1,)),
        )
