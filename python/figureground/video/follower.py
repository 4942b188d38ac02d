"""Follows one figure: by place, shape and looks while it is seen, and by colour once it is lost."""

from dataclasses import replace

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import side_by_side
from figureground._base.types import Floats, Mask
from figureground.extraction import confidence, refinement
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.cutout import Cutout
from figureground.extraction.hints import Hints
from figureground.extraction.look import SIDE, Look, look, view
from figureground.extraction.pipeline import of_analysis, of_mask
from figureground.extraction.tiling import Tiling
from figureground.extraction.window import Pyramid, Window
from figureground.io.picture import Picture
from figureground.video.appearance import Appearance
from figureground.video.motion import Carried, Course

# Log-odds: of the network at its surest, of the last mask where it has moved and where it has stood
# still, and against what lies beyond the figure's reach. The bias offsets the loop's smoothing.
_SUREST, _CARRIED, _STILL, _FAR, _BIAS = 5.0, 1.5, 6.0, 3.0, 0.3
_STRANGE = np.float32(-2 * _SUREST)
_COLOUR_WEIGHT = 0.2
_STILL_NOISE, _NOISE, _MOST_MISMATCH = 3.0, 12.0, 24.0  # grey levels of mismatch
_REACH = 0.15  # of the figure's extent, on each side
_LOST, _FOUND = 0.35, 0.75  # of the share of the first figure that had its own colours
_LEAST_SIZE, _LEAST_FOUND_SIZE = 0.03, 0.3  # of the usual area
_ROOM, _ROOM_FOR_NEW = 1.4, 1.02  # likewise: for all its pieces, and with one that was not there
_SWELL = 0.02  # of the usual area, in one frame
_MOST_CANDIDATES = 3


