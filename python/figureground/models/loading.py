"""Reads model files of every released format, the shipped ones among them."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np

from figureground._base.types import PathLike
from figureground.io import archive
from figureground.models import classic, learned
from figureground.models.base import FORMAT, Arrays, Model
from figureground.models.settings import Settings

ARCHITECTURES: dict[str, type[Model]] = {
    classic.ARCHITECTURE: classic.ClassicModel,
    learned.ARCHITECTURE: learned.LearnedModel,
}
SHIPPED = {name: Path(__file__).with_name(f"{name}.npz") for name in ("learned", "classic")}

_FORMAT_1_ARCHITECTURES = {"classic": "mpb-shapemes-1", "learned": "cue-network-1"}


def _from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """It named no architecture, and kept the weights that judge merges among the settings."""
    if weights := header["settings"].get("merging"):
        arrays = {**arrays, "merge_weights": np.array(weights, np.float32)}
    return header | {"architecture": _FORMAT_1_ARCHITECTURES[header["kind"]]}, arrays


def _read(path: PathLike) -> Model:
    with archive.read(path, FORMAT) as stored:
        header, arrays = _from_format_1(*stored) if stored[0]["version"] == 1 else stored
        name = header["architecture"]
        if name in ARCHITECTURES:
            return ARCHITECTURES[name].from_arrays(name, arrays, Settings(**header["settings"]))
    raise ValueError(
        f"{path} has the architecture {name!r}, expected one of {', '.join(ARCHITECTURES)}: "
        "upgrade figureground to read it"
    )


@functools.cache
def _shipped(name: str) -> Model:
    return _read(SHIPPED[name])


def load_model(path: PathLike) -> Model:
    """Read a file that `figureground train` wrote; or "learned" or "classic", the shipped ones."""
    if isinstance(path, str) and path in SHIPPED:
        return _shipped(path)
    if not Path(path).exists():
        raise FileNotFoundError(f"there is no {path}, expected learned, classic or a model file")
    return _read(path)


def cue_model(cues: object, name: str = "cues") -> Model:
    """The model that the argument called `name` stands for."""
    if isinstance(cues, Model):
        return cues
    if isinstance(cues, str) and cues in SHIPPED:
        return _shipped(cues)
    given = repr(cues) if isinstance(cues, str | Path) else f"of type {type(cues).__name__}"
    own = " or fg.Cues(edges)" if name == "cues" else ""
    raise ValueError(f"{name} is {given}, expected 'learned', 'classic', fg.load_model(path){own}")
