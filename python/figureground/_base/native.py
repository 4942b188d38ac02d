"""Loads the build of the C++ core that suits this processor."""

import importlib
import importlib.util
import os
from typing import TYPE_CHECKING

from numpy._core._multiarray_umath import __cpu_features__

_VARIABLE = "FIGUREGROUND_LEVEL"
_AVX2 = ("AVX2", "FMA3", "F16C")
_NEEDS = {"avx512": (*_AVX2, "AVX512_SKX"), "avx2": _AVX2, "baseline": ()}

#: The instruction sets that are both installed and supported here, fastest first.
INSTRUCTION_SETS = tuple(
    name
    for name, features in _NEEDS.items()
    if all(__cpu_features__.get(feature) for feature in features)
    and importlib.util.find_spec(f"figureground._core_{name}")
)
if not INSTRUCTION_SETS:
    raise ImportError("figureground's C++ core is not built; install it with `pip install .`")

INSTRUCTION_SET = os.environ.get(_VARIABLE) or INSTRUCTION_SETS[0]
if INSTRUCTION_SET not in INSTRUCTION_SETS:
    raise ImportError(
        f"{_VARIABLE} is {INSTRUCTION_SET!r}, expected one of {', '.join(INSTRUCTION_SETS)}"
    )

if TYPE_CHECKING:
    import figureground._core as core  # the stub that all the levels share
else:
    core = importlib.import_module(f"figureground._core_{INSTRUCTION_SET}")

__all__ = ["INSTRUCTION_SET", "INSTRUCTION_SETS", "core"]
