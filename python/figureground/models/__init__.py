"""Sources of cues: the two shipped models, and those that users train."""

from __future__ import annotations

import functools
from pathlib import Path

from numpy.typing import ArrayLike

from figureground import archive, checks, images
from figureground.cues import Cues
from figureground.files import PathLike
from figureground.models.base import FORMAT, Model
from figureground.models.classic import ClassicModel
from figureground.models.learned import LearnedModel
from figureground.settings import Settings
from figureground.threads import thread_count

__all__ = ["KINDS", "ClassicModel", "LearnedModel", "Model", "detect_cues", "load_model", "resolve"]

KINDS: dict[str, type[Model]] = {model.kind: model for model in (LearnedModel, ClassicModel)}


def _read(path: PathLike) -> Model:
    with archive.read(path, FORMAT) as (header, arrays):
        return KINDS[header["kind"]].from_arrays(arrays, Settings(**header["settings"]))


@functools.cache
def _shipped(kind: str) -> Model:
    return _read(Path(__file__).with_name(f"{kind}.npz"))


def load_model(path: PathLike) -> Model:
    """Read a file that `figureground train` wrote; or "learned" or "classic", the shipped ones."""
    if isinstance(path, str) and path in KINDS:
        return _shipped(path)
    if not Path(path).exists():
        raise FileNotFoundError(f"there is no {path}, expected learned, classic or a model file")
    return _read(path)


def resolve(cues: object) -> Model:
    if isinstance(cues, Model):
        return cues
    if isinstance(cues, str) and cues in KINDS:
        return _shipped(cues)
    given = repr(cues) if isinstance(cues, str | Path) else f"of type {type(cues).__name__}"
    raise ValueError(
        f"cues is {given}, expected 'learned', 'classic', fg.load_model(path) or fg.Cues(edges)"
    )


def detect_cues(
    image: images.ImageLike | images.Picture,
    model: str | Model = "learned",
    *,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    threads: int | None = None,
) -> Cues:
    """The contours of a photo and their ownership, at the photo's own resolution.

    `model` is "learned", "classic", or one from `load_model`.
    """
    if not isinstance(model, Model):
        model = _shipped(checks.choice("model", model, KINDS))
    picture = images.load(image, mask=mask, value_range=value_range)
    return model.detect(picture, thread_count(threads))
