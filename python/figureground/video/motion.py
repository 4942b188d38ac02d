"""Where a figure is going, and its mask carried from one frame to the next."""

from typing import NamedTuple

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats, Shape
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box
from figureground.extraction.look import Look, framing, view
from figureground.extraction.window import Pyramid, Window

_SIDE = 224  # of a view; the last mask supplies what a larger one would add
_MARGIN = 0.3  # of the figure's extent, on each side of its view
_STEADY_VIEW = 0.75  # IoU: a view that still fits this well is kept, so that a still outline is too
_TURNING, _GROWING, _SHRINKING = 0.6, 0.7, 0.3  # the share of a change that one frame brings
_CELL = 4  # pixels, in which a mask is aligned
_LEAST_GAIN, _STEP_COST = 0.1, 0.7  # shares of the mask; the cost is for a step across the view
_UNKNOWN_MISMATCH = 12


class Carried(NamedTuple):
    """On the new frame's window."""

    log_odds: Floats
    mismatch: Floats  # grey levels between each pixel and where it is thought to come from
    velocity: Floats  # of the figure: rows and columns of the picture
    rigid: Floats  # the last log-odds, moved only with the view
    step: Floats  # from those to the figure, by the flow; in the window's pixels

    @property
    def typical_mismatch(self) -> float:
        inside = self.mismatch[::3, ::3][self.log_odds[::3, ::3] > 0]
        return float(np.median(inside)) if inside.size else np.inf

    def aligned(self, evidence: Floats, window: Window) -> Carried:
        """Moved whole onto the evidence, if that fits much better: flow misses a plain figure."""
        mask, speaks_for = self.rigid[::_CELL, ::_CELL] > 0, np.sign(evidence[::_CELL, ::_CELL])
        size = 2 * mask.shape[0], 2 * mask.shape[1]
        fit = np.fft.irfft2(np.fft.rfft2(speaks_for + 1, size) * np.fft.rfft2(mask, size).conj())
        down, across = (np.fft.fftfreq(side, 1 / side) for side in size)
        fit = fit / max(2 * int(mask.sum()), 1) - _STEP_COST * np.hypot(
            down[:, None], across
        ) / len(mask)
        row, column = np.unravel_index(fit.argmax(), size)
        if (
            fit[row, column]
            < fit[tuple(np.round(self.step / _CELL).astype(int) % size)] + _LEAST_GAIN
        ):
            return self
        step = _CELL * np.array([down[row], across[column]])
        velocity = self.velocity + (step - self.step) * window.box.shape / window.shape
        unknown = np.full_like(self.mismatch, _UNKNOWN_MISMATCH)
        moved = np.roll(self.rigid, step.astype(int), (0, 1))
        return Carried(moved, unknown, velocity, self.rigid, step)


class Course:
    """A figure's extent and velocity. While it is partly hidden they change little."""

    def __init__(self, extent: Box) -> None:
        self._extent, self._velocity = extent, np.zeros(2, np.float32)

    def expected(self, shape: Shape) -> Box:
        return _shifted(self._extent, self._velocity, shape)

    def view(self, request: Request, usual: Box | None = None) -> Window:
        wanted = framing(self.expected(request.picture.shape), _MARGIN, request.picture.shape)
        return view(
            request, usual if usual and wanted.overlap(usual) > _STEADY_VIEW else wanted, _SIDE
        )

    def carry(self, last: Look, before: Pyramid, window: Window, threads: int) -> Carried:
        return _carry(last, before, window, self._velocity, threads)

    def leap(
        self, request: Request, last: Look, before: Pyramid, most_mismatch: float
    ) -> tuple[Window, Carried] | None:
        """Where the figure is if it has left its view, as in a fast pan."""
        usual, shape = self._velocity, request.picture.shape
        wide = view(request, framing(self.expected(shape), _MARGIN, shape).grown(1, shape), _SIDE)
        self._velocity = self.carry(last, before, wide, request.threads).velocity
        carried = self.carry(last, before, window := self.view(request), request.threads)
        if carried.typical_mismatch < most_mismatch:
            return window, carried
        self._velocity = usual
        return None

    def resume(self, found: Box, shape: Shape) -> None:
        """Where it is seen again, perhaps only in part; it is taken to go on as it did."""
        step = np.subtract(found, self._extent).reshape(2, 2).mean(axis=0)[::-1]
        self._extent = _shifted(self._extent, step, shape).joined(found)

    def update(self, velocity: Floats, now: Look, size: float) -> None:
        """`size` is its area over the usual: less if partly hidden, more if joined to a twin."""
        expected = self.expected(now.window.picture_shape)
        change = np.subtract(now.bounds or expected, expected)
        whole, alone = min(size, 1) ** 2, float(np.clip((1.3 - size) / 0.2, 0.1, 1))
        rate = np.where(change * (-1, -1, 1, 1) > 0, _GROWING * alone, _SHRINKING * whole)
        self._extent = Box(*np.round(expected + rate * change).astype(int).tolist())
        self._velocity = self._velocity + _TURNING * whole * alone * (velocity - self._velocity)


def _shifted(box: Box, step: Floats, shape: Shape) -> Box:
    """Moved by rows and columns, as far as the frame allows."""
    down = np.clip(round(step[0]), -box.top, shape[0] - box.bottom)
    across = np.clip(round(step[1]), -box.left, shape[1] - box.right)
    return box.moved(int(across), int(down))


def _carry(last: Look, before: Pyramid, window: Window, velocity: Floats, threads: int) -> Carried:
    """`last` is of the frame `before`, and `velocity` is the figure's so far."""
    earlier = Window.of(
        before, _shifted(window.box, -velocity, window.picture_shape), window.shape, threads
    )
    shift = np.subtract(window.box[:2], earlier.box[:2])[::-1]
    scale = np.divide(window.shape, window.box.shape)
    expected = (shift - velocity) * scale
    flow = core.backward_flow(
        window.own_pixels, earlier.own_pixels, expected[0], expected[1], threads
    )
    rows, columns = np.indices(window.shape, np.int32, sparse=True)
    steps = flow[..., :2].astype(np.int32)
    rows = (rows + steps[..., 0]).clip(0, window.shape[0] - 1)
    columns = (columns + steps[..., 1]).clip(0, window.shape[1] - 1)
    rigid = last.seen_from(earlier)
    log_odds = rigid.take(rows * window.shape[1] + columns)
    inside = log_odds[::3, ::3] > 0
    step = -(np.median(steps[::3, ::3][inside], axis=0) if inside.any() else expected)
    moved = (shift + step / scale).astype(np.float32)
    return Carried(
        log_odds, np.ascontiguousarray(flow[..., 2]), moved, rigid, np.asarray(step, np.float32)
    )
