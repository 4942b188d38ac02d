"""The IoU that a selection expects of itself."""

import numpy as np

from figureground._base.types import Floats
from figureground.extraction.hints import Hints
from figureground.extraction.look import Look
from figureground.extraction.selection import Selection
from figureground.models.objects import WHOLE, ObjectModel

_MARGIN = 2.0  # log-odds, on either side of the threshold


def stability(look: Look) -> float:
    """How little the mask hangs on its threshold, from 0 to 1."""
    sure, possible = (int(np.count_nonzero(look.log_odds > level)) for level in (_MARGIN, -_MARGIN))
    return sure / max(possible, 1)


def features(selection: Selection, hints: Hints) -> Floats:
    look = selection.look
    is_first_click = hints.box is None and hints.figure.size + hints.ground.size == 1
    unhinted = hints.box is None and hints.figure.size == 0
    values = [
        1,
        look.expected_iou,
        _logit(stability(look)),
        _logit(selection.agreement),
        look.kinds[WHOLE],
        is_first_click,
        hints.box is not None,
    ]
    return np.array([*values, unhinted, unhinted * look.expected_iou], np.float32)


def expected_iou(selection: Selection, hints: Hints, model: ObjectModel) -> float:
    if selection.look.bounds is None:
        return 0.0
    return float(1 / (1 + np.exp(-(features(selection, hints) * model.calibration).sum())))


def soft_iou(probability: Floats) -> float:
    """The IoU of a mask with a truth that is drawn from its own probability."""
    inside = probability > 0.5
    return float(probability[inside].sum() / max(np.where(inside, 1, probability).sum(), 1))


def _logit(share: float) -> float:
    return float(np.log((share + 0.01) / (1.01 - share)))
