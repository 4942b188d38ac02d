"""The object network mends and judges the hierarchy's proposals."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import mapped
from figureground._base.types import Labels
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.confidence import stability
from figureground.extraction.hints import Hints
from figureground.extraction.look import SIDE, Look, framing, look
from figureground.extraction.window import Window, bounded_shape
from figureground.models.objects import WHOLE
from figureground.objects.proposals import Proposal, proposals
from figureground.segmentation.scene import Scene

MIN_CONFIDENCE = 0.15

_PROPOSALS = 72
_GLANCE = 128  # the side of a first view, and of the grid on which the masks are compared
_CLICK_MARGIN, _CLOSE_MARGIN = 0.7, 0.25
_SAME_OBJECT = 0.7  # IoU
_LONE_DOUBT = 0.4  # of a mask that one proposal gave; each further one multiplies it by as much
_FULL_SHARE, _SIZE_POWER = 0.1, 0.2  # of the picture: smaller masks are less often whole objects
_FRAME_DOUBT = 0.85  # for each side of the frame that a mask reaches
_MOST_COVERED = 0.5  # of a mask, by surer ones
_CLOSER_LOOKS = 10


class Candidate(NamedTuple):
    look: Look
    confidence: float


def search(request: Request, scene: Scene, min_confidence: float) -> list[Candidate]:
    """The most confident first."""
    alone = replace(request, threads=1)
    proposed = proposals(scene.hierarchy, scene.order, _PROPOSALS)
    looks = mapped(partial(_clicked, alone, scene.hierarchy.leaves), proposed, request.threads)
    found = _distinct(request, [seen for seen in looks if seen.bounds], min_confidence)
    largest = sorted(range(len(found)), key=lambda i: -found[i].look.area)[:_CLOSER_LOOKS]
    closer = mapped(lambda i: _closer(alone, found[i].look), largest, request.threads)
    for index, seen in zip(largest, closer, strict=True):
        found[index] = found[index]._replace(look=seen)
    return found


def _clicked(request: Request, leaves: Labels, proposal: Proposal) -> Look:
    """At the proposal's deepest pixel. A click lets the network join what the hierarchy parted."""
    shape = request.picture.shape
    box = framing(proposal.box, _CLICK_MARGIN, shape)
    window = Window.of(request.pyramid, box, (_GLANCE, _GLANCE), 1)
    inside = proposal.leaves[window.nearest(leaves)]
    row, column = divmod(int((core.gaussian_blur(inside, 4, 1) * inside).argmax()), _GLANCE)
    at = window.to_picture(Box(column, row, column + 1, row + 1))
    click = (at.top + at.bottom) // 2 * shape[1] + (at.left + at.right) // 2
    return look(replace(request, hints=Hints(figure=np.array([click], np.int32))), window)


def _distinct(request: Request, looks: list[Look], min_confidence: float) -> list[Candidate]:
    """Without those that surer ones mostly cover."""
    if not looks:
        return []
    shape = request.picture.shape
    grid = Window.of(request.pyramid, frame(shape), bounded_shape(shape, _GLANCE), request.threads)
    cells = np.array([seen.seen_from(grid).ravel() > 0 for seen in looks])
    words = np.packbits(np.pad(cells, ((0, 0), (0, -cells.shape[1] % 64))), axis=1).view(np.uint64)
    shared = np.array([np.bitwise_count(words & row).sum(axis=1) for row in words], float)
    area = shared.diagonal()
    votes = (shared > _SAME_OBJECT * (area + area[:, None] - shared)).sum(axis=1)
    confidence = np.array([_wholeness(seen) for seen in looks]) * (1 - _LONE_DOUBT**votes)
    confidence *= np.minimum(area / cells.shape[1] / _FULL_SHARE, 1) ** _SIZE_POWER

    kept, taken = [], np.zeros(cells.shape[1], bool)
    for index in np.argsort(-confidence, kind="stable"):
        is_free = np.count_nonzero(cells[index] & taken) < _MOST_COVERED * area[index]
        if is_free and confidence[index] >= min_confidence:
            kept.append(Candidate(looks[index], float(confidence[index])))
            taken |= cells[index]
    return kept


def _wholeness(seen: Look) -> float:
    """What the network makes of its own mask."""
    sides = np.equal(seen.bounds or 0, frame(seen.window.picture_shape)).sum()
    expected_iou = 1 / (1 + np.exp(-seen.expected_iou))
    return float(expected_iou * seen.kinds[WHOLE] * stability(seen) * _FRAME_DOUBT**sides)


def _closer(request: Request, found: Look) -> Look:
    """A finer outline, unless the network then sees another object."""
    assert found.bounds is not None
    box = framing(found.bounds, _CLOSE_MARGIN, request.picture.shape)
    window = Window.of(request.pyramid, box, (SIDE, SIDE), 1)
    closer = look(request, window, found.seen_from(window) > 0)
    return closer if closer.agreement(found) > _SAME_OBJECT else found
