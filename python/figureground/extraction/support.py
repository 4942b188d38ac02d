"""What the object network's detections say of a mask: whether it is one whole object."""

import numpy as np

from figureground._base.types import Floats
from figureground.extraction.look import Look


def cell_boxes(seen: Look) -> Floats:
    """(H/8, W/8, 4): the box that each cell of a look sees, within the look's view."""
    assert seen.detections is not None
    view, size = seen.window.box, np.tile(seen.window.shape[::-1], 2)
    scale = np.tile(view.shape[::-1], 2) / size
    return (seen.detections.boxes.clip(0, size) * scale + np.tile(view[:2], 2)).astype(np.float32)


def overlaps(boxes: Floats, box: Floats) -> Floats:
    """The IoU of each of (..., 4) boxes with one."""

    def area(corner: Floats, opposite: Floats) -> Floats:
        return (opposite - corner).clip(0).prod(axis=-1)

    shared = area(np.maximum(boxes[..., :2], box[:2]), np.minimum(boxes[..., 2:], box[2:]))
    either = area(boxes[..., :2], boxes[..., 2:]) + area(box[:2], box[2:]) - shared
    return np.divide(shared, either + 1e-6, dtype=np.float32)


def support(seen: Look, found: Look) -> tuple[float, float]:
    """Over the cells of `seen` that the mask of `found` covers: the mean score, and the mean IoU
    of their boxes with the mask's. A part of an object has the first without the second.
    """
    if seen.detections is None or found.bounds is None:
        return 0, 0
    scores = seen.detections.scores
    inside = found.covers(seen.window.box, scores.shape)
    if not inside.any():
        return 0, 0
    weights, boxes = scores[inside], cell_boxes(seen)[inside]
    fits = overlaps(boxes, np.array(found.bounds, np.float32))
    return float(weights.mean()), float(np.average(fits, weights=weights + 1e-6))
