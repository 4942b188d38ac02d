"""The next click of a user who sees a mask's mistakes. For a whole batch, on its device."""

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from figureground.models.objects import CLICK_RADIUS, FIGURE, GROUND, PRIOR
from figureground.training import devices
from figureground.training.objects.prompts import DEEPEST

_PREFERENCE = 8  # the power of a point's depth that gives its odds
_WITH_PRIOR = 0.75


def _depths(regions: Tensor) -> Tensor:
    """The chessboard distance to the outside, by repeated erosion."""
    outside, depths = F.pad(1 - regions, (1, 1, 1, 1), value=1), regions.clone()
    for _ in range(DEEPEST - 1):
        outside = F.max_pool2d(outside, 3, 1, 1)
        depths += 1 - outside[..., 1:-1, 1:-1]
    return depths


def corrected(hints: Tensor, found: Tensor, truth: Tensor, random: Generator) -> Tensor:
    """The hints after one more click, on the thickest mistake. The masks are (N, side, side)."""
    count, side = len(hints), hints.shape[-1]
    mistakes = torch.stack([truth & ~found, found & ~truth], 1)
    depths = _depths(mistakes[..., 1::2, 1::2].float())
    deepest = depths.amax((2, 3))
    is_chosen = F.one_hot(deepest.argmax(1), 2).bool() & (deepest > 0)
    odds = ((depths * is_chosen[..., None, None]).sum(1).flatten(1) ** _PREFERENCE).double()
    odds = odds.cumsum(1)
    drawn = torch.searchsorted(odds, devices.tensor(1 - random.random((count, 1))) * odds[:, -1:])
    places = torch.arange(side, device=hints.device)
    down, across = (places - (2 * at + 1) for at in (drawn // (side // 2), drawn % (side // 2)))
    disc = down[:, :, None] ** 2 + across[:, None] ** 2 < (CLICK_RADIUS * side) ** 2

    hints = hints.clone()
    for plane, is_clicked in zip((FIGURE, GROUND), is_chosen.T, strict=True):
        hints[:, plane] |= disc & is_clicked[:, None, None]
    hints[:, PRIOR] = found & devices.tensor(random.random((count, 1, 1)) < _WITH_PRIOR)
    return hints
