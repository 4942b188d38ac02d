"""Split a photo into regions, order them from back to front, and cut out the figure.

    import figureground as fg

    scene = fg.segment("photo.jpg")
    labels = scene.regions().labels  # numbered from back to front
    fg.extract("photo.jpg").save("cutout.png")

`fg.metrics` scores results against people's labels. The other functions are `segment`'s stages.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from figureground import metrics
    from figureground.extraction.colours import ColourModel
    from figureground.extraction.cutout import Cutout
    from figureground.extraction.matting import matte
    from figureground.extraction.pipeline import extract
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

__version__ = "0.1.0"

# The estimators are left out, so that `import *` and `help` work without scikit-learn.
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

# A module is imported when one of its names is first used, so a program pays only for those.
_NAMES = {
    "extraction.colours": "ColourModel",
    "extraction.cutout": "Cutout",
    "extraction.matting": "matte",
    "extraction.pipeline": "extract",
    "graphs.embedding": "ConvergenceError Embedding angular_embedding",
    "graphs.graph": "Graph",
    "io.images": "read_image",
    "io.picture": "Picture",
    "models.base": "Model",
    "models.cues": "Cues detect_cues",
    "models.loading": "load_model",
    "models.objects": "ObjectModel",
    "models.settings": "Settings",
    "objects.pipeline": "objects",
    "objects.things": "Object Objects",
    "segmentation.contours": "global_contours spectral_contours",
    "segmentation.graph": "add_ordering intervening_contour pixel_graph region_graph region_order",
    "segmentation.hierarchy": "Hierarchy owt_ucm",
    "segmentation.levels": "calibrate regroup",
    "segmentation.pipeline": "segment",
    "segmentation.regions": "Regions",
    "segmentation.resolution": "enlarge working_copy",
    "segmentation.scene": "Scene load",
    "segmentation.superpixels": "superpixels",
    "video.tracking": "Tracker track",
    "estimators": "SpectralClustering SpectralEmbedding",
}

importlib.import_module("figureground._base.native")  # a core that cannot run fails now
# The first import of the folder `objects` would take the name of the function.
importlib.import_module("figureground.objects")
del globals()["objects"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return importlib.import_module("figureground.metrics")
    for module, names in _NAMES.items():
        if name in names.split():
            globals()[name] = getattr(importlib.import_module(f"figureground.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'figureground' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
