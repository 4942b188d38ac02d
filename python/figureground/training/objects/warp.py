"""From a frame within a photo to a square view, slightly turned, and mirrored half of the time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from figureground._base.types import Bytes, Floats, Mask


def _turn(angle: float) -> NDArray[np.float64]:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


@dataclass(frozen=True)
class Warp:
    affine: NDArray[np.float64]  # (2, 3), from the view's (x, y) to the photo's
    side: int

    @classmethod
    def random(cls, frame: NDArray[np.float64], side: int, random: Generator) -> Self:
        """`frame` is [[left, top], [right, bottom]]."""
        angle, mirror = (
            random.normal(0, 0.07) * (random.random() < 0.6),
            int(random.choice([-1, 1])),
        )
        return cls._centred(_turn(angle) * (mirror, 1) * (frame[1] - frame[0]), frame, side)

    @classmethod
    def askew(cls, frame: NDArray[np.float64], side: int, random: Generator) -> Self:
        """Narrowed, and at any angle: like a spoon or a ski, it fills little of its box."""
        spans = frame[1] - frame[0]
        spans[spans.argmin()] *= random.uniform(1, 2.2)
        return cls._centred(spans[:, None] * _turn(random.uniform(-np.pi, np.pi)), frame, side)

    @classmethod
    def _centred(cls, axes: NDArray[np.float64], frame: NDArray[np.float64], side: int) -> Self:
        """The columns of `axes` are the view's top and left sides, in the photo."""
        return cls(np.column_stack([axes / side, frame.mean(axis=0) - axes.sum(axis=1) / 2]), side)

    def photo(self, pixels: Bytes) -> Bytes:
        return self._smooth(pixels, tuple(pixels[len(pixels) // 2, pixels.shape[1] // 2].tolist()))

    def mask(self, mask: Mask) -> Floats:
        return (self._smooth(mask * np.uint8(255), 0) * np.float32(2 / 255) - 0.5).clip(0, 1)

    def labels(self, labels: Bytes) -> Bytes:
        size, affine = (self.side, self.side), self.affine.ravel().tolist()
        return np.asarray(Image.fromarray(labels).transform(size, Image.Transform.AFFINE, affine))

    def _smooth(self, array: Bytes, fill: int | tuple[int, ...]) -> Bytes:
        # The transform does not antialias, so a wide view is shrunk first.
        factors = np.maximum(np.linalg.norm(self.affine[:, :2], axis=1) + 0.3, 1).astype(int)
        small = Image.fromarray(array).reduce(tuple(factors.tolist()))
        size, affine = (self.side, self.side), (self.affine / factors[:, None]).ravel().tolist()
        bilinear = Image.Resampling.BILINEAR
        return np.asarray(small.transform(size, Image.Transform.AFFINE, affine, bilinear, 1, fill))
