"""A photo's objects, packed so that many photos' fit in memory and a view unpacks only its own."""

import zlib
from typing import NamedTuple, Self

import numpy as np

from figureground._base.types import Bytes, Mask, Shape
from figureground.extraction.boxes import Box
from figureground.models.objects import WHOLE
from figureground.training.objects.corpus import Photo, Thing

_MOST_INSTANCES = 254  # the last label is for one that is pasted in
_LEAST_VISIBLE = 0.4  # of an object under smaller ones; with less it is their group or their twin


class Entry(NamedTuple):
    bits: Bytes
    shape: Shape
    bounds: Box
    share: float  # of the photo
    kind: int
    named: bool

    @classmethod
    def of(cls, thing: Thing) -> Self:
        mask = thing.mask
        share = float(np.count_nonzero(mask)) / mask.size
        return cls(np.packbits(mask), mask.shape, Box.around(mask), share, thing.kind, thing.named)

    def mask(self) -> Mask:
        rows, columns = self.shape
        return np.unpackbits(self.bits, count=rows * columns).reshape(self.shape).view(bool)


class Catalogue(NamedTuple):
    shape: Shape
    entries: list[Entry]
    main: Entry | None
    packed_instances: bytes

    @classmethod
    def of(cls, photo: Photo, shape: Shape) -> Self:
        entries, mask = [Entry.of(thing) for thing in photo.things(shape)], photo.main_mask(shape)
        main = None if mask is None or not mask.any() else Entry.of(Thing(mask, WHOLE, True))
        named = sorted((entry for entry in entries if entry.named), key=lambda entry: entry.share)
        labels = np.zeros(shape, np.uint8)
        for number, entry in enumerate(named[-_MOST_INSTANCES:], 1):
            if (visible := entry.mask() & (labels == 0)).mean() > _LEAST_VISIBLE * entry.share:
                labels[visible] = number
        return cls(shape, entries, main, zlib.compress(labels.tobytes(), 1))

    def instances(self) -> Bytes:
        """A label for each named object, and 0 elsewhere."""
        return np.frombuffer(zlib.decompress(self.packed_instances), np.uint8).reshape(self.shape)
