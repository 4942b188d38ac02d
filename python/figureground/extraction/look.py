"""One pass of the object network over one view of a picture."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Mask, Shape
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.window import Window
from figureground.models import objects
from figureground.models.cue_network import STRIDE

GLANCE, SIDE = 160, 256  # sides of the network's view: for a first look, and at most
SURELY_GROUND = -12.0  # log-odds

_ENLARGEMENT = 1.1
_DOUBT = 2.0  # log-odds, on either side of the threshold
_LEAST_SPAN = 28  # pixels, and
_MOST_ELONGATION = 2.5  # of an object, as the training views framed it
_CLICK_DENSITY = 0.13  # under a blur of 2 pixels a line has 0.2, and a lone pixel 0.04
_MOST_CLICKS = 64
_ROOM_IN_BOX, _LEAST_CUT = 0.15, 0.15  # of a box: from a side inwards, and along it
_BEYOND = 2  # pixels outside a side
_SAME_COLOUR = 32  # grey levels
_MOST_COARSER = 6  # a look at a view this many times as wide adds nothing


@dataclass(frozen=True, eq=False)
class Look:
    window: Window
    log_odds: Floats  # on the window's grid
    expected_iou: float  # the network's own, as log-odds
    kinds: Floats
    detections: objects.Detections | None = None

    @cached_property
    def mask(self) -> Mask:
        return self.log_odds > 0

    @cached_property
    def bounds(self) -> Box | None:
        """Of the object, in the picture."""
        return self.window.to_picture(Box.around(self.mask)) if self.mask.any() else None

    @cached_property
    def area(self) -> float:
        """Of the object, in the picture's pixels."""
        return np.count_nonzero(self.mask) / self.mask.size * self.window.box.area

    @property
    def stability(self) -> float:
        """How little the mask hangs on its threshold, from 0 to 1."""
        sure, possible = (np.count_nonzero(self.log_odds > s * _DOUBT) for s in (1, -1))
        return int(sure) / max(int(possible), 1)

    @property
    def cut_sides(self) -> int:
        """Those of the view that the object runs into, but for the picture's own."""
        is_inner = np.not_equal(self.window.box, frame(self.window.picture_shape))
        return int((np.equal(self.bounds or -1, self.window.box) & is_inner).sum())

    def seen_from(self, window: Window, unseen: float = SURELY_GROUND) -> Floats:
        """The log-odds on another window's grid."""
        if (window.box, window.shape) == (self.window.box, self.window.shape):
            return self.log_odds
        own, scale = self.window.box, np.divide(self.window.shape, self.window.box.shape)[::-1]
        extent = ((np.reshape(window.box, (2, 2)) - own[:2]) * scale).ravel().tolist()
        moved = Image.fromarray(self.log_odds).transform(
            window.shape[::-1],
            Image.Transform.EXTENT,
            extent,
            Image.Resampling.BILINEAR,
            fillcolor=unseen,
        )
        return np.asarray(moved)

    def covers(self, box: Box, shape: tuple[int, ...]) -> Mask:
        """The mask at the centres of a coarse grid over a box of the picture."""
        own, places, seen = self.window.box, [], []
        for axis in (0, 1):
            centres = (np.arange(shape[axis]) + 0.5) * box.shape[axis] / shape[axis]
            shares = (centres + box[1 - axis] - own[1 - axis]) / own.shape[axis]
            places.append((shares * self.mask.shape[axis]).astype(np.intp))
            seen.append((shares >= 0) & (shares < 1))
        found = self.mask.take(places[0], 0, mode="clip").take(places[1], 1, mode="clip")
        return found & seen[0][:, None] & seen[1]

    def agreement(self, other: Look) -> float:
        """The IoU of the two masks."""
        shared = float(np.count_nonzero(self.mask & (other.seen_from(self.window) > 0)))
        shared *= self.window.box.area / self.mask.size
        return min(shared / max(self.area + other.area - shared, 1e-9), 1)

    def up_to_cut(self, box: Box) -> Look:
        """The network expects room in a box, and stops short of a side that cuts the object."""
        log_odds, within = self.log_odds.copy(), np.zeros(self.window.shape, bool)
        within[self.window.to_grid(box).slices] = True
        for turns in range(4):
            odds, pixels = np.rot90(log_odds, turns), np.rot90(self.window.pixels, turns)
            left, top, right, bottom = Box.around(np.rot90(within, turns))
            if top < _BEYOND:
                continue
            inset = top + round(_ROOM_IN_BOX * (bottom - top))
            strip = pixels[top - _BEYOND : inset + 1, left:right].astype(np.int16)
            goes_on = (np.abs(strip - strip[-1]).max(axis=(0, 2)) < _SAME_COLOUR) & (
                odds[inset, left:right] > 0
            )
            if goes_on.mean() > _LEAST_CUT:
                odds[top:inset, left:right][:, goes_on] = odds[inset, left:right][goes_on]
        return replace(self, log_odds=log_odds)

    def averaged(self, *others: Look) -> Look:
        """With other looks, where they saw too; each counts by the IoU that it expects."""
        looks = [
            self,
            *(o for o in others if o.window.box.area < _MOST_COARSER**2 * self.window.box.area),
        ]
        expected = np.array([look.expected_iou for look in looks], np.float32)
        votes = np.array([look.seen_from(self.window, np.nan) for look in looks])
        weights = np.exp(expected - expected.max())[:, None, None] * ~np.isnan(votes)
        log_odds = (weights * np.nan_to_num(votes, copy=False)).sum(axis=0) / weights.sum(axis=0)
        return replace(self, log_odds=log_odds, expected_iou=float(expected.mean()))


