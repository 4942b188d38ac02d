"""Random training views: an object, framed as `extract` would frame it, with one kind of hint."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from figureground._base.types import Bytes, Floats, Mask, Shape
from figureground.extraction.boxes import Box
from figureground.models.objects import BOX, FIGURE, GROUND, PART, PRIOR, WHOLE
from figureground.training.objects import composites, prompts
from figureground.training.objects.corpus import Photo, Thing


class Task(IntEnum):
    MAIN_OBJECT, BOXED, CLICKED, SCRIBBLED, FOLLOWED, CORRECTED = range(6)


class Recipe(NamedTuple):
    share: float  # of the views
    margins: tuple[float, float]  # on each side, as shares of the object's span
    whole_frame: float  # the chance that the view is the whole photo instead
    odds: tuple[float, float, float]  # of a whole, a part and stuff; a named object has 4


_RECIPES = {
    Task.MAIN_OBJECT: Recipe(0.24, (-0.1, 0.5), 0.6, (0, 0, 0)),
    Task.BOXED: Recipe(0.24, (0.1, 0.4), 0, (1, 0.5, 0.2)),
    Task.CLICKED: Recipe(0.28, (0.1, 1.5), 0.4, (1.2, 0.25, 0.4)),
    Task.SCRIBBLED: Recipe(0.1, (0.1, 1.5), 0.3, (1, 0.8, 0.6)),
    Task.FOLLOWED: Recipe(0.14, (0.12, 0.6), 0.05, (1, 0.3, 0.1)),
}
_NAMED_ODDS = 4
_SMALL = 0.03  # of a photo: smaller objects are drawn less often
_EMPTY_SHARE = 0.1  # of the views with no hint: only ground, so that it learns to doubt
_LEAST_SPAN = 28  # pixels
_MOST_CLUTTER = 30


class View(NamedTuple):
    image: Floats  # (side, side, 3)
    hints: Bytes  # (4, side, side)
    truth: Floats
    kind: int
    weight: float
    task: Task


class Views:
    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos = photos
        # One object alone teaches little about telling objects apart.
        self._odds = np.array([min(_clutter(photo), _MOST_CLUTTER) for photo in photos], float)
        self._odds /= self._odds.sum()
        self._with_main = [photo for photo in photos if photo.main is not None]
        shares = np.array([recipe.share for recipe in _RECIPES.values()])
        shares[Task.MAIN_OBJECT] *= bool(self._with_main)
        self._shares = shares / shares.sum()

    def draw(self, side: int, random: Generator) -> View:
        for _ in range(1000):
            task = Task(random.choice(len(self._shares), p=self._shares))
            if (view := self._attempt(task, side, random)) is not None:
                return view
        raise ValueError("the photos' masks are empty, expected objects to learn from")

    def _attempt(self, task: Task, side: int, random: Generator) -> View | None:
        if (chosen := self._choose(task, random)) is None:
            return None
        pixels, thing, other = chosen
        bounds, shape = Box.around(thing.mask), thing.mask.shape
        is_empty = task == Task.MAIN_OBJECT and random.random() < _EMPTY_SHARE
        frame = beside(bounds, shape, random) if is_empty else _framing(bounds, shape, task, random)
        if frame is None:
            return None
        image, truth, nearby = _sampled(pixels, (thing.mask, other), frame, side, random)
        if is_empty:
            truth = np.zeros_like(truth)
        elif thing.named:
            image, truth = self._made_up((image, truth), task, random)
        if not is_empty and (truth > 0.5).mean() < 3e-4:
            return None
        hints = _hints(truth > 0.5, nearby > 0.5, task, random)
        # One click means the whole object, so only the corrections that follow ask for a part.
        weight = 0.5 if is_empty else float(task != Task.CLICKED or thing.kind != PART)
        return View(composites.recoloured(image, random), hints, truth, thing.kind, weight, task)

    def _choose(self, task: Task, random: Generator) -> tuple[Bytes, Thing, Mask] | None:
        """A photo, one of its objects, and the mask of any."""
        if task == Task.MAIN_OBJECT:
            photo = self._with_main[random.integers(len(self._with_main))]
            pixels = photo.pixels()
            mask = photo.main_mask(pixels.shape[:2])
            if mask is None or not mask.any():
                return None
            return pixels, Thing(mask, WHOLE, True), mask
        photo = self._photos[random.choice(len(self._photos), p=self._odds)]
        pixels = photo.pixels()
        if not (things := photo.things(pixels.shape[:2])):
            return None
        by_kind = _RECIPES[task].odds
        odds = np.array([_NAMED_ODDS if t.named else by_kind[t.kind] for t in things], float)
        odds *= [min(np.count_nonzero(t.mask) / t.mask.size / _SMALL, 1) ** 0.6 for t in things]
        chosen = things[random.choice(len(things), p=odds / odds.sum())]
        return pixels, chosen, things[random.integers(len(things))].mask

    def _made_up(self, view: composites.View, task: Task, random: Generator) -> composites.View:
        draw = random.random()
        if draw < (0.2 if task == Task.MAIN_OBJECT else 0.06):
            return composites.in_studio(*view, random)
        if draw < 0.78 or task == Task.MAIN_OBJECT:
            return view
        other: Sequence[Floats] = [planes[:, ::-1] for planes in view]
        if random.random() > 0.4 and (chosen := self._choose(Task.BOXED, random)):
            pixels, (mask, *_), _ = chosen
            frame = _framing(Box.around(mask), mask.shape, Task.BOXED, random)
            other = _sampled(pixels, (mask,), frame, len(view[1]), random)
        return composites.with_neighbour(view, (other[0], other[1]), random)


def _clutter(photo: Photo) -> int:
    return sum(1 + 2 * outline.named for outline in photo.outlines) + (photo.main is not None)


def _framing(bounds: Box, shape: Shape, task: Task, random: Generator) -> NDArray[np.float64]:
    """[[left, top], [right, bottom]] of a view."""
    corners, size, recipe = np.reshape(bounds, (2, 2)), np.array(shape[::-1]), _RECIPES[task]
    if random.random() < recipe.whole_frame:
        frame = size * (random.uniform(-0.1, 0.15, (2, 2)) * [[1], [-1]] + [[0], [1]])
        frame = [np.minimum(frame[0], corners[0]), np.maximum(frame[1], corners[1])]
        return np.clip(frame, 0, size)
    span = corners[1] - corners[0]
    span = np.maximum(span, max(span.max() / 2.5, _LEAST_SPAN))
    amounts = 0.6 * random.random() + 0.4 * random.random((2, 2))
    if task in (Task.CLICKED, Task.SCRIBBLED):
        amounts = amounts**2
    margins = recipe.margins[0] + (recipe.margins[1] - recipe.margins[0]) * amounts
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


def _sampled(
    pixels: Bytes, masks: Sequence[Mask], frame: NDArray[np.float64], side: int, random: Generator
) -> list[Floats]:
    """The photo and its masks within `frame`, slightly turned, and mirrored half of the time."""
    angle, mirror = random.normal(0, 0.07) * (random.random() < 0.6), random.choice([-1, 1])
    spans = frame[1] - frame[0]
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (mirror, 1)
    linear = turn * spans / side
    offset = frame.mean(axis=0) - linear.sum(axis=1) * side / 2
    # The transform does not antialias, so a wide view is shrunk first.
    size = np.array(pixels.shape[1::-1])
    shrunk = np.maximum(np.minimum(size * side / spans * 1.25, size), 1).astype(int)
    affine = (np.column_stack([linear, offset]) * (shrunk / size)[:, None]).ravel().tolist()

    def view(array: Bytes) -> Floats:
        small = Image.fromarray(array).resize(shrunk.tolist(), Image.Resampling.BILINEAR)
        centre = small.width // 2, small.height // 2
        fill = small.getpixel(centre) if array.ndim == 3 else 0
        turned = small.transform(
            (side, side), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR, fillcolor=fill
        )
        return np.asarray(turned) / np.float32(255)

    return [view(pixels), *((2 * view(mask * np.uint8(255)) - 0.5).clip(0, 1) for mask in masks)]


def _hints(truth: Mask, other: Mask, task: Task, random: Generator) -> Bytes:
    hints = np.zeros((4, *truth.shape), np.uint8)
    if task == Task.BOXED:
        hints[BOX] = prompts.box_around(truth, random)
    if task == Task.CLICKED or (task == Task.BOXED and random.random() < 0.06):
        prompts.mark(hints[FIGURE], truth, random)
    if task == Task.FOLLOWED:
        hints[PRIOR] = prompts.roughened(truth, other, random)
    if task == Task.SCRIBBLED:
        stroke, is_near = random.random(2) < 0.6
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
