"""Split a photo into regions, order them from back to front, and cut out the figure.

    import figureground as fg

    scene = fg.segment("photo.jpg")
    labels = scene.regions().labels  # numbered from back to front
    fg.extract("photo.jpg").save("cutout.png")

`fg.metrics` scores results against people's labels. The other functions are `segment`'s stages.
"""

import importlib
from typing import TYPE_CHECKING, Any

from figureground.extraction import ColourModel, Cutout, extract, matte
from figureground.graphs.embedding import ConvergenceError, Embedding, angular_embedding
from figureground.graphs.graph import Graph
from figureground.io.images import read_image
from figureground.io.picture import Picture
from figureground.models.base import Model
from figureground.models.cues import Cues, detect_cues
from figureground.models.loading import load_model
from figureground.models.objects import ObjectModel
from figureground.models.settings import Settings
from figureground.objects.pipeline import objects
from figureground.objects.things import Object, Objects
from figureground.segmentation.contours import global_contours, spectral_contours
from figureground.segmentation.graph import (
    add_ordering,
    intervening_contour,
    pixel_graph,
    region_graph,
    region_order,
)
from figureground.segmentation.hierarchy import Hierarchy, owt_ucm
from figureground.segmentation.levels import calibrate, regroup
from figureground.segmentation.pipeline import segment
from figureground.segmentation.regions import Regions
from figureground.segmentation.resolution import enlarge, working_copy
from figureground.segmentation.scene import Scene, load
from figureground.segmentation.superpixels import superpixels
from figureground.video.tracking import Tracker, track

if TYPE_CHECKING:
    from figureground import metrics

__version__ = "0.1.0"

__all__ = [
    "ColourModel",
    "ConvergenceError",
    "Cues",
    "Cutout",
    "Embedding",
    "Graph",
    "Hierarchy",
    "Model",
    "Object",
    "ObjectModel",
    "Objects",
    "Picture",
    "Regions",
    "Scene",
    "Settings",
    "Tracker",
    "add_ordering",
    "angular_embedding",
    "calibrate",
    "detect_cues",
    "enlarge",
    "extract",
    "global_contours",
    "intervening_contour",
    "load",
    "load_model",
    "matte",
    "metrics",
    "objects",
    "owt_ucm",
    "pixel_graph",
    "read_image",
    "region_graph",
    "region_order",
    "regroup",
    "segment",
    "spectral_contours",
    "superpixels",
    "track",
    "working_copy",
]


def __getattr__(name: str) -> Any:
    if name == "metrics":  # on first use, which keeps `import figureground` quick
        return importlib.import_module("figureground.metrics")
    # Not in `__all__`, so that `import *` and `help` work without scikit-learn.
    if name in ("SpectralClustering", "SpectralEmbedding"):
        return getattr(importlib.import_module("figureground.estimators"), name)
    raise AttributeError(f"module 'figureground' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
