"""Cues from one small network."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from figureground._base.types import Floats
from figureground.io.picture import Picture
from figureground.models import runtime
from figureground.models.base import Arrays, CueMaps, Model
from figureground.models.cue_network import network_maps
from figureground.models.orientation import orient
from figureground.models.settings import Settings

ARCHITECTURE = "cue-network-1"

# Large images go through in tiles, which bounds the memory and the wait for Ctrl-C.
_TILE, _OVERLAP = 768, 48


def _spans(length: int) -> Iterator[tuple[slice, Floats]]:
    """Along one axis: what a tile reads, and its share of the result there.

    The network normalises each tile by itself, so neighbours differ and must fade into each other.
    """
    pieces = -(-length // _TILE)
    for start, stop in itertools.pairwise(length * i // pieces for i in range(pieces + 1)):
        first = max(start - _OVERLAP, 0)
        at = np.arange(first, min(stop + _OVERLAP, length), dtype=np.float32) + 0.5
        entered = ((at - start) / _OVERLAP + 0.5).clip(0, 1) if start > 0 else np.ones_like(at)
        left = ((at - stop) / _OVERLAP + 0.5).clip(0, 1) if stop < length else 0
        yield slice(first, stop + _OVERLAP), entered - left


@dataclass(frozen=True, eq=False)
class LearnedModel(Model):
    kind: ClassVar[str] = "learned"

    network: runtime.Network = field(repr=False)

    @property
    def architecture(self) -> str:
        return self.network.architecture

    def detect(self, picture: Picture, threads: int) -> CueMaps:
        rgb = picture.rgb8()
        if max(picture.shape) <= _TILE:
            maps = list(network_maps(self.network, rgb, threads))
        else:
            maps = [np.zeros(picture.shape + depth, np.float32) for depth in ((), (2,), (2,), ())]
            for (rows, down), (columns, across) in itertools.product(*map(_spans, picture.shape)):
                share = np.outer(down, across)
                tile = network_maps(self.network, rgb[rows, columns], threads)
                for whole, part in zip(maps, tile, strict=True):
                    whole[rows, columns] += part * (share if part.ndim == 2 else share[..., None])
        edges, normals, ownership, figure = maps
        return CueMaps(edges, ownership, orient(edges, normals, threads), figure)

    def to_arrays(self) -> Arrays:
        return self.network.weights

    @classmethod
    def from_arrays(cls, architecture: str, arrays: Arrays, settings: Settings) -> Self:
        return cls(settings, runtime.Network.from_arrays(architecture, arrays))
