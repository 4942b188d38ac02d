"""Muon (Jordan et al. 2024) for matrices and kernels, and AdamW for the other weights.

Muon steps along the nearest semi-orthogonal matrix to the momentum, so that rare directions move as
far as common ones. It needs fewer steps, which is what a CPU is short of.
"""

import torch
from torch import Tensor, nn

_QUINTIC = 3.4445, -4.775, 2.0315  # takes any singular value to about 1 in five iterations
_ITERATIONS = 5
_LEAST_SIDE = 16  # of a matrix; heads and depthwise kernels are left to AdamW
_ADAM_RMS = 0.2  # of AdamW's typical step, so that both take the same rates (Liu et al. 2025)


def orthogonalised(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x, (linear, cubic, quintic) = matrix / (matrix.norm() + 1e-12), _QUINTIC
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def _is_matrix(name: str, weights: Tensor) -> bool:
    # A squeeze-and-excitation layer sees one vector a view, so its gradient has a low rank.
    return weights.ndim > 1 and min(weights.shape[:2]) >= _LEAST_SIDE and ".se." not in name


class Muon(torch.optim.AdamW):
    """Each group's `peak` is its learning rate, which the caller's schedule scales into `lr`."""

    def __init__(
        self, network: nn.Module, backbone_rate: float, decoder_rate: float, *, weight_decay: float
    ) -> None:
        groups: dict[tuple[float, float, bool], list[Tensor]] = {}
        for name, weights in network.named_parameters():
            if weights.requires_grad:
                peak = backbone_rate if name.startswith("backbone") else decoder_rate
                key = peak, weight_decay * (weights.ndim > 1), _is_matrix(name, weights)
                groups.setdefault(key, []).append(weights)
        options = [
            {"params": weights, "peak": peak, "weight_decay": decay, "orthogonal": orthogonal}
            for (peak, decay, orthogonal), weights in groups.items()
        ]
        super().__init__(options, betas=(0.9, 0.98), fused=True)

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weights in group["params"] if group["orthogonal"] else ():
                if (gradient := weights.grad) is None:
                    continue
                if not (state := self.state[weights]):  # AdamW resumes only a state with a step
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
                momentum = state["momentum"]
                momentum.lerp_(gradient, 1 - group["betas"][0])
                direction = orthogonalised(gradient.lerp(momentum, group["betas"][0]).flatten(1))
                length = group["lr"] * _ADAM_RMS * max(direction.shape) ** 0.5
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(direction.reshape(weights.shape), alpha=length)
                weights.grad = None  # which AdamW skips
        super().step()
