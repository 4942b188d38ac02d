"""Cues from one small network."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Self

import numpy as np

from figureground._base.parallel import mapped
from figureground._base.types import Bytes, Floats
from figureground.io.picture import Picture
from figureground.models import runtime
from figureground.models.base import Arrays, CueMaps, Model
from figureground.models.cue_network import Maps, network_maps
from figureground.models.orientation import orient
from figureground.models.settings import Settings

ARCHITECTURE = "cue-network-1"

# Large images go through in tiles, which bounds the memory and the wait for Ctrl-C.
_TILE, _OVERLAP = 768, 48
_MOST_AT_ONCE = 4  # tiles, each of which takes about 100 MB

Span = tuple[slice, Floats]


def _spans(length: int) -> Iterator[Span]:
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
            tiles = list(itertools.product(*map(_spans, picture.shape)))
            # A thread for each tile keeps all busy, which a tile's two unequal views do not.
            at_once = min(threads, _MOST_AT_ONCE, len(tiles) // 2)
            weighed = partial(self._weighed_maps, rgb, threads // at_once)
            for first in range(0, len(tiles), at_once):
                group = tiles[first : first + at_once]
                for tile, parts in zip(group, mapped(weighed, group, at_once), strict=True):
                    for whole, part in zip(maps, parts, strict=True):
                        whole[tile[0][0], tile[1][0]] += part
        edges, normals, ownership, figure = maps
        return CueMaps(edges, ownership, orient(edges, normals, threads), figure)

    def _weighed_maps(self, rgb: Bytes, threads: int, tile: tuple[Span, Span]) -> Maps:
        (rows, down), (columns, across) = tile
        maps, share = (
            network_maps(self.network, rgb[rows, columns], threads),
            np.outer(down, across),
        )
        for values in maps:
            values *= share if values.ndim == 2 else share[..., None]
        return maps

    def to_arrays(self) -> Arrays:
        return self.network.packed()

    @classmethod
    def from_arrays(cls, architecture: str, arrays: Arrays, settings: Settings) -> Self:
        return cls(settings, runtime.Network.from_arrays(architecture, arrays))
