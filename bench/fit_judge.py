"""Fits the weights in `objects/judging.py`, on COCO `tune` and 20 held-out ECSSD photos."""

import itertools

import numpy as np
from sklearn.linear_model import LogisticRegression

import figureground as fg
from bench.masks import Photo, coco_objects, held_photos, iou
from bench.timing import each
from figureground.extraction.assignment import Request
from figureground.extraction.window import Pyramid
from figureground.io.picture import sampled
from figureground.objects.search import candidates

_WRONG, _RIGHT = 0.35, 0.8  # IoUs with the nearest of people's objects


def _cases(things: list[Photo]) -> np.ndarray:
    """A row for each candidate: its features, then that IoU."""
    picture = things[0].picture
    found = candidates(Request(Pyramid(picture)), fg.segment(picture, threads=1))
    assert found is not None
    truths = [sampled(thing.mask, found.cells.shape[1:]) for thing in things]
    return np.c_[found.features, [max(iou(mask, t) for t in truths) for mask in found.cells]]


def main() -> None:
    photos = [list(group) for _, group in itertools.groupby(coco_objects("tune"), lambda p: p.name)]
    cases = np.concatenate(each(_cases, photos + [[photo] for photo in held_photos(20)]))
    rows, right = cases[:, 1:-1], np.interp(cases[:, -1], (_WRONG, _RIGHT), (0, 1))
    classes = np.repeat([1, 0], len(rows))
    fitted = LogisticRegression(alpha=2, max_iter=300)
    fitted.fit(np.r_[rows, rows], classes, np.r_[right, 1 - right])
    print(np.r_[fitted.intercept_, fitted.coef_[0]].round(2).tolist())


if __name__ == "__main__":
    main()
