"""Gradient descent on the cue network, resumable from a checkpoint."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from figureground.training import checkpoints
from figureground.training.datasets import Example
from figureground.training.learned.augmentation import Views
from figureground.training.learned.loss import losses
from figureground.training.learned.network import CueNetwork

_BATCH = 6
_PEAK_RATES = 3e-4, 3e-3  # of the backbone and of the decoder
_CHECKPOINT_STEPS = 100


def fit_network(
    network: CueNetwork,
    examples: Sequence[Example],
    steps: int,
    rate: float,
    checkpoint: Path,
    progress: bool,
) -> None:
    """Fit in place, at `rate` times the learning rates that suit a new decoder."""
    device = checkpoints.device()
    network.to(device, memory_format=torch.channels_last).train()
    decoder = [p for name, p in network.named_parameters() if not name.startswith("backbone")]
    groups = [{"params": list(network.backbone.parameters())}, {"params": decoder}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    first = checkpoints.resume(checkpoint, network, optimiser)

    if first < steps:
        views = Views(examples)
    bar = tqdm(range(first, steps), "network", steps, initial=first, disable=not progress)
    for step in bar:
        schedule = min((step + 1) / 60, 1, 1.5 * (1 - step / steps))  # warm up, hold, decay
        for group, peak in zip(optimiser.param_groups, _PEAK_RATES, strict=True):
            group["lr"] = peak * rate * schedule
        images, wanted = views.batch(_BATCH, seed=step * len(examples))
        outputs = network(images.to(device, memory_format=torch.channels_last))
        terms = losses(outputs, wanted.to(device))
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        bar.set_postfix({name: f"{term.item():.3f}" for name, term in terms.items()}, False)
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            checkpoints.save(checkpoint, network, optimiser, step + 1)
    network.to("cpu", memory_format=torch.contiguous_format).eval()
