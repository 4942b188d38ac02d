"""Gradient descent, resumable from a checkpoint."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from figureground.io.files import atomic_write
from figureground.training import devices
from figureground.training.muon import Muon

#: From a step's number to the network's inputs, followed by its targets.
Batches = Callable[[int], Sequence[Tensor]]
#: From the network's output and its targets to the terms of the loss, by name.
Losses = Callable[[Tensor, Tensor], dict[str, Tensor]]
#: The peak learning rates of the backbone and of the rest.
Rates = tuple[float, float]

_WARM_UP_STEPS, _DECAY_SHARE = 60, 0.75
_WEIGHT_DECAY = 0.04
_CHECKPOINT_SECONDS = 120
_SHOWN_STEP = 20  # to read a GPU's numbers is to wait for it


class Descent:
    """Moves the network to the device, and steps on its weights."""

    def __init__(self, network: nn.Module, rates: Rates) -> None:
        self.network = network.to(devices.device(), memory_format=torch.channels_last).train()
        self._optimiser = Muon(network, *rates, weight_decay=_WEIGHT_DECAY)

    def step(self, loss: Tensor, step: int, done: float) -> None:
        """`done` is the share of the run that is over. The rates warm up, hold and decay."""
        schedule = min((step + 1) / _WARM_UP_STEPS, 1, (1 - done) / _DECAY_SHARE)
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * schedule
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self._optimiser.step()

    def resume(self, checkpoint: Path) -> int:
        """Loads it, if there is one, and returns the number of steps that are done."""
        if not checkpoint.exists():
            return 0
        state = torch.load(checkpoint, map_location=devices.device(), weights_only=True)
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        return state["step"]

    def save(self, checkpoint: Path, step: int) -> None:
        parts = {"network": self.network.state_dict(), "optimiser": self._optimiser.state_dict()}
        with atomic_write(checkpoint) as file:
            torch.save(parts | {"step": step}, file)

    def run(
        self,
        taken: Callable[[range], Iterable[dict[str, Tensor]]],
        steps: int,
        checkpoint: Path,
        progress: bool,
    ) -> None:
        """`taken` takes the steps that are left, and yields figures to show after each.

        The network ends on the CPU, ready to be used.
        """
        first, saved = self.resume(checkpoint), time.monotonic()
        left = taken(range(first, steps))
        bar = tqdm(left, "network", steps, initial=first, disable=not progress)
        for count, figures in enumerate(bar, first + 1):
            if count % _SHOWN_STEP == 0:
                bar.set_postfix({name: f"{x.item():.3f}" for name, x in figures.items()}, False)
            if time.monotonic() > saved + _CHECKPOINT_SECONDS or count == steps:
                self.save(checkpoint, count)
                saved = time.monotonic()
        self.network.to("cpu", memory_format=torch.contiguous_format).eval()


def fit_network(
    network: nn.Module,
    batches: Batches,
    losses: Losses,
    steps: int,
    rates: Rates,
    checkpoint: Path,
    progress: bool,
) -> None:
    """In place, for a network that gives maps."""
    descent, device = Descent(network, rates), devices.device()

    def taken(left: range) -> Iterator[dict[str, Tensor]]:
        for step in left:
            batch = (x.to(device, memory_format=torch.channels_last) for x in batches(step))
            *inputs, wanted = batch
            terms = losses(network(*inputs), wanted)
            descent.step(torch.stack(list(terms.values())).sum(), step, step / steps)
            yield terms

    descent.run(taken, steps, checkpoint, progress)
