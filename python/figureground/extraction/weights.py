"""How much each kind of evidence counts. `python -m bench.guided_weights` fits the values."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

Weights = Mapping[str, float]

#: Good contours and ownership, with a figure map or without; or the classic ones, trusted less.
Kind = Literal["figure", "contours", "classic"]

PATH = Path(__file__).with_name("weights.json")

#: A set of weights for each kind of cue, in a box and in the whole frame.
FITTED: Mapping[str, Weights] = json.loads(PATH.read_text())


def set_name(kind: Kind, *, boxed: bool) -> str:
    return f"{'box' if boxed else 'frame'}-{kind}"
