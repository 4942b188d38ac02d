"""Gradient descent on a network that gives maps, resumable from a checkpoint."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from figureground.training import checkpoints
from figureground.training.muon import Muon

#: From a step's number to the network's inputs, followed by its targets.
Batches = Callable[[int], Sequence[Tensor]]
#: From the network's output and its targets to the terms of the loss, by name.
Losses = Callable[[Tensor, Tensor], dict[str, Tensor]]

_PEAK_RATES = 3e-4, 3e-3  # of the backbone and of the decoder
_CHECKPOINT_STEPS = 100


def fit_network(
    network: nn.Module,
    batches: Batches,
    losses: Losses,
    steps: int,
    rate: float,
    checkpoint: Path,
    progress: bool,
) -> None:
    """Fit in place, at `rate` times the learning rates that suit a new decoder."""
    device = checkpoints.device()
    network.to(device, memory_format=torch.channels_last).train()
    optimiser = Muon(network, *_PEAK_RATES, weight_decay=0.03)
    first = checkpoints.resume(checkpoint, network, optimiser)

    bar = tqdm(range(first, steps), "network", steps, initial=first, disable=not progress)
    for step in bar:
        schedule = min((step + 1) / 60, 1, 1.5 * (1 - step / steps))  # warm up, hold, decay
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * rate * schedule
        *inputs, wanted = (x.to(device, memory_format=torch.channels_last) for x in batches(step))
        terms = losses(network(*inputs), wanted)
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        bar.set_postfix({name: f"{term.item():.3f}" for name, term in terms.items()}, False)
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            checkpoints.save(checkpoint, network, optimiser, step + 1)
    network.to("cpu", memory_format=torch.contiguous_format).eval()
