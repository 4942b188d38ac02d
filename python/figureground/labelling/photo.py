"""An open photo, and what clicks and steps along its hierarchy make of an object."""

import io
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from PIL import Image

from figureground._base.threads import thread_count
from figureground._base.types import Mask
from figureground.drawing import panels
from figureground.extraction.assignment import Request
from figureground.extraction.cutout import Cutout
from figureground.extraction.pipeline import extract, of_mask
from figureground.extraction.window import Pyramid
from figureground.io import polygons, records
from figureground.io.images import read_image
from figureground.io.picture import Picture, sampled
from figureground.labelling import growing
from figureground.labelling.work import Click, Thing, packed, unpacked
from figureground.segmentation.hierarchy import Hierarchy
from figureground.segmentation.pipeline import segment

_LONGEST_SIDE = 2400  # pixels, in the page; masks have the photo's own size


class Photo:
    def __init__(self, path: str, threads: int | None) -> None:
        self.path, self.stamp, self.sha256 = path, records.stamp(path), records.digest(path)
        self._picture = read_image(path)
        self.shape = self._picture.shape
        self.shown_shape = panels.shrunk_to_fit(self.shape, _LONGEST_SIDE)
        self._request = Request(Pyramid(self._picture), threads=thread_count(threads))
        self._latest: tuple[Thing, Cutout] | None = None  # its analysis speeds up the next click
        self._outlines: dict[str, list[list[int]]] = {}

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return segment(self._picture, threads=self._request.threads).hierarchy

    def jpeg(self) -> bytes:
        shown = panels.photo(self._picture.rgb8(), self._picture.profile, self.shown_shape)
        if (kept := self._picture.mask) is not None:
            shown.paste("grey", mask=Image.fromarray(~sampled(kept, self.shown_shape)))
        shown.save(file := io.BytesIO(), "JPEG", quality=92, subsampling=0)
        return file.getvalue()

    def outlines(self, things: Sequence[Thing]) -> list[list[list[int]]]:
        """For each object, its polygons as x, y, x, y… in a picture of `shown_shape`."""
        self._outlines = {t.runs: self._outlines.get(t.runs) or self._traced(t) for t in things}
        return [self._outlines[thing.runs] for thing in things]

    def _traced(self, thing: Thing) -> list[list[int]]:
        shown = sampled(unpacked(thing.runs, self.shape), self.shown_shape)
        return [polygon.ravel().tolist() for polygon in polygons.outlines(shown)]

    def cutout(self, thing: Thing) -> Cutout:
        return of_mask(self._request, unpacked(thing.runs, self.shape), 1)

    def clicked(self, thing: Thing | None, click: Click) -> Thing:
        """The object under a click, or `thing` corrected by it."""
        clicks: tuple[Click, ...]
        start: Picture | Cutout
        if thing is None:
            if not click[2]:
                raise ValueError("the click is off an object, expected the first to be on it")
            clicks, start = (click,), self._picture
        else:
            earlier = _obeyed(thing.clicks, unpacked(thing.runs, self.shape))
            clicks = (*(other for other in earlier if other[:2] != click[:2]), click)
            is_latest = self._latest is not None and self._latest[0] == replace(thing, name="")
            start = self._latest[1] if self._latest and is_latest else self.cutout(thing)
        cutout = extract(
            start,
            figure_points=[(row, column) for row, column, is_on in clicks if is_on],
            ground_points=[(row, column) for row, column, is_on in clicks if not is_on],
            threads=self._request.threads,
        )
        if not cutout.mask.any():
            raise ValueError("that click would leave nothing of the object; delete it instead")
        runs = packed(cutout.mask)
        self._latest = Thing(runs, runs, clicks), cutout
        return replace(self._latest[0], name=thing.name if thing else "")

    def resized(self, thing: Thing, step: int) -> Thing:
        """Steps count from the last click's mask, so that one down takes back one up."""
        clicked, growth = unpacked(thing.clicked_runs, self.shape), thing.growth + step
        inside = [click[:2] for click in _obeyed(thing.clicks, clicked) if click[2]]
        point = inside[0] if inside else _middle(clicked)
        if (mask := growing.resized(self._hierarchy, clicked, point, growth)) is None:
            raise ValueError(f"there is no {'larger' if step > 0 else 'smaller'} region here")
        return replace(thing, runs=packed(mask), growth=growth)


def _obeyed(clicks: Sequence[Click], mask: Mask) -> list[Click]:
    """Growing or shrinking overrules the others."""
    return [click for click in clicks if mask[click[:2]] == click[2]]


def _middle(mask: Mask) -> tuple[int, int]:
    pixels = np.flatnonzero(mask)
    return divmod(int(pixels[len(pixels) // 2]), mask.shape[1])
