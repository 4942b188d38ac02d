"""The IoU that a selection expects of itself."""

import numpy as np

from figureground._base.types import Floats
from figureground.extraction.boxes import Box
from figureground.extraction.hints import Hints
from figureground.extraction.look import Look
from figureground.extraction.selection import Selection
from figureground.models.objects import WHOLE, ObjectModel

_BOX_ROOM = 0.05  # of an object's span, that people leave on each side
_LOOSE_BOX = 0.6  # IoU: a box that fits worse was only drawn loosely


def features(selection: Selection, hints: Hints) -> Floats:
    look = selection.look
    is_first_click = hints.box is None and hints.figure.size + hints.ground.size == 1
    unhinted = hints.box is None and hints.figure.size == 0
    values = [
        1,
        look.expected_iou,
        _logit(look.stability),
        _logit(selection.agreement),
        look.kinds[WHOLE],
        is_first_click,
        hints.box is not None,
    ]
    values += [unhinted, unhinted * look.expected_iou, _box_fit(look, hints.box)]
    return np.array(values, np.float32)


def _box_fit(look: Look, box: Box | None) -> float:
    """A mask that falls short of a side of its box has often lost a part."""
    if box is None or look.bounds is None:
        return 0
    fit = look.bounds.grown(_BOX_ROOM, look.window.picture_shape).overlap(box)
    return _logit(max(fit, _LOOSE_BOX))


def expected_iou(selection: Selection, hints: Hints, model: ObjectModel) -> float:
    if selection.look.bounds is None:
        return 0.0
    return float(1 / (1 + np.exp(-(features(selection, hints) * model.calibration).sum())))


def soft_iou(probability: Floats) -> float:
    """The IoU of a mask with a truth that is drawn from its own probability."""
    inside = probability > 0.5
    return float(probability[inside].sum() / np.where(inside, 1, probability).sum().clip(1))


def _logit(share: float) -> float:
    return float(np.log((share + 0.01) / (1.01 - share)))
