"""Split a photo into regions, order them from back to front, and cut out the figure.

    import figureground as fg

    scene = fg.segment("photo.jpg")
    labels = scene.regions().labels  # numbered from back to front
    fg.extract("photo.jpg").save("cutout.png")

`fg.metrics` scores results against people's labels. The other functions are `segment`'s stages.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from figureground.cues import Cues
from figureground.embedding import ConvergenceError, Embedding, angular_embedding
from figureground.extraction import ColourModel, Cutout, extract
from figureground.graph import add_ordering, intervening_contour
from figureground.hierarchy import Hierarchy, owt_ucm
from figureground.models import Model, detect_cues, load_model
from figureground.pipeline import segment
from figureground.regions import Regions
from figureground.scene import Scene, load
from figureground.settings import Settings
from figureground.spectral import spectral_contours

if TYPE_CHECKING:
    from figureground import metrics

__version__ = "0.1.0"

__all__ = [
    "ColourModel",
    "ConvergenceError",
    "Cues",
    "Cutout",
    "Embedding",
    "Hierarchy",
    "Model",
    "Regions",
    "Scene",
    "Settings",
    "add_ordering",
    "angular_embedding",
    "detect_cues",
    "extract",
    "intervening_contour",
    "load",
    "load_model",
    "metrics",
    "owt_ucm",
    "segment",
    "spectral_contours",
]


def __getattr__(name: str) -> ModuleType:
    if name == "metrics":  # on first use, which keeps `import figureground` quick
        return importlib.import_module("figureground.metrics")
    raise AttributeError(f"module 'figureground' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
