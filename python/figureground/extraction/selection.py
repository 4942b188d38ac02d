"""Which object the hints mean: the object network looks at the frame, and then closer."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import mapped, side_by_side
from figureground._base.types import Mask
from figureground.extraction import choice
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.hints import Hints, Marks
from figureground.extraction.look import (
    GLANCE,
    SURELY_GROUND,
    Look,
    fitting_side,
    framing,
    look,
    view,
)
from figureground.extraction.window import Window
from figureground.io.picture import fill_masked

# On each side of a view, as a share of the object's span.
_BOX_MARGIN, _TIGHT_MARGIN = 0.2, 0.08
_CLICK_MARGIN, _MAIN_MARGIN, _CORRECTION_MARGIN = 0.3, 0.2, 0.45
_MOST_ZOOMS = 3
# A view's IoU with the one that its result asks for: to look no further, and to keep its contours.
_SETTLED, _STEADY = 0.25, 0.8
# Of a view, on each side of a click: for the glances, and after a look that found nothing.
_GLANCE_ZOOMS, _ZOOM = (0.3, 0.16, 0.08), 0.15
_CLOSER_SIDE = 224  # at most, since a click has had its glances too
_CENTRAL = 0.9  # of the greatest depth within an object: ground hints this deep may reject it
_SAME_OBJECT = 0.7  # IoU
_FILLED = 0.3  # of a box's sides, that a mask lies along
_UNSURE, _SURE = 0.8, 2.0  # log-odds of the IoU that the network expects
_MOST_REJECTIONS = 4


@dataclass(frozen=True, eq=False)
class Selection:
    look: Look
    agreement: float  # its mean IoU with the other looks
    rejected: tuple[Look, ...] = ()  # objects that the user has turned down
    is_given: bool = False  # the user has named the object, so no ground hint turns it down


def select(request: Request, new: Hints, earlier: Selection | None) -> Selection:
    """`new` are the hints of the request that `earlier` has not seen."""
    hints = request.hints
    if earlier is not None and not new:
        return earlier
    is_given = earlier is not None and earlier.is_given
    if not is_given and hints.box is None and hints.ground.size and not hints.figure.size:
        return _main_object_despite(request, new.ground, earlier)
    if earlier is not None and new.box is None and earlier.look.bounds is not None:
        return replace(_corrected(request, earlier.look), is_given=is_given)
    shape = request.picture.shape
    if hints.box is not None:
        return _in_box(request, hints.box)
    if hints.figure.size:
        return _marked(request)
    whole = view(request, frame(shape))
    return _closer(request, look(request, whole, _remembered(request, whole)))


def _in_box(request: Request, box: Box) -> Selection:
    shape = request.picture.shape
    window = view(request, framing(box, _BOX_MARGIN, shape))
    tight = view(request, framing(box, _TIGHT_MARGIN, shape))
    found = _agreed(
        *side_by_side(
            lambda threads: look(replace(request, threads=threads), window),
            lambda threads: look(replace(request, threads=threads), tight, mirrored=True),
            request.threads,
        )
    )
    found, within = replace(found, look=found.look.up_to_cut(box)), window.to_grid(box).slices
    mask = found.look.mask[within]
    is_unsure = found.look.expected_iou < _UNSURE
    if is_unsure or _along_sides(mask) > _FILLED:
        # That may be the ground around an object, in a box that is far too large for it.
        main = look(replace(request, hints=replace(request.hints, box=None)), window)
        inside = main.mask[within]
        is_other = np.count_nonzero(inside & mask) < np.count_nonzero(inside) / 2
        if (
            (is_other or is_unsure)
            and main.expected_iou > _SURE
            and inside.sum() > main.mask.sum() / 2
        ):
            return Selection(main, main.agreement(look(request, window, main.mask)))
    return found


def glances_and_closer_looks(request: Request) -> tuple[list[Look], list[Look]]:
    """Around the figure's marks at several scales; then where the best two of those ask."""
    whole = frame(request.picture.shape)

    def again(seen: Look, threads: int) -> Look:
        own = replace(request, threads=threads)
        box = _wanted_view(request, seen, _CLICK_MARGIN) or seen.window.box
        return look(own, view(own, box, fitting_side(box, _CLOSER_SIDE)), mirrored=True)

    boxes = dict.fromkeys([whole, *(_around_marks(request, whole, zoom) for zoom in _GLANCE_ZOOMS)])
    windows = [view(request, box, GLANCE) for box in boxes]
    glances = mapped(partial(look, replace(request, threads=1)), windows, request.threads)
    chances = choice.chances(choice.features(glances))
    best = [glances[index] for index in np.argsort(-chances, kind="stable")[:2]]
    closer = side_by_side(partial(again, best[0]), partial(again, best[-1]), request.threads)
    return glances, list(closer)


def _marked(request: Request) -> Selection:
    found = Selection(*choice.blended(*glances_and_closer_looks(request)))
    wanted = _wanted_view(request, found.look, _CLICK_MARGIN)
    fits = wanted is None or wanted.overlap(found.look.window.box) > _SETTLED
    return found if fits else replace(found, look=_closer(request, found.look).look)


def _along_sides(mask: Mask) -> float:
    return float(np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]].mean())


def _agreed(last: Look, *others: Look) -> Selection:
    return Selection(last.averaged(*others), float(np.mean([last.agreement(o) for o in others])))


def _remembered(request: Request, window: Window) -> Mask | None:
    """Where the colours of an earlier picture's figure are."""
    evidence = request.remembered_colours(window)
    return None if evidence is None else core.gaussian_blur(evidence.clip(-3, 3), 2, 1) > 0


