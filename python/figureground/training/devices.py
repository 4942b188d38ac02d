"""Where a network trains, and in what precision."""

from contextlib import AbstractContextManager

import torch
from numpy.typing import ArrayLike
from torch import Tensor


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def is_gpu() -> bool:
    return device().type == "cuda"


def tensor(values: ArrayLike) -> Tensor:
    """A copy on the device, for which a GPU need not finish its work first."""
    return torch.tensor(values).to(device(), non_blocking=True)


def mixed_precision() -> AbstractContextManager[None]:
    """bfloat16 where it is in hardware; where it is emulated, single precision is quicker."""
    if is_gpu():
        is_quick = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
        is_quick = is_wide and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.autocast(device().type, torch.bfloat16, enabled=is_quick)
