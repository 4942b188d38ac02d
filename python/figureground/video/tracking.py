"""`track`: a cutout for each frame."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from figureground._base import checks
from figureground._base.threads import thread_count
from figureground._base.types import PathLike
from figureground.extraction.assignment import Request
from figureground.extraction.cutout import Cutout
from figureground.extraction.pipeline import extract, of_mask
from figureground.extraction.window import Pyramid
from figureground.io import clips
from figureground.io.images import ImageLike, read_image
from figureground.models.loading import object_model
from figureground.models.objects import ObjectModel
from figureground.video.follower import Follower

Start = Cutout | ArrayLike


class Tracker(Iterator[Any]):
    """Yields a `Cutout` for each frame, or a list for several figures. `track` makes one."""

    def __init__(
        self,
        frames: Iterator[ImageLike],
        starts: list[Start],
        several: bool,
        model: ObjectModel | None,
        threads: int,
    ) -> None:
        self._frames, self._starts, self._several = frames, starts, several
        self._model, self._threads = model, threads
        self._followers: list[Follower] = []
        self._current: list[Cutout] = []

    def __next__(self) -> Any:
        pyramid = Pyramid(read_image(next(self._frames)))
        if not self._followers:
            request = Request(pyramid, threads=self._threads, own_model=self._model)
            found = [_first_cutout(request, start) for start in self._starts]
            self._followers, self._starts = [Follower(cutout) for cutout in found], []
        elif (shape := pyramid.picture.shape) != self._current[0].mask.shape:
            raise ValueError(
                f"a frame has shape {shape}, expected the first's {self._current[0].mask.shape}"
            )
        else:
            found = [follower.step(pyramid, self._threads) for follower in self._followers]
        self._current = _exclusive(found)
        return list(self._current) if self._several else self._current[0]

    def correct(self, index: int = 0, **hints: Any) -> Cutout:
        """Correct the frame that was yielded last, and go on from the result.

        Args:
            index: Which of several figures.
            hints: As `extract` takes them, such as `ground_points=[(row, column)]`.
        """
        if not self._current:
            raise ValueError("no frame has been yielded, expected one to correct")
        checks.integer("index", index, 0, len(self._current) - 1)
        cutout = self._current[index] = extract(
            self._current[index], threads=self._threads, **hints
        )
        self._followers[index].restart(cutout)
        return cutout


def track(
    frames: PathLike | Iterable[ImageLike],
    first: Start | Sequence[Start],
    *,
    model: ObjectModel | None = None,
    threads: int | None = None,
) -> Tracker:
    """Follow a figure through a clip. While it is hidden or gone, its mask is empty.

    Args:
        frames: A video file, a folder of pictures, or any iterable of pictures, read as it goes.
        first: The figure in the first frame: a mask, a box or a `Cutout`. Or a list of those, whose
            figures then share out the pixels.
        model: An object network from `load_model`, in place of the shipped one.
        threads: By default the available cores, up to 16. The result does not depend on it.

    >>> frames = np.full((3, 60, 80, 3), (40, 90, 200), np.uint8)
    >>> for time, picture in enumerate(frames):
    ...     picture[20:40, 30 + 2 * time : 50 + 2 * time] = 230, 60, 30
    >>> [int(cutout.mask[30].argmax()) for cutout in track(frames, (26, 16, 54, 44))]
    [30, 32, 34]
    """
    if isinstance(frames, str | os.PathLike):
        frames = clips.read_clip(frames)
    elif not isinstance(frames, Iterable) or (
        isinstance(frames, np.ndarray) and frames.ndim == 3 and frames.shape[2] <= 4
    ):
        raise TypeError(
            f"frames is one {type(frames).__name__}, expected a path or several pictures"
        )
    several = isinstance(first, list | tuple) and any(_is_start(item) for item in first[:1])
    starts: list[Any] = list(first) if several else [first]  # type: ignore[arg-type]
    return Tracker(
        iter(frames), starts, several, model and object_model(model), thread_count(threads)
    )


def _is_start(item: Any) -> bool:
    return isinstance(item, Cutout) or np.ndim(item) == 2 or np.shape(item) == (4,)


def _first_cutout(request: Request, start: Any) -> Cutout:
    shape = request.picture.shape
    if isinstance(start, Cutout):
        cutout = of_mask(request, checks.mask("first", start.mask, shape), start.confidence)
    elif np.ndim(start) == 1:
        cutout = extract(
            request.picture, box=start, model=request.own_model, threads=request.threads
        )
    else:
        cutout = of_mask(request, checks.mask("first", start, shape), confidence=1)
    if not cutout.mask.any():
        raise ValueError("first holds no figure, expected a mask, a box or a Cutout with one")
    return cutout


def _exclusive(cutouts: list[Cutout]) -> list[Cutout]:
    """A pixel that several claim goes to the surest."""
    if (
        len(cutouts) == 1
        or not (shared := np.sum([c.mask for c in cutouts], 0, np.uint8) > 1).any()
    ):
        return cutouts
    owner = np.argmax([c.probability[shared] * c.mask[shared] for c in cutouts], axis=0)
    masks = [cutout.mask.copy() for cutout in cutouts]
    for index, mask in enumerate(masks):
        mask[shared] = owner == index
    return [replace(cutout, _fixed_mask=mask) for cutout, mask in zip(cutouts, masks, strict=True)]
