"""The object network mends the proposals of the hierarchy and of its own detections."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import mapped, side_by_side
from figureground._base.types import Floats, Labels, Mask
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.hints import Hints
from figureground.extraction.look import GLANCE, SURELY_GROUND, Look, framing, look, view
from figureground.extraction.selection import select
from figureground.extraction.window import Window, bounded_shape
from figureground.io.borders import content_box
from figureground.objects import judging
from figureground.objects.detections import Detection, detected, overview
from figureground.objects.proposals import Proposal, proposals
from figureground.segmentation.scene import Scene

MIN_CONFIDENCE = 0.02

_PROPOSED, _DETECTED, _CLOSER_LOOKS = 12, 36, 6
_OVERVIEWS = 256, 480  # sides
_SMALL_GLANCE, _GRID = 128, 128  # of a first view, and where masks are compared
_SMALL_SHARE = 0.03  # of the picture, that a box covers
_NODE_MARGIN, _DETECTION_MARGIN, _CLOSE_MARGIN = 0.7, 0.5, 0.25
_BOX_ROOM = 0.04  # the network expects some in a box
_SAME_OBJECT = 0.7  # IoU
_MOST_COVERED = 0.5  # of a mask, by surer ones
_LEAST_PIECE = 0.1  # of the main object


class Candidate(NamedTuple):
    look: Look
    confidence: float


class Candidates(NamedTuple):
    looks: list[Look]
    cells: Mask  # each one's mask, on a coarse grid of the picture
    features: Floats  # see `judging`
    is_main: Mask


def search(request: Request, scene: Scene, min_confidence: float) -> list[Candidate]:
    """The most confident first."""
    alone = replace(request, threads=1)
    if (every := candidates(request, scene)) is None:
        return []
    found = _distinct(every.looks, every.cells, judging.confidences(every.features, every.is_main))
    found = [candidate for candidate in found if candidate.confidence >= min_confidence]
    largest = sorted(range(len(found)), key=lambda i: -found[i].look.area)
    largest = [i for i in largest if found[i].look.window.shape[0] <= GLANCE][:_CLOSER_LOOKS]
    closer = mapped(lambda i: _closer(alone, found[i].look), largest, request.threads)
    for index, seen in zip(largest, closer, strict=True):
        found[index] = found[index]._replace(look=seen)
    return found


def candidates(request: Request, scene: Scene) -> Candidates | None:
    """None if no look found anything."""
    alone, shape = replace(request, threads=1), request.picture.shape

    def lighter_work(_threads: int) -> tuple[Look, list[Look], list[Proposal]]:
        nodes = proposals(scene.hierarchy, scene.order, _PROPOSED)
        return overview(alone, _OVERVIEWS[0]), _main(alone), nodes

    done, large = side_by_side(
        lighter_work, lambda _: overview(alone, _OVERVIEWS[1]), request.threads
    )
    small, main, proposed = done
    jobs = [partial(_at_node, alone, scene.hierarchy.leaves, node) for node in proposed]
    jobs += [partial(_at_detection, alone, d) for d in detected([small, large], _DETECTED)]
    photo = Box(*content_box(request.picture) or frame(shape))
    main = [seen for seen in main if _is_within(seen, photo)]
    others = mapped(lambda job: job(), jobs, request.threads)
    if not (looks := main + [seen for seen in others if _is_within(seen, photo)]):
        return None
    grid = Window.of(request.pyramid, frame(shape), bounded_shape(shape, _GRID), request.threads)
    cells = np.array([seen.seen_from(grid) > 0 for seen in looks])
    levels = grid.strongest(scene.boundaries)
    features = judging.features(looks, cells, [small, large], levels)
    return Candidates(looks, cells, features, np.arange(len(looks)) < len(main))


def _is_within(seen: Look, photo: Box) -> bool:
    """It found something, and not one of the bars around a photo."""
    if (box := seen.bounds) is None:
        return False
    centre = np.add(box[:2], box[2:]) / 2
    return bool(((centre >= photo[:2]) & (centre <= photo[2:])).all())


def _main(request: Request) -> list[Look]:
    """What `extract` finds with no hint, piece by piece. It keeps a subject whole."""
    found = select(request, Hints(), None).look
    pieces = core.connected_pieces(found.mask)
    sizes = np.bincount(pieces.ravel())[1:]
    large = np.flatnonzero(sizes > _LEAST_PIECE * sizes.sum()) + 1
    ground = np.where(found.mask, np.float32(SURELY_GROUND), found.log_odds)
    return [replace(found, log_odds=np.where(pieces == n, found.log_odds, ground)) for n in large]


def _is_small(box: Box, request: Request) -> bool:
    return box.area < _SMALL_SHARE * frame(request.picture.shape).area


def _glance(request: Request, box: Box, margin: float) -> Window:
    side = _SMALL_GLANCE if _is_small(box, request) else GLANCE
    return view(request, framing(box, margin, request.picture.shape), side)


def _clicked(
    request: Request, window: Window, row: int, column: int, box: Box | None = None
) -> Look:
    click = np.array([row * request.picture.shape[1] + column], np.int32)
    return look(replace(request, hints=Hints(box=box, figure=click)), window)


def _at_node(request: Request, leaves: Labels, proposal: Proposal) -> Look:
    """At its deepest pixel. A click lets the network join what the hierarchy parted."""
    window = _glance(request, proposal.box, _NODE_MARGIN)
    inside = proposal.leaves[window.nearest(leaves)]
    row, column = divmod(int((core.gaussian_blur(inside, 4, 1) * inside).argmax()), len(inside))
    at = window.to_picture(Box(column, row, column + 1, row + 1))
    return _clicked(request, window, (at.top + at.bottom) // 2, (at.left + at.right) // 2)


def _at_detection(request: Request, detection: Detection) -> Look:
    """A click on a small object strays into its neighbours, so it comes with the box. A large box
    does more harm than good: it often holds two objects, or part of one.
    """
    if not _is_small(detection.box, request):
        window = _glance(request, detection.box, _DETECTION_MARGIN)
        return _clicked(request, window, *detection.place)
    window = _glance(request, detection.box, _CLOSE_MARGIN)
    box = detection.box.grown(_BOX_ROOM, request.picture.shape)
    return _clicked(request, window, *detection.place, box)


def _distinct(looks: list[Look], cells: Mask, confidence: Floats) -> list[Candidate]:
    """Without those that surer ones mostly cover."""
    area = cells.sum(axis=(1, 2))
    kept, taken = [], np.zeros(cells.shape[1:], bool)
    for index in np.argsort(-confidence, kind="stable").tolist():
        if np.count_nonzero(cells[index] & taken) < _MOST_COVERED * area[index]:
            kept.append(Candidate(looks[index], float(confidence[index])))
            taken |= cells[index]
    return kept


def _closer(request: Request, found: Look) -> Look:
    """A finer outline, unless the network then sees another object."""
    assert found.bounds is not None
    box = framing(found.bounds, _CLOSE_MARGIN, request.picture.shape)
    window = view(request, box)
    closer = look(request, window, found.seen_from(window) > 0)
    return closer if closer.agreement(found) > _SAME_OBJECT else found