class Follower:
    """Its memory is the last frame, and samples of a few earlier ones."""

    def __init__(self, cutout: Cutout) -> None:
        self.restart(cutout)

    def restart(self, cutout: Cutout) -> None:
        """From a figure that the user has given or corrected."""
        request = self._request = replace(cutout._origin.request, hints=Hints(), colours=None)
        self._lookalikes: Mask | None = None  # of the frame, while the figure is lost
        last = refinement.look_of_mask(request, cutout.mask)
        if last.bounds is None and hasattr(self, "_last"):  # the user says that it is gone
            return self._lose(request)
        self._last, self._colours, self._area = last, cutout.colours, max(last.area, 1)
        self._course = Course(last.bounds or last.window.box)
        window = self._course.view(request)
        inside = last.seen_from(window) > 0
        self._appearance = Appearance(request.model, window, inside, request.threads)
        self._support = max(_support(self._by_colour(last.window), last.mask), 0.1)

    def step(self, pyramid: Pyramid, threads: int) -> Cutout:
        before = self._request
        request = self._request = replace(before, pyramid=pyramid, threads=threads)
        if self._lookalikes is None:
            if cutout := self._followed(request, before.pyramid):
                return cutout
            self._lose(before)
        nothing = np.zeros(pyramid.picture.shape, bool)
        return self._found_again(request) or of_mask(request, nothing, confidence=0)

    def _followed(self, request: Request, before: Pyramid) -> Cutout | None:
        window = self._course.view(request, self._last.window.box)
        evidence, carried = side_by_side(
            lambda threads: self._appearance.evidence(window, threads),
            lambda threads: self._course.carry(self._last, before, window, threads),
            request.threads,
        )
        if carried.typical_mismatch > _MOST_MISMATCH and (
            far := self._course.leap(request, self._last, before, _MOST_MISMATCH)
        ):
            window, carried = far
            evidence = self._appearance.evidence(window, request.threads)
        found, tiling = side_by_side(
            lambda threads: self._seen(
                replace(request, threads=threads), window, carried, evidence
            ),
            lambda threads: refinement.tiled(window, threads),
            request.threads,
        )
        seen, carried = found
        if seen is None:
            return None
        last = carried.log_odds > 0
        log_odds = np.where(self._strangers(seen.mask, last, window), _STRANGE, seen.log_odds)
        result = refinement.refine(request, tiling, log_odds)
        if (raised := self._strangers(result.figure > 0.5, last, window)).any():  # by their colours
            log_odds[raised] = _STRANGE
            result = refinement.refine(request, tiling, log_odds)
        seen = replace(seen, log_odds=log_odds)
        if not (cutout := self._accepted(request, seen, tiling, result, _LOST, _LEAST_SIZE)):
            return None
        self._appearance.remember(self._last.mask)
        self._course.update(carried.velocity, self._last, self._last.area / self._area)
        return cutout

    def _seen(
        self, request: Request, window: Window, carried: Carried, evidence: Floats
    ) -> tuple[Look | None, Carried]:
        """The network's look with the evidence of place and appearance added, and the last mask."""
        evidence += _COLOUR_WEIGHT * self._by_colour(window) + _BIAS
        carried = carried.aligned(evidence, window)
        shape, last = request.picture.shape, (carried.log_odds / np.float32(_SUREST)).clip(-1, 1)
        expected = self._course.expected(shape)
        within = core.gaussian_blur(last > 0, 3, 1) > 0.05
        within[window.to_grid(expected.grown(_REACH, shape)).slices] = True
        evidence -= np.float32(_FAR) * ~within
        evidence += _CARRIED * last / (1 + np.square(carried.mismatch / np.float32(_NOISE)))
        if not (evidence > 0).any():
            return None, carried
        seen = look(request, window, evidence > 0)
        evidence += _STILL * last * np.exp(-np.square(carried.mismatch / np.float32(_STILL_NOISE)))
        evidence += seen.log_odds.clip(-_SUREST, _SUREST)
        return replace(seen, log_odds=evidence), carried

    def _strangers(self, mask: Mask, last: Mask, window: Window) -> Mask:
        """Pieces for which the figure has no room: a part that comes out of hiding has."""
        pieces, expected = core.connected_pieces(mask), self._course.expected(window.picture_shape)
        sizes, usual = np.bincount(pieces.ravel()), self._area * mask.size / window.box.area
        in_place = np.bincount(
            pieces[window.to_grid(expected).slices].ravel(), minlength=len(sizes)
        )
        is_new = np.bincount(pieces[last], minlength=len(sizes)) < sizes / 3
        strange, total = np.zeros(len(sizes), bool), 0
        for piece in np.argsort(-in_place[1:], kind="stable") + 1:
            room = (_ROOM_FOR_NEW if is_new[piece] else _ROOM) * usual
            strange[piece] = (
                total > 0 and sizes[piece] > 0.01 * usual and total + sizes[piece] > room
            )
            total += 0 if strange[piece] else int(sizes[piece])
        return strange[pieces]

    def _accepted(
        self,
        request: Request,
        seen: Look,
        tiling: Tiling,
        result: Assignment,
        least_likeness: float,
        least_size: float,
    ) -> Cutout | None:
        """The cutout, if Zhao and Davis's densities say that it is still the same thing."""
        figure = result.figure.clip(1e-3, 1 - 1e-3)
        settled = replace(seen, log_odds=np.log(figure / (1 - figure)))
        likeness = _support(self._by_colour(seen.window), settled.mask) / self._support
        if likeness < least_likeness or settled.area < least_size * self._area:
            return None
        self._last, self._lookalikes = settled, None
        self._area *= np.clip((settled.area / self._area) ** 0.1, 1 - _SWELL, 1 + _SWELL)
        analysis = refinement.given(settled, tiling, settled.agreement(seen))
        hints = Hints(figure=np.zeros(2, np.int32))  # like a correction, the look had a last mask
        expected = confidence.expected_iou(analysis.selection, hints, request.model)
        return of_analysis(request, result, analysis, expected * min(likeness, 1))

    def _lose(self, last_seen: Request) -> None:
        blobs = self._blobs(whole := view(last_seen, frame(last_seen.picture.shape), SIDE))
        self._lookalikes = (blobs > 0) & ~np.isin(blobs, blobs[self._last.seen_from(whole) > 0])

    def _found_again(self, request: Request) -> Cutout | None:
        """What looked like the figure when it was lost is followed too, and never taken for it."""
        assert self._lookalikes is not None
        shape = request.picture.shape
        blobs = self._blobs(whole := view(request, frame(shape), SIDE))
        nearby, sizes = (
            core.gaussian_blur(self._lookalikes, 2, 1) > 0.05,
            np.bincount(blobs.ravel()),
        )
        known = np.bincount(blobs.ravel(), nearby.ravel()) > 0.3 * sizes
        known[0] = False
        self._lookalikes = known[blobs]
        shares = sizes * (whole.box.area / blobs.size) / (self._support * self._area)
        fresh = np.flatnonzero(~known[1:] & (shares[1:] > _LEAST_FOUND_SIZE / 2)) + 1
        for blob in sorted(fresh, key=lambda b: abs(np.log(shares[b])))[:_MOST_CANDIDATES]:
            window = Course(whole.to_picture(Box.around(blobs == blob))).view(request)
            evidence = self._appearance.evidence(window, request.threads)
            patch = replace(
                self._last, window=whole, log_odds=(blobs == blob).astype(np.float32) - 0.5
            )
            seen = look(request, window, patch.seen_from(window) > 0)
            if seen.area > 3 * self._area or _support(evidence, seen.mask) < _FOUND:
                continue
            seen = replace(seen, log_odds=seen.log_odds + evidence)
            tiling = refinement.tiled(window, request.threads)
            result = refinement.refine(request, tiling, seen.log_odds)
            if cutout := self._accepted(request, seen, tiling, result, _FOUND, _LEAST_FOUND_SIZE):
                self._course.resume(self._last.bounds or window.box, shape)
                return cutout
        return None

    def _by_colour(self, window: Window) -> Floats:
        return self._colours.log_ratio(Picture(window.pixels), threads=1).clip(-4, 4)

    def _blobs(self, whole: Window) -> np.ndarray:
        """Labels for the patches of the frame that have the figure's colours."""
        return core.connected_pieces(core.gaussian_blur(self._by_colour(whole), 1.5, 1) > 0)


def _support(evidence: Floats, mask: Mask) -> float:
    """The share of a mask that the evidence speaks for."""
    return float((evidence[mask] > 0).mean()) if mask.any() else 0
