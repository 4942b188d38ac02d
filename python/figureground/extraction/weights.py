"""How much each kind of evidence counts. `python -m bench.guided_weights` fits the values."""

import json
from collections.abc import Mapping
from pathlib import Path

Weights = Mapping[str, float]

PATH = Path(__file__).with_name("weights.json")

#: One set each for a box and for the whole frame, with and without the detector's figure map.
FITTED: Mapping[str, Weights] = json.loads(PATH.read_text())


def set_name(*, boxed: bool, with_figure: bool) -> str:
    return ("box" if boxed else "frame") + (" with figure" if with_figure else "")
