"""Random training views: an object, framed as `extract` would frame it, with one kind of hint."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from figureground._base.types import Bytes, Floats, Mask, Shape
from figureground.extraction.boxes import Box
from figureground.models.objects import BOX, FIGURE, GROUND, PART, PRIOR, WHOLE
from figureground.training.objects import composites, detection, prompts, surveys
from figureground.training.objects.catalogue import Catalogue, Entry
from figureground.training.objects.corpus import Photo
from figureground.training.objects.library import Library
from figureground.training.objects.warp import Warp


class Task(IntEnum):
    MAIN_OBJECT, BOXED, CLICKED, SCRIBBLED, FOLLOWED, SURVEYED, CORRECTED = range(7)


class Recipe(NamedTuple):
    share: float  # of the views
    margins: tuple[float, float]  # on each side, as shares of the object's span
    whole_frame: float  # the chance that the view is the whole photo instead
    odds: tuple[float, float, float]  # of a whole, a part and stuff; a named object has 4


_RECIPES = {
    Task.MAIN_OBJECT: Recipe(0.22, (-0.1, 0.5), 0.6, (0, 0, 0)),
    Task.BOXED: Recipe(0.29, (0.1, 0.4), 0, (1, 0.5, 0.2)),
    Task.CLICKED: Recipe(0.42, (0.1, 1.5), 0.3, (1.2, 0.2, 0.4)),
    Task.SCRIBBLED: Recipe(0.07, (0.1, 1.5), 0.3, (1, 0.8, 0.6)),
    Task.FOLLOWED: Recipe(0.08, (0.12, 0.6), 0.05, (1, 0.3, 0.1)),
}
_SURVEYED_SIDES, _SURVEYED_SHARES = (160, 256, 384), (0.06, 0.2, 0.45)
_NAMED_ODDS = 4
_SMALL = 0.03  # of a photo: smaller objects are drawn less often
_EMPTY_SHARE = 0.1  # of the views with no hint: only ground, so that it learns to doubt
_DISTANT_SHARE, _ASKEW_SHARE = 0.15, 0.12  # of the views with a hint
_PAIR_SHARE = 0.3  # of the boxed views with a pasted neighbour
_LEAST_SPAN = 28  # pixels
_CLOSE_UP_SHARE, _CLOSE_UP_MARGINS = 0.18, (-0.2, 0.1)  # of boxed views: the object fills the photo


class View(NamedTuple):
    image: Bytes  # (side, side, 3)
    hints: Bytes  # (4, side, side)
    truth: Bytes  # alpha
    kind: int
    weight: float
    detections: Floats  # see `detection.targets`
    task: int


class Views:
    def __init__(self, photos: Sequence[Photo]) -> None:
        self.library = Library(photos)
        shares = np.array([recipe.share for recipe in _RECIPES.values()])
        shares[Task.MAIN_OBJECT] *= self.library.has_main_objects
        self._shares = shares / shares.sum()

    def draw(self, side: int, random: Generator) -> View:
        if random.random() < np.interp(side, _SURVEYED_SIDES, _SURVEYED_SHARES):
            image, instances = surveys.survey(self.library, side, random)
            blank, boxes = np.zeros((4, side, side), np.uint8), detection.targets(instances)
            return View(image, blank, blank[0], WHOLE, 0.0, boxes, Task.SURVEYED)
        for _ in range(1000):
            task = Task(random.choice(len(self._shares), p=self._shares))
            if (view := self._attempt(task, side, random)) is not None:
                return view
        raise ValueError("the photos' masks are empty, expected objects to learn from")

    def _attempt(self, task: Task, side: int, random: Generator) -> View | None:
        if (chosen := self._choose(task, random)) is None:
            return None
        pixels, catalogue, entry = chosen
        bounds, shape = entry.bounds, catalogue.shape
        is_empty = task == Task.MAIN_OBJECT and random.random() < _EMPTY_SHARE
        frame = beside(bounds, shape, random) if is_empty else _framing(bounds, shape, task, random)
        if frame is None:
            return None
        is_askew = task != Task.MAIN_OBJECT and random.random() < _ASKEW_SHARE
        warp = (Warp.askew if is_askew else Warp.random)(frame, side, random)
        image, instances = warp.photo(pixels), warp.labels(catalogue.instances())
        truth = np.zeros((side, side), np.float32) if is_empty else warp.mask(entry.mask())
        if entry.named and not is_empty:
            image, truth, instances = self._made_up(image, truth, instances, task, random)
        if not is_empty and (truth > 0.5).mean() < 3e-4:
            return None
        other = catalogue.entries[random.integers(len(catalogue.entries))]
        nearby = warp.mask(other.mask()) if task == Task.FOLLOWED else truth
        hints = _hints(truth > 0.5, nearby > 0.5, task, random)
        # One click means the whole object, so only the corrections that follow ask for a part.
        weight = 0.5 if is_empty else float(task != Task.CLICKED or entry.kind != PART)
        if task != Task.MAIN_OBJECT and random.random() < _DISTANT_SHARE:
            image = composites.from_afar(image, random)
        alpha, boxes = (255 * truth + 0.5).astype(np.uint8), detection.targets(instances)
        return View(np.array(image), hints, alpha, entry.kind, weight, boxes, task)

    def _choose(self, task: Task, random: Generator) -> tuple[Bytes, Catalogue, Entry] | None:
        """A photo, its objects, and one of them."""
        is_main = task == Task.MAIN_OBJECT or (task == Task.BOXED and random.random() < 0.1)
        if is_main and self.library.has_main_objects:
            pixels, catalogue = self.library.with_main_object(random)
            return catalogue.main and (pixels, catalogue, catalogue.main)
        pixels, catalogue = self.library.cluttered(random)
        if not (entries := catalogue.entries):
            return None
        by_kind = _RECIPES[task].odds
        odds = np.array([_NAMED_ODDS if e.named else by_kind[e.kind] for e in entries], float)
        odds *= [min(entry.share / _SMALL, 1) ** 0.4 for entry in entries]
        return pixels, catalogue, entries[random.choice(len(entries), p=odds / odds.sum())]

    def _made_up(
        self, pixels: Bytes, truth: Floats, instances: Bytes, task: Task, random: Generator
    ) -> tuple[Bytes, Floats, Bytes]:
        draw = random.random()
        in_studio = draw < (0.2 if task == Task.MAIN_OBJECT else 0.05)
        is_leafy = draw > (0.96 if task in (Task.MAIN_OBJECT, Task.BOXED) else 0.99)
        if not (in_studio or is_leafy) and (draw < 0.76 or task == Task.MAIN_OBJECT):
            return pixels, truth, instances
        image = np.divide(pixels, 255, dtype=np.float32)
        if in_studio:
            image, truth = composites.in_studio(image, truth, random)
            instances = (truth > 0.5).view(np.uint8)
        elif is_leafy:
            image, truth = composites.with_leaves(image, truth, random)
        else:
            other = image[:, ::-1], truth[:, ::-1]
            if random.random() > 0.4 and (chosen := self._choose(Task.BOXED, random)):
                photo, catalogue, entry = chosen
                frame = _framing(entry.bounds, catalogue.shape, Task.FOLLOWED, random)
                warp = Warp.random(frame, len(truth), random)
                other = np.divide(warp.photo(photo), 255, dtype=np.float32), warp.mask(entry.mask())
            image, truth, added = composites.with_neighbour((image, truth), other, random)
            instances = np.where(added > 0.5, np.uint8(255), instances)
            if task == Task.BOXED and random.random() < _PAIR_SHARE:
                truth = _paired(truth, added)
        return (255 * image).round().astype(np.uint8), truth, instances


def _paired(truth: Floats, added: Floats) -> Floats:
    """Both, if only both fill their box: a plant and its pot, or two friends."""
    if (truth > 0.5).any():
        both = np.minimum(truth + added, 1)
        if Box.around(both > 0.5).area > 1.2 * Box.around(truth > 0.5).area:
            return both
    return truth


def _framing(bounds: Box, shape: Shape, task: Task, random: Generator) -> NDArray[np.float64]:
    """[[left, top], [right, bottom]] of a view."""
    corners, size, recipe = np.reshape(bounds, (2, 2)), np.array(shape[::-1]), _RECIPES[task]
    if random.random() < recipe.whole_frame:
        frame = size * (random.uniform(-0.1, 0.15, (2, 2)) * [[1], [-1]] + [[0], [1]])
        first, last = np.minimum(frame[0], corners[0]), np.maximum(frame[1], corners[1])
        return np.array([first, last]).clip(0, size)
    span = corners[1] - corners[0]
    span = np.maximum(span, max(span.max() / 2.5, _LEAST_SPAN))
    amounts = 0.6 * random.random() + 0.4 * random.random((2, 2))
    if task in (Task.CLICKED, Task.SCRIBBLED):
        amounts = amounts**2
    is_close_up = task == Task.BOXED and random.random() < _CLOSE_UP_SHARE
    margins = np.interp(amounts, (0, 1), _CLOSE_UP_MARGINS if is_close_up else recipe.margins)
    return np.clip(corners.mean(axis=0) + span * (0.5 + margins) * [[-1], [1]], 0, size)


def beside(bounds: Box, shape: Shape, random: Generator) -> NDArray[np.float64] | None:
    """A view of the ground on one side of the object, if there is room."""
    frame, side = np.array([0.0, 0, shape[1], shape[0]]), random.integers(4)
    frame[side ^ 2] = bounds[side]
    spans = frame[2:] - frame[:2]
    if spans.min() < 0.25 * min(shape):
        return None
    spare = np.maximum(spans - 1.6 * spans.min(), 0)
    start = frame[:2] + random.random() * spare
    return np.array([start, start + spans - spare])


def _hints(truth: Mask, other: Mask, task: Task, random: Generator) -> Bytes:
    hints = np.zeros((4, *truth.shape), np.uint8)
    if task == Task.BOXED:
        hints[BOX] = prompts.box_around(truth, random)
    if task == Task.CLICKED or (task == Task.BOXED and random.random() < 0.06):
        prompts.mark(hints[FIGURE], truth, random)
    if task == Task.FOLLOWED:
        hints[PRIOR] = prompts.roughened(truth, other, random)
    if task == Task.SCRIBBLED:
        stroke, is_near = (random.random(2) < 0.6).tolist()
        ground = ~truth & (ndimage.maximum_filter(truth, len(truth) // 3) if is_near else True)
        for plane, region, chance in (
            (FIGURE, truth, 1),
            (FIGURE, truth, 0.7),
            (GROUND, ground, 0.85),
            (GROUND, ground, 0.6),
        ):
            if random.random() < chance:
                prompts.mark(hints[plane], region, random, stroke=stroke)
    return hints
