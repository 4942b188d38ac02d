"""Follows one figure: by its place and shape while it is seen, and by its colours once it is lost."""

from dataclasses import replace

import numpy as np

from figureground._base.native import core
from figureground._base.parallel import side_by_side
from figureground._base.types import Floats, Mask
from figureground.extraction import confidence, refinement
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.colours import ColourModel
from figureground.extraction.cutout import Cutout
from figureground.extraction.hints import Hints
from figureground.extraction.look import Look, framing, look, view
from figureground.extraction.pipeline import of_analysis, of_mask
from figureground.extraction.window import Pyramid, Window
from figureground.io.picture import Picture
from figureground.video.motion import carry

T = dict(
    margin=0.3,
    net=1.0,
    carry=0.8,
    noise=12.0,
    colour=0.4,
    recent=0.4,
    cap=5.0,
    veto=-3.0,
    still=3.0,
)
_STEADY_VIEW = 0.75  # IoU: a view that still fits this well is kept, so that a still outline is too
_LOST, _FOUND = 0.45, 0.8  # of the share of the first figure that had its own colours
_LEAST_SIZE = 0.02, 0.3  # of the usual area: to go on, and to be found again
_MOST_CANDIDATES = 3


class Follower:
    """Its memory is the last frame, and the colours of the first figure and of the last."""

    def __init__(self, cutout: Cutout) -> None:
        self._velocity = np.zeros(2, np.float32)
        self._lookalikes: Mask | None = None  # of the frame, while the figure is lost
        self.restart(cutout)

    def restart(self, cutout: Cutout) -> None:
        """From a figure that the user has given or corrected."""
        self._request = replace(cutout._origin.request, hints=Hints(), colours=None)
        self._last = refinement.look_of_mask(self._request, cutout.mask)
        self._first = self._recent = cutout.colours
        self._area, self._lookalikes = self._last.area, None
        self._support = max(
            _support(_evidence(self._first, self._last.window, 1), self._last.mask), 0.1
        )

    def step(self, pyramid: Pyramid, threads: int) -> Cutout:
        before, request = self._request, replace(self._request, pyramid=pyramid, threads=threads)
        self._request = request
        cutout = None if self._lookalikes is not None else self._followed(request, before.pyramid)
        if cutout is None:
            if self._lookalikes is None:
                blobs = self._blobs(whole := view(before, frame(before.picture.shape)))
                self._lookalikes = (blobs > 0) & ~np.isin(
                    blobs, blobs[self._last.seen_from(whole) > 0]
                )
            cutout = self._found_again(request)
        return cutout or _nothing(request)

    def _followed(self, request: Request, before: Pyramid) -> Cutout | None:
        last, shape = self._last, request.picture.shape
        if last.bounds is None:
            return None
        ahead = last.bounds.joined(last.bounds.moved(*self._velocity[::-1].astype(int).tolist()))
        wanted = framing(ahead.clipped(shape), T["margin"], shape)
        window = view(
            request, last.window.box if wanted.overlap(last.window.box) > _STEADY_VIEW else wanted
        )
        carried = carry(last, before, window, self._velocity, request.threads)
        if np.median(carried.mismatch[carried.log_odds > 0].tolist() or [np.inf]) > T["noise"] * 2:
            # It has moved out of its view, as in a fast pan; or it is gone.
            wide = view(request, window.box.grown(1, shape))
            far = carry(last, before, wide, self._velocity, request.threads)
            if (far.log_odds > 0).any():
                window = view(
                    request,
                    framing(wide.to_picture(Box.around(far.log_odds > 0)), T["margin"], shape),
                )
                carried = (
                    carry(last, before, window, far.velocity, request.threads)
                    if window.box.holds_box(last.bounds)
                    else far._replace(
                        log_odds=replace(last, window=wide, log_odds=far.log_odds).seen_from(
                            window
                        ),
                        mismatch=np.full(window.shape, T["noise"], np.float32),
                    )
                )

        first, recent = (
            _evidence(colours, window, request.threads) for colours in (self._first, self._recent)
        )
        prior = (carried.log_odds > 0) & (core.gaussian_blur(recent, 2, 1) > T["veto"])
        seen, tiling = side_by_side(
            lambda threads: look(replace(request, threads=threads), window, prior),
            lambda threads: refinement.tiled(window, threads),
            request.threads,
        )
        trust = T["carry"] / (
            1 + np.square(carried.mismatch / np.float32(T["noise"]))
        ) + 2 * np.exp(-np.square(carried.mismatch / np.float32(T["still"])))
        log_odds = T["net"] * seen.log_odds.clip(
            -T["cap"], T["cap"]
        ) + trust * carried.log_odds.clip(-T["cap"], T["cap"])
        log_odds += T["colour"] * first + T["recent"] * recent
        cutout = self._accepted(
            request,
            replace(seen, log_odds=log_odds.astype(np.float32)),
            tiling,
            first,
            _LOST,
            _LEAST_SIZE[0],
        )
        if cutout is not None:
            self._velocity = carried.velocity
        return cutout

    def _accepted(
        self,
        request: Request,
        seen: Look,
        tiling: refinement.Tiling,
        first: Floats,
        least_support: float,
        least_size: float,
    ) -> Cutout | None:
        """The cutout, if it is still the same thing."""
        result = refinement.refine(request, tiling, seen.log_odds)
        figure = result.figure.clip(1e-3, 1 - 1e-3)
        settled = replace(seen, log_odds=np.log(figure / (1 - figure)))
        likeness = _support(first, settled.mask) / self._support
        if likeness < least_support or settled.area < least_size * self._area:
            return None
        self._last, self._recent, self._lookalikes = settled, result.colours, None
        self._area += 0.1 * (settled.area - self._area)
        analysis = refinement.given(settled, tiling, settled.agreement(seen))
        expected = confidence.expected_iou(
            analysis.selection, Hints(seen.window.box), request.model
        )
        return of_analysis(request, result, analysis, expected * min(likeness, 1))

    def _blobs(self, whole: Window) -> np.ndarray:
        """Labels for the patches of the frame that have the figure's colours."""
        return core.connected_pieces(
            core.gaussian_blur(_evidence(self._first, whole, 1), 1.5, 1) > 0
        )

    def _found_again(self, request: Request) -> Cutout | None:
        """What looked like the figure when it was lost is followed too, and never taken for it."""
        shape = request.picture.shape
        blobs = self._blobs(whole := view(request, frame(shape)))
        nearby = core.gaussian_blur(self._lookalikes, 2, 1) > 0.05
        areas = np.bincount(blobs.ravel()) * (whole.box.area / blobs.size)
        known = np.bincount(blobs.ravel(), nearby.ravel()) > 0.3 * np.bincount(blobs.ravel())
        known[0] = False
        self._lookalikes = known[blobs]
        fresh = (
            np.flatnonzero(
                ~known[1:] & (areas[1:] > 0.5 * _LEAST_SIZE[1] * self._support * self._area)
            )
            + 1
        )
        for blob in sorted(fresh, key=lambda b: abs(np.log(areas[b] / self._area)))[
            :_MOST_CANDIDATES
        ]:
            patch = Look(
                whole,
                np.where(blobs == blob, np.float32(4), np.float32(-4)),
                0,
                np.zeros(3, np.float32),
            )
            window = view(
                request, framing(whole.to_picture(Box.around(patch.mask)), T["margin"], shape)
            )
            seen, first = (
                look(request, window, patch.seen_from(window) > 0),
                _evidence(self._first, window, 1),
            )
            if seen.area < 3 * self._area:
                tiling = refinement.tiled(window, request.threads)
                if cutout := self._accepted(
                    request,
                    replace(seen, log_odds=seen.log_odds + first),
                    tiling,
                    first,
                    _FOUND,
                    _LEAST_SIZE[1],
                ):
                    self._velocity = np.zeros(2, np.float32)
                    return cutout
        return None


def _evidence(colours: ColourModel, window: Window, threads: int) -> Floats:
    return colours.log_ratio(Picture(window.pixels), threads=threads).clip(-4, 4)


def _support(evidence: Floats, mask: Mask) -> float:
    """The share of a mask whose colours speak for it."""
    return np.count_nonzero(evidence[mask] > 0) / max(np.count_nonzero(mask), 1)


def _nothing(request: Request) -> Cutout:
    return of_mask(request, np.zeros(request.picture.shape, bool), confidence=0)
