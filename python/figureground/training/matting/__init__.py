"""Fits the matting network to made-up photos. Needs the `train` extra."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tqdm import trange

from figureground.models import runtime
from figureground.models.matting import ARCHITECTURE
from figureground.training import export
from figureground.training.descent import fit_network
from figureground.training.matting import crops
from figureground.training.matting.network import Deployed, MattingNetwork
from figureground.training.matting.scenes import made_up
from figureground.training.objects.corpus import Photo

_RATES = 0, 4.5e-3  # it has no backbone


def train(
    photos: Sequence[Photo], *, draws: int, steps: int, checkpoint: Path, progress: bool
) -> runtime.Network:
    """Figures come from the photos that have a main mask, and grounds from all of them."""
    numbers = trange(draws, desc="composing", unit="photo", disable=not progress)
    drawn = (made_up(photos, np.random.default_rng(number)) for number in numbers)
    if not (scenes := [scene for scene in drawn if scene is not None]):
        raise ValueError("no photo has a mask of its main object, expected some to cut out")
    torch.manual_seed(0)
    network = MattingNetwork()
    batches = partial(crops.batch, scenes)
    fit_network(network, batches, crops.losses, steps, _RATES, checkpoint, progress)
    return export.to_runtime(Deployed(network), ARCHITECTURE)
