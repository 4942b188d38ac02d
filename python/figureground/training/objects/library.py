"""The photos that views are drawn from."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from figureground._base.types import Bytes
from figureground.training.objects.catalogue import Catalogue
from figureground.training.objects.corpus import Photo

_MOST_CLUTTER = 30
_CATALOGUES = 20_000  # kept in memory, each of about 200 kB


def _clutter(photo: Photo) -> int:
    return sum(1 + 3 * outline.named for outline in photo.outlines) + (photo.main is not None)


class Library:
    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos = photos
        # One object alone teaches little about telling objects apart.
        self._ends = np.cumsum([min(_clutter(photo), _MOST_CLUTTER) for photo in photos])
        self._with_main = [n for n, photo in enumerate(photos) if photo.main is not None]
        self._catalogues: dict[int, Catalogue] = {}

    @property
    def has_main_objects(self) -> bool:
        return bool(self._with_main)

    def cluttered(self, random: Generator) -> tuple[Bytes, Catalogue]:
        """Any photo, the likelier the more objects it has."""
        drawn = random.integers(self._ends[-1])
        return self._opened(int(np.searchsorted(self._ends, drawn, "right")))

    def with_main_object(self, random: Generator) -> tuple[Bytes, Catalogue]:
        return self._opened(self._with_main[random.integers(len(self._with_main))])

    def catalogue_all(self) -> None:
        for number in range(min(len(self._photos), _CATALOGUES)):
            self._opened(number)

    def _opened(self, number: int) -> tuple[Bytes, Catalogue]:
        pixels, catalogue = self._photos[number].pixels(), self._catalogues.get(number)
        catalogue = catalogue or Catalogue.of(self._photos[number], pixels.shape[:2])
        if len(self._catalogues) < _CATALOGUES:
            self._catalogues[number] = catalogue
        return pixels, catalogue
