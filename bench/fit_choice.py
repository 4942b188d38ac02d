"""Fits the weights in `extraction/choice.py`, on COCO `tune` and the held-out ECSSD photos."""

import numpy as np
from scipy import optimize, special

from bench.masks import Photo, coco_objects, held_photos
from bench.timing import each
from figureground.annotations.clicks import next_click
from figureground.extraction import choice
from figureground.extraction.assignment import Request
from figureground.extraction.hints import Hints
from figureground.extraction.look import Look
from figureground.extraction.selection import glances_and_closer_looks
from figureground.extraction.window import Pyramid

_SUBJECT_WEIGHT = 3  # COCO's objects are small, and would teach it to prefer parts
_RESTRAINT = 0.5


def _iou(seen: Look, photo: Photo) -> float:
    shared = (seen.mask & seen.window.nearest(photo.mask)).mean() * seen.window.box.area
    return shared / (seen.area + photo.mask.sum() - shared)


def _case(photo: Photo) -> np.ndarray:
    """A row for each look: its features, then its IoU."""
    ((row, column),) = next_click(np.zeros_like(photo.mask), photo.mask)["figure_points"]
    click = np.array([row * photo.mask.shape[1] + column], np.int32)
    glances, closer = glances_and_closer_looks(Request(Pyramid(photo.picture), Hints(figure=click)))
    looks = glances + closer
    return np.c_[choice.features(looks), [_iou(seen, photo) for seen in looks]]


def main() -> None:
    cases = each(_case, coco_objects("tune")) + each(_case, held_photos()) * _SUBJECT_WEIGHT
    spreads = np.concatenate(cases)[:, :-1].std(axis=0)

    def loss(weights: np.ndarray) -> float:
        ious = sum(special.softmax(c[:, :-1] @ (weights / spreads)) @ c[:, -1] for c in cases)
        return _RESTRAINT * weights @ weights / 2 - ious

    print((optimize.minimize(loss, 0 * spreads, tol=0.01).x / spreads).round(1).tolist())


if __name__ == "__main__":
    main()
