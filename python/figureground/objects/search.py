"""The object network mends and judges the hierarchy's proposals."""

import itertools
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import mapped
from figureground._base.types import Floats, Labels, Mask
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.confidence import stability
from figureground.extraction.hints import Hints
from figureground.extraction.look import SIDE, SURELY_GROUND, Look, framing, look, view
from figureground.extraction.selection import select
from figureground.extraction.window import Window, bounded_shape
from figureground.models.objects import WHOLE
from figureground.objects.proposals import Proposal, proposals
from figureground.segmentation.scene import Scene

MIN_CONFIDENCE = 0.05

_CLICKED, _BOXED, _CLOSER_LOOKS = 48, 12, 8
_GLANCE, _GRID = 160, 96  # the sides of a first view, and of the grid on which masks are compared
_CLICK_MARGIN, _CLOSE_MARGIN = 0.7, 0.25
_SAME_OBJECT = 0.7  # IoU
_LONE_DOUBT = 0.55  # of a mask that one look gave; each further one multiplies it by as much
_FULL_SHARE, _SIZE_POWER = 0.1, 0.14  # of the picture: smaller masks are less often whole objects
_FRAME_DOUBT = 0.7  # for each side of the frame that a mask reaches
_CLEAR_OUTLINE = 0.5  # a mean level of the hierarchy
_FAINT, _CLOSED_OUTLINE = 0.05, 0.8  # a level, and the share of an outline that should be above it
_MOST_COVERED = 0.5  # of a mask, by surer ones
_BOXED_ODDS, _MAIN_ODDS = 0.6, 2.2  # beside a click's 1: a box always gives a mask, object or not
_LEAST_PIECE = 0.1  # of the main object


class Candidate(NamedTuple):
    look: Look
    confidence: float


def search(request: Request, scene: Scene, min_confidence: float) -> list[Candidate]:
    """The most confident first."""
    alone = replace(request, threads=1)
    proposed = proposals(scene.hierarchy, scene.order, _CLICKED)
    leaves = scene.hierarchy.leaves
    jobs = [partial(_main, alone), *(partial(_clicked, alone, leaves, p) for p in proposed)]
    jobs += [partial(_boxed, alone, proposal.box) for proposal in proposed[:_BOXED]]
    looks = itertools.chain(*mapped(lambda job: job(), jobs, request.threads))
    found = _distinct(request, scene, [candidate for candidate in looks if candidate.look.bounds])
    found = [candidate for candidate in found if candidate.confidence >= min_confidence]
    largest = sorted(range(len(found)), key=lambda i: -found[i].look.area)
    largest = [i for i in largest if found[i].look.window.shape[0] < SIDE][:_CLOSER_LOOKS]
    closer = mapped(lambda i: _closer(alone, found[i].look), largest, request.threads)
    for index, seen in zip(largest, closer, strict=True):
        found[index] = found[index]._replace(look=seen)
    return found


def _main(request: Request) -> list[Candidate]:
    """What `extract` finds with no hint, piece by piece. It keeps a subject whole."""
    found = select(request, Hints(), None).look
    pieces = core.connected_pieces(found.mask)
    sizes = np.bincount(pieces.ravel())[1:]
    large = np.flatnonzero(sizes > _LEAST_PIECE * sizes.sum()) + 1
    ground = np.where(found.mask, np.float32(SURELY_GROUND), found.log_odds)
    alone = (replace(found, log_odds=np.where(pieces == n, found.log_odds, ground)) for n in large)
    return [_judged(piece, _MAIN_ODDS) for piece in alone]


def _boxed(request: Request, box: Box) -> list[Candidate]:
    around = framing(box, _CLOSE_MARGIN, request.picture.shape)
    window = view(request, around, _GLANCE)
    return [_judged(look(replace(request, hints=Hints(box)), window), _BOXED_ODDS)]


def _clicked(request: Request, leaves: Labels, proposal: Proposal) -> list[Candidate]:
    """At the proposal's deepest pixel. A click lets the network join what the hierarchy parted."""
    shape = request.picture.shape
    box = framing(proposal.box, _CLICK_MARGIN, shape)
    window = view(request, box, _GLANCE)
    inside = proposal.leaves[window.nearest(leaves)]
    row, column = divmod(int((core.gaussian_blur(inside, 4, 1) * inside).argmax()), _GLANCE)
    at = window.to_picture(Box(column, row, column + 1, row + 1))
    click = (at.top + at.bottom) // 2 * shape[1] + (at.left + at.right) // 2
    hints = Hints(figure=np.array([click], np.int32))
    return [_judged(look(replace(request, hints=hints), window))]


def _distinct(request: Request, scene: Scene, found: list[Candidate]) -> list[Candidate]:
    """Without those that surer ones mostly cover."""
    shape, everything = request.picture.shape, [candidate.look for candidate in found]
    if not everything:
        return []
    grid = Window.of(request.pyramid, frame(shape), bounded_shape(shape, _GRID), request.threads)
    cells = np.array([seen.seen_from(grid) > 0 for seen in everything])
    flat = cells.reshape(len(cells), -1)
    shared = np.array([np.count_nonzero(flat[:, row], axis=1) for row in flat])
    area = shared.diagonal()
    votes = (shared > _SAME_OBJECT * (area + area[:, None] - shared)).sum(axis=1)
    confidence = np.array([candidate.confidence for candidate in found]) * (1 - _LONE_DOUBT**votes)
    confidence *= np.minimum(area / flat.shape[1] / _FULL_SHARE, 1) ** _SIZE_POWER
    confidence *= _outlined(cells, grid.strongest(scene.boundaries))

    kept, taken = [], np.zeros(flat.shape[1], bool)
    for index in np.argsort(-confidence, kind="stable").tolist():
        if np.count_nonzero(flat[index] & taken) < _MOST_COVERED * area[index]:
            kept.append(Candidate(everything[index], min(float(confidence[index]), 1.0)))
            taken |= flat[index]
    return kept


def _outlined(cells: Mask, levels: Floats) -> Floats:
    """From 0 to 1: how well the hierarchy bears out each mask's outline."""
    sums = np.zeros((3, len(cells)), np.float32)
    for masks, strength in ((cells, levels), (cells.transpose(0, 2, 1), levels.T)):
        crossing, level = masks[:, 1:] != masks[:, :-1], np.maximum(strength[1:], strength[:-1])
        sums += [(crossing * term).sum(axis=(1, 2)) for term in (True, level, level > _FAINT)]
    mean, seen = sums[1:] / np.maximum(sums[0], 1)
    return np.minimum(mean / _CLEAR_OUTLINE, 1) * np.minimum(seen / _CLOSED_OUTLINE, 1) ** 8


def _judged(seen: Look, odds: float = 1) -> Candidate:
    """What the network makes of its own mask."""
    sides = np.equal(seen.bounds or 0, frame(seen.window.picture_shape)).sum()
    quality = 1 / (1 + np.exp(-seen.expected_iou))
    sureness = (quality * stability(seen)) ** 1.5 * seen.kinds[WHOLE]
    return Candidate(seen, float(odds * sureness * _FRAME_DOUBT**sides))


def _closer(request: Request, found: Look) -> Look:
    """A finer outline, unless the network then sees another object."""
    assert found.bounds is not None
    box = framing(found.bounds, _CLOSE_MARGIN, request.picture.shape)
    window = view(request, box)
    closer = look(request, window, found.seen_from(window) > 0)
    return closer if closer.agreement(found) > _SAME_OBJECT else found
