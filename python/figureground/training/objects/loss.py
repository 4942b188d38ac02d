"""What the object network's masks are fitted to minimise. `detection` has the boxes' part."""

import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.training.objects.network import Outputs


def losses(outputs: Outputs, truth: Tensor, kind: Tensor) -> tuple[Tensor, Tensor]:
    """Each view's loss, and its IoU."""
    coarse_truth = F.adaptive_avg_pool2d(truth, outputs.coarse_mask.shape[2:])
    blurred = F.interpolate(coarse_truth, truth.shape[2:], mode="bilinear")
    near_outline = 1 + 5 * (blurred - truth).abs()
    found, wanted = outputs.mask.detach() > 0, truth > 0.5
    ious = (found & wanted).sum((1, 2, 3)) / (found | wanted).sum((1, 2, 3)).clamp(min=1)
    losses = (
        _mask_loss(outputs.mask, truth, near_outline)
        + 0.3 * _mask_loss(outputs.coarse_mask, coarse_truth, torch.ones_like(coarse_truth))
        + 0.3 * F.binary_cross_entropy_with_logits(outputs.expected_iou, ious, reduction="none")
        + 0.05 * F.cross_entropy(outputs.kinds, kind, reduction="none")
    )
    return losses, ious


def _mask_loss(log_odds: Tensor, truth: Tensor, emphasis: Tensor) -> Tensor:
    """Weighted cross-entropy, and one minus the soft IoU where there is an object."""
    pixels, inside = (1, 2, 3), log_odds.sigmoid()
    entropy = F.binary_cross_entropy_with_logits(log_odds, truth, emphasis, reduction="none")
    shared = (inside * truth).sum(pixels)
    soft_iou = (shared + 1) / ((inside + truth).sum(pixels) - shared + 1)
    has_object = truth.amax(pixels) > 0
    return 1.5 * entropy.sum(pixels) / emphasis.sum(pixels) + (1 - soft_iou) * has_object
