"""What the object network's detections say: where whole objects are."""

from typing import NamedTuple

import numpy as np

from figureground._base.types import Floats
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box, frame
from figureground.extraction.look import Look, look
from figureground.extraction.support import cell_boxes, overlaps
from figureground.extraction.window import Window, network_shape

_LEAST_SCORE = 0.08
_SAME_BOX, _NEIGHBOUR = 0.6, 0.45  # IoUs: of cells that vote together, and that are suppressed
_LONE_DOUBT = 0.6  # of a box that one cell gave; each further one multiplies it by as much
_FULL_SHARE = 0.01  # of the picture: smaller boxes rank lower


class Detection(NamedTuple):
    box: Box
    place: tuple[int, int]  # the row and column of its surest cell


def overview(request: Request, side: int) -> Look:
    """A look at the whole frame, in its own proportions and with the area of a square of `side`."""
    shape = request.picture.shape
    grid = network_shape(shape, side, enlarge=True)
    return look(request, Window.of(request.pyramid, frame(shape), grid, request.threads))


def detected(overviews: list[Look], count: int) -> list[Detection]:
    """By non-maximum suppression with box voting, the likeliest first."""
    shape = overviews[0].window.picture_shape
    cells = np.concatenate([_cells(seen) for seen in overviews])
    cells = cells[cells[:, 0] > _LEAST_SCORE]
    scores, places, boxes = cells[:, 0], cells[:, 1:3].astype(int), cells[:, 3:]
    found: list[tuple[float, Detection]] = []
    left = scores.copy()
    while left.any() and len(found) < 2 * count:
        best = int(left.argmax())
        fits = overlaps(boxes, boxes[best])
        fits[best] = 1
        voters = fits > _SAME_BOX
        mean = np.average(boxes[voters], axis=0, weights=scores[voters] ** 2)
        box = Box(*np.r_[np.floor(mean[:2]), np.ceil(mean[2:])].astype(int).tolist())
        size = min(box.area / frame(shape).area / _FULL_SHARE, 1) ** 0.25
        rank = scores[best] * (1 - _LONE_DOUBT ** voters.sum()) * size
        found.append((-rank, Detection(box.clipped(shape), tuple(places[best].tolist()))))
        left[fits > _NEIGHBOUR] = 0
    return [detection for _, detection in sorted(found)[:count]]


def _cells(seen: Look) -> Floats:
    """A row for each cell of an overview: its score, its row and column, and its box."""
    assert seen.detections is not None
    scores = seen.detections.scores
    places = (
        (np.indices(scores.shape).transpose(1, 2, 0) + 0.5) / scores.shape * seen.window.box.shape
    )
    return np.dstack([scores, places, cell_boxes(seen)]).reshape(-1, 7)