def framing(box: Box, margin: float, shape: Shape) -> Box:
    """A view around `box`, with `margin` of its span on each side."""
    spans = np.array(box.shape[::-1])
    half = np.maximum(spans, max(spans.max() / _MOST_ELONGATION, _LEAST_SPAN)) * (0.5 + margin)
    centre = np.add(box[:2], box[2:]) / 2
    return Box(
        *np.r_[np.floor(centre - half), np.ceil(centre + half)].astype(int).tolist()
    ).clipped(shape)


def fitting_side(box: Box, most: int = SIDE) -> int:
    """A small box gets a small view: more pixels would only add blur, and time."""
    enough = STRIDE * math.ceil(_ENLARGEMENT * math.sqrt(box.area) / STRIDE)
    return min(max(enough, GLANCE), most)


def view(request: Request, box: Box, side: int | None = None) -> Window:
    side = side or fitting_side(box)
    return Window.of(request.pyramid, box, (side, side), request.threads)


def look(
    request: Request, window: Window, prior: Mask | None = None, *, mirrored: bool = False
) -> Look:
    """`prior` is an earlier mask, on the window's grid."""
    hints, planes = request.hints, np.zeros((4, *window.shape), np.uint8)
    if hints.box is not None:
        planes[objects.BOX][window.to_grid(hints.box).slices] = 1
    for plane, marks in ((objects.FIGURE, hints.figure), (objects.GROUND, hints.ground)):
        if marks.size:
            planes[plane] = _strokes(window.marked(marks))
    if prior is not None:
        planes[objects.PRIOR] = prior
    step = -1 if mirrored else 1
    pixels, planes = (
        np.ascontiguousarray(window.pixels[:, ::step]),
        np.ascontiguousarray(planes[..., ::step]),
    )
    log_odds, expected_iou, kinds, found = request.model.predict(pixels, planes, request.threads)
    log_odds = np.ascontiguousarray(log_odds[:, ::step])
    return Look(window, log_odds, expected_iou, kinds, found.mirrored() if mirrored else found)


def _strokes(marked: Mask) -> Bytes:
    """Marks as the network knows them: lines a few pixels wide, and a disc for a lone pixel."""
    if not marked.any():
        return marked.view(np.uint8)
    values = marked.astype(np.float32)
    plane = (core.gaussian_blur(values, 1, 1) > 0.1).view(np.uint8)
    lone = np.argwhere(marked & (core.gaussian_blur(values, 2, 1) < _CLICK_DENSITY))
    for place in (lone[:: 1 + len(lone) // _MOST_CLICKS] + 0.5) / marked.shape:
        objects.draw_click(plane, *place)
    return plane
