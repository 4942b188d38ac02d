"""Where a network trains, and how a run that was stopped goes on."""

from pathlib import Path

import torch
from torch import nn

from figureground.io.files import atomic_write


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def resume(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Loads the checkpoint, if there is one, and returns the number of steps that are done."""
    if not path.exists():
        return 0
    state = torch.load(path, map_location=device(), weights_only=True)
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    return state["step"]


def save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}
    with atomic_write(path) as file:
        torch.save(state, file)
