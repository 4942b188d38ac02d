"""Which of several looks at a click shows the whole object: no part of it, and no group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from figureground._base.types import Floats
from figureground.extraction.look import Look
from figureground.extraction.support import support

# Of a softmax over `features`, for the highest IoU. `python -m bench.fit_choice` fits them.
_WEIGHTS = np.array([11.5, 5.0, 5.8, -1.8, 6.6, -6.7, 3.8], np.float32)
_SAMPLES = 24, 24  # of a mask's box, at which masks are compared
_SAME_OBJECT = 0.75  # IoU
_NEGLIGIBLE = 0.02  # a chance


def _overlaps(looks: Sequence[Look]) -> tuple[Floats, Floats]:
    """The IoU of each pair of masks, and the share of the row's that lies in the column's."""
    areas = np.array([seen.area for seen in looks], np.float32) + 1e-6
    shared = np.diag(areas)
    ranked = np.argsort(areas, kind="stable").tolist()
    for rank, small in enumerate(ranked):
        if (box := looks[small].bounds) is not None:
            own = looks[small].covers(box, _SAMPLES)
            for large in ranked[rank + 1 :]:
                share = (own & looks[large].covers(box, _SAMPLES)).sum() / max(int(own.sum()), 1)
                shared[small, large] = shared[large, small] = share * areas[small]
    return shared / (areas + areas[:, None] - shared), shared / areas[:, None]


def features(looks: Sequence[Look], overlaps: tuple[Floats, Floats] | None = None) -> Floats:
    """A row for each look. The first is of the whole frame."""
    ious, inside = overlaps or _overlaps(looks)
    part_of = inside - ious
    quality = 1 / (1 + np.exp([-seen.expected_iou for seen in looks]))
    columns = [
        quality * [np.prod(support(seen, seen)) for seen in looks],
        [np.prod(support(looks[0], seen)) for seen in looks],
        [seen.stability for seen in looks],
        [seen.cut_sides for seen in looks],
        np.average(ious, axis=1, weights=quality),
        (part_of * quality**3).max(axis=1),
        part_of.mean(axis=0),
    ]
    return np.array(columns, np.float32).T


def chances(rows: Floats) -> Floats:
    log_odds = np.einsum("ij,j", rows, _WEIGHTS)
    odds = np.exp(log_odds - log_odds.max())
    return odds / odds.sum()


def blended(glances: Sequence[Look], closer: Sequence[Look]) -> tuple[Look, float]:
    """Their mean, by their chances, in the view of a closer look; and its mean IoU with them."""
    looks, first = [*glances, *closer], len(glances)
    overlaps = _overlaps(looks)
    weights, ious = chances(features(looks, overlaps)), overlaps[0]
    agreements = np.einsum("ij,j", ious, weights)
    main = first + int(agreements[first:].argmax())
    for index, twins in enumerate(ious[:first, first:] > _SAME_OBJECT):
        if twins.any():  # they draw the same object more finely
            weights[first:] += weights[index] * twins / twins.sum()
            weights[index] = 0
    weights[weights < _NEGLIGIBLE] = 0
    window, mean = looks[main].window, np.zeros_like(looks[main].log_odds)
    for index in np.flatnonzero(weights).tolist():
        mean += weights[index] / weights.sum() * np.tanh(looks[index].seen_from(window) / 2)
    log_odds = 2 * np.arctanh(mean.clip(-0.9999, 0.9999))
    return replace(looks[main], log_odds=log_odds), float(ious[main].mean())