def _around_marks(request: Request, seen: Box, share: float) -> Box:
    """The figure's marks, with a share of a view's longer side around them."""
    shape, room = request.picture.shape, round(share * max(seen.shape))
    marked = Box.around_marks(request.hints.figure, shape)
    return framing(marked.moved(-room, -room).joined(marked.moved(room, room)), 0, shape)


def _wanted_view(request: Request, last: Look, margin: float) -> Box | None:
    """Around the object and the figure's marks, with more room where the view may have cut it."""
    shape, seen, marks = request.picture.shape, last.window.box, request.hints.figure
    marked = Box.around_marks(marks, shape) if marks.size else None
    if last.bounds is None:
        return marked and _around_marks(request, seen, _ZOOM)
    wanted = framing(last.bounds.joined(marked or last.bounds), margin, shape)
    opened = zip(wanted, seen.grown(0.6, shape), last.bounds, seen, strict=True)
    return Box(*(far if touching == side else near for near, far, touching, side in opened))


def _closer(request: Request, last: Look) -> Selection:
    """Goes on from a look, until the view fits the object."""
    clicked, looks = request.hints.figure.size > 0, [last]
    follows = request.colours is not None and not clicked
    for zooms in range(_MOST_ZOOMS):
        wanted = (
            _wanted_view(request, last, _CLICK_MARGIN if clicked else _MAIN_MARGIN)
            or last.window.box
        )
        if zooms and (not clicked or wanted.overlap(last.window.box) > _SETTLED):
            break
        window = view(request, wanted)
        prior = last.seen_from(window) > 0 if follows else None
        last = look(request, window, prior, mirrored=zooms % 2 == 0)
        looks.insert(0, last)
    return _agreed(*looks)


def _corrected(request: Request, before: Look) -> Selection:
    hints, shape = request.hints, request.picture.shape
    wanted = _wanted_view(request, before, _CORRECTION_MARGIN) or before.window.box
    if hints.box is not None:
        wanted = framing(hints.box, _BOX_MARGIN, shape)
    stays = (
        wanted.overlap(before.window.box) > _STEADY
        and before.window.box.holds(hints.figure, shape).all()
    )
    window = before.window if stays else view(request, wanted)
    after = look(
        request, window, _without_struck_pieces(before.seen_from(window) > 0, window, hints)
    )
    again = _wanted_view(request, after, _CORRECTION_MARGIN)
    if hints.box is None and again is not None and again.overlap(window.box) < 2 * _SETTLED:
        window = view(request, again)
        after = look(request, window, after.seen_from(window) > 0)
    return Selection(after, after.agreement(before))


def _without_struck_pieces(mask: Mask, window: Window, hints: Hints) -> Mask:
    """A ground mark on a stray piece means all of it. The network would only cut a hole."""
    if not hints.ground.size:
        return mask
    pieces = core.connected_pieces(mask)
    sizes = np.bincount(pieces[mask], minlength=1)
    struck = np.zeros(len(sizes), bool)
    struck[pieces[window.marked(hints.ground)]] = True
    struck[pieces[window.marked(hints.figure)]] = False
    if not hints.figure.size:
        struck &= sizes < sizes.max()
    return mask & ~struck[pieces]


def _main_object_despite(request: Request, ground: Marks, earlier: Selection | None) -> Selection:
    """Ground marks in the heart of the main object turn it down. Any others trim it."""
    unhinted = replace(request, hints=Hints())
    found = earlier or select(unhinted, Hints(), None)
    rejected = found.rejected
    while len(rejected) < _MOST_REJECTIONS and (part := _rejected(request, ground, found.look)):
        rejected = (*rejected, part)
        found = _closer(unhinted, _without(look(unhinted, _erased(request, rejected)), rejected))
        found, ground = replace(found, look=_without(found.look, rejected)), request.hints.ground
    if (found.look.mask & found.look.window.marked(request.hints.ground)).any():
        found = _corrected(request, found.look)
    return Selection(_without(found.look, rejected), found.agreement, rejected)


def _rejected(request: Request, ground: Marks, found: Look) -> Look | None:
    """The pieces that the marks lie on, if a click there would select them."""
    hit = found.window.marked(ground) & found.mask
    if not hit.any():
        return None
    pieces = core.connected_pieces(found.mask)
    others = found.mask & ~np.isin(pieces, pieces[hit])
    part = replace(found, log_odds=np.where(others, np.float32(SURELY_GROUND), found.log_odds))
    depth = core.gaussian_blur(part.mask, np.sqrt(part.mask.sum()) / 6, 1)
    if depth[hit].max() < _CENTRAL * depth.max():
        return None
    clicked = replace(request, hints=Hints(figure=part.window.marks_on(part.mask, ground)))
    return part if look(clicked, part.window).agreement(part) > _SAME_OBJECT else None


def _erased(request: Request, rejected: tuple[Look, ...]) -> Window:
    """The frame, with its ground painted over the rejected objects."""
    whole = view(request, frame(request.picture.shape))
    gone = np.max([other.seen_from(whole) for other in rejected], axis=0) > 0
    kept = core.gaussian_blur(gone.astype(np.float32), 2, 1) < 0.02
    if not kept.any():
        return whole
    smooth = core.gaussian_blur(fill_masked(whole.pixels, kept).astype(np.float32), 8, 1)
    return replace(whole, pixels=np.where(kept[..., None], whole.pixels, smooth).astype(np.uint8))


def _without(found: Look, rejected: tuple[Look, ...]) -> Look:
    log_odds = found.log_odds
    for other in rejected:
        log_odds = np.where(other.seen_from(found.window) > 0, np.float32(SURELY_GROUND), log_odds)
    return replace(found, log_odds=log_odds)
