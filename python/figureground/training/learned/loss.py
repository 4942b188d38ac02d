"""What the network is fitted to minimise."""

import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.training.learned import targets
from figureground.training.learned.network import Outputs

# A missed contour costs this many false ones. Full class balance, about 15, would blur the ridge.
CONTOUR_EMPHASIS = 2.5
_WEIGHTS = {"contour": 1.0, "orientation": 0.04, "ownership": 0.35, "figure": 0.15}


def losses(outputs: Outputs, target: Tensor) -> dict[str, Tensor]:
    """The weighted terms, whose sum is the loss."""
    half = F.avg_pool2d(target, 2)
    quarter = F.avg_pool2d(half, 2)
    terms = {
        "contour": F.binary_cross_entropy_with_logits(
            outputs.contour[:, 0],
            target[:, targets.CONTOUR],
            target[:, targets.CONTOUR_WEIGHT],
            pos_weight=target.new_full((), CONTOUR_EMPHASIS),
        ),
        "orientation": _orientation(outputs.orientation, half[:, targets.ORIENTATION]),
        "ownership": _ownership(outputs.ownership, half[:, targets.OWNERSHIP]),
        "figure": _figure(
            outputs.figure[:, 0], quarter[:, targets.FIGURE], quarter[:, targets.FIGURE_WEIGHT]
        ),
    }
    return {name: _WEIGHTS[name] * term for name, term in terms.items()}


def _split(vectors: Tensor) -> tuple[Tensor, Tensor]:
    length = torch.hypot(vectors[:, 0], vectors[:, 1])
    return vectors / (length[:, None] + 1e-6), length


def _weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    # The floor keeps a batch with a few labelled pixels from taking a full-sized step.
    return (values * weight).sum() / (weight.sum() + 0.005 * weight.numel())


def _orientation(predicted: Tensor, wanted: Tensor) -> Tensor:
    direction, weight = _split(wanted)
    return _weighted_mean((predicted - direction).square().sum(1), weight)


def _ownership(predicted: Tensor, wanted: Tensor) -> Tensor:
    direction, weight = _split(wanted)
    across = (predicted * direction).sum(1)
    along = predicted[:, 0] * direction[:, 1] - predicted[:, 1] * direction[:, 0]
    return _weighted_mean(F.softplus(-across) + 0.02 * along.square(), weight)


def _figure(logit: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy, plus one minus the soft IoU of each view."""
    entropy = F.binary_cross_entropy_with_logits(logit, wanted, reduction="none")
    predicted = logit.sigmoid()
    shared = (predicted * wanted * weight).sum((1, 2))
    union = ((predicted + wanted) * weight).sum((1, 2)) - shared
    missed = 1 - (shared + 1) / (union + 1)
    return _weighted_mean(entropy, weight) + _weighted_mean(missed, weight.mean((1, 2)))
