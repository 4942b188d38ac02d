"""How likely each of the network's masks is to be one whole object."""

import numpy as np

from figureground._base.types import Floats, Mask
from figureground.extraction.look import Look
from figureground.extraction.support import support
from figureground.models.objects import WHOLE

_SAME_OBJECT = 0.7  # IoU
_CLEAR_OUTLINE = 0.5  # a mean level of the hierarchy
_FAINT, _CLOSED_OUTLINE = 0.05, 0.8  # a level, and the share of an outline that should be above it
_SOME_OUTLINE = 0.15  # of a clear and closed one: below this, confidence falls to 0
# Of a logistic regression on `features`, onto the mask's overlap with people's objects.
# `python -m bench.fit_judge` fits them.
_WEIGHTS = np.array(
    [-3.24, -0.02, -0.35, 0.79, 1.42, 0.85, 1.85, 1.62, -0.17, 1.0, 0.62], np.float32
)
_MAIN_ODDS = 1.0  # log-odds, added for the main object: it keeps a subject whole


def features(looks: list[Look], cells: Mask, overviews: list[Look], levels: Floats) -> Floats:
    """A row for each look. `cells` are their masks, on the grid of the hierarchy's `levels`."""
    flat = cells.reshape(len(cells), -1)
    shared = np.array([np.count_nonzero(flat[:, row], axis=1) for row in flat])
    area = shared.diagonal()
    votes = (shared > _SAME_OBJECT * (area + area[:, None] - shared)).sum(axis=1)
    rows = [_of_one(seen, overviews) for seen in looks]
    return np.column_stack([rows, np.log(votes.clip(1)), _outlined(cells, levels)])


def confidences(rows: Floats, is_main: Mask) -> Floats:
    likelihood = 1 / (1 + np.exp(-np.einsum("ij,j", rows, _WEIGHTS) - _MAIN_ODDS * is_main))
    return likelihood * np.minimum(rows[:, -1] / _SOME_OUTLINE, 1)


def _of_one(seen: Look, overviews: list[Look]) -> list[float]:
    score, fit = support(seen, seen)
    scores, fits = np.transpose([support(other, seen) for other in overviews])
    shares = np.log(np.add([seen.kinds[WHOLE], score, scores.mean()], 0.03))
    return [1, seen.stability, *shares, fit, fits.max(), (scores * fits).max(), seen.cut_sides]


def _outlined(cells: Mask, levels: Floats) -> Floats:
    """From 0 to 1: how well the hierarchy bears out each mask's outline."""
    sums = np.zeros((3, len(cells)), np.float32)
    for masks, strength in ((cells, levels), (cells.transpose(0, 2, 1), levels.T)):
        crossing, level = masks[:, 1:] != masks[:, :-1], np.maximum(strength[1:], strength[:-1])
        sums += [(crossing * term).sum(axis=(1, 2)) for term in (True, level, level > _FAINT)]
    mean, seen = sums[1:] / np.maximum(sums[0], 1)
    return np.minimum(mean / _CLEAR_OUTLINE, 1) * np.minimum(seen / _CLOSED_OUTLINE, 1) ** 8
