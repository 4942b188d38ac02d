"""Reads model files of every released format, the shipped ones among them."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np

from figureground._base import checks
from figureground._base.types import PathLike
from figureground.io import archive
from figureground.models import classic, learned, objects
from figureground.models.base import FORMAT, Arrays, Model
from figureground.models.objects import ObjectModel
from figureground.models.settings import CLASSIC_TRUST, Settings

ARCHITECTURES: dict[str, type[Model | ObjectModel]] = {
    classic.ARCHITECTURE: classic.ClassicModel,
    learned.ARCHITECTURE: learned.LearnedModel,
    objects.ARCHITECTURE: ObjectModel,
}
CUE_MODELS = ("learned", "classic")
SHIPPED = {name: Path(__file__).with_name(f"{name}.npz") for name in (*CUE_MODELS, "objects")}

_FORMAT_1_ARCHITECTURES = {"classic": "mpb-shapemes-1", "learned": "cue-network-1"}


def _from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """It named no architecture, and kept the weights that judge merges among the settings."""
    if weights := dict(header["settings"]).get("merging"):
        arrays = {**arrays, "merge_weights": np.array(weights, np.float32)}
    header = header | {"settings": header["settings"] | {"merging": bool(weights)}}
    if header["kind"] == "classic":
        header = header | {"settings": {"ownership_trust": CLASSIC_TRUST} | header["settings"]}
    return header | {"architecture": _FORMAT_1_ARCHITECTURES[header["kind"]]}, arrays


def _read(path: PathLike) -> Model | ObjectModel:
    with archive.read(path, FORMAT) as stored:
        header, arrays = _from_format_1(*stored) if stored[0]["version"] == 1 else stored
        name = header["architecture"]
        if (kind := ARCHITECTURES.get(name)) is not None:
            if issubclass(kind, ObjectModel):
                return kind.from_arrays(name, arrays)
            return kind.from_arrays(name, arrays, Settings(**header["settings"]))
    raise ValueError(
        f"{path} has the architecture {name!r}, expected one of {', '.join(ARCHITECTURES)}: "
        "upgrade figureground to read it"
    )


@functools.cache
def _shipped(name: str) -> Any:
    return _read(SHIPPED[name])


def load_model(path: PathLike) -> Any:
    """Read a file that `figureground train` wrote, or name a shipped model.

    "learned" and "classic" are each a `Model` of cues, and "objects" is an `ObjectModel`.
    """
    if isinstance(path, str) and path in SHIPPED:
        return _shipped(path)
    if not Path(path).exists():
        raise FileNotFoundError(
            f"there is no {path}, expected {', '.join(SHIPPED)} or a model file"
        )
    return _read(path)


def cue_model(cues: object, name: str = "cues") -> Model:
    """The model that the argument called `name` stands for."""
    if isinstance(cues, Model):
        return cues
    if isinstance(cues, str) and cues in CUE_MODELS:
        return _shipped(cues)
    given = repr(cues) if isinstance(cues, str | Path) else f"of type {type(cues).__name__}"
    own = " or fg.Cues(edges)" if name == "cues" else ""
    raise ValueError(f"{name} is {given}, expected 'learned', 'classic', fg.load_model(path){own}")


def object_model(model: object) -> ObjectModel:
    """None is the shipped one."""
    return _shipped("objects") if model is None else checks.instance("model", model, ObjectModel)
