"""The objects and the ground behind them, as small pictures for the page."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base.native import core
from figureground._base.types import Floats, Shape
from figureground.drawing import panels
from figureground.io import colour
from figureground.io.picture import sampled
from figureground.objects.layers import Layer
from figureground.objects.things import Objects
from figureground.segmentation.scene import Scene
from figureground.viewer.inline import data_url, packed


def describe_objects(scene: Scene, objects: Objects, shape: Shape) -> dict[str, Any]:
    """What the scripts read, for a picture of `shape`."""
    if (found := objects.labels.shape) != (full := scene.hierarchy.shape):
        raise ValueError(f"objects has shape {found}, expected the scene's {full}")
    if not objects:
        return {}
    ground = panels.photo(objects.ground, scene.profile, shape)
    ground.putalpha(Image.fromarray(sampled(scene.hierarchy.leaves, shape) > 0))
    areas, totals = core.region_sums(objects.labels, len(objects), scene.nearness, 1)[1:].T
    nearness = _spaced(totals / areas, scene.nearness)
    return {
        "ground": {"image": data_url(ground, "WEBP"), "left": 0, "top": 0, "nearness": 0},
        "objectLabels": packed(sampled(objects.labels, shape), "<i4"),
        "objects": [
            _shrunk(layer, scene, shape)
            | {"label": thing.label, "area": area, "nearness": near}
            | {"confidence": thing.confidence, "hides": [other.label for other in thing.hides]}
            for thing, layer, area, near in zip(
                objects, objects.layers(), areas.tolist(), nearness.tolist(), strict=True
            )
        ],
    }


def _spaced(means: NDArray[np.float64], everywhere: Floats) -> NDArray[np.float64]:
    """Up to 1 and rising: half by the scene's nearness, half by rank so that no two move as one."""
    shares = np.interp(means, (everywhere.min(), everywhere.max()), (0, 1))
    return (np.maximum.accumulate(shares) + np.arange(1, len(means) + 1) / len(means)) / 2


def _shrunk(layer: Layer, scene: Scene, shape: Shape) -> dict[str, Any]:
    """Resampled on the grid of the whole picture, so that it lies exactly on its ground."""
    rgb = colour.to_srgb(np.ascontiguousarray(layer.rgba[..., :3]), scene.profile)
    image = Image.fromarray(np.dstack([rgb, layer.rgba[..., 3]]))
    step = np.divide(scene.hierarchy.shape, shape)[::-1]  # x and y, as are the next
    corner = np.array([layer.left, layer.top])
    first, last = np.floor(corner / step), np.ceil((corner + image.size) / step)
    start, end = first * step - corner, last * step - corner
    origin = np.floor(start)
    padded = image.crop((*origin.tolist(), *np.ceil(end).tolist()))
    box = (*(start - origin).tolist(), *(end - origin).tolist())
    small = padded.resize((last - first).astype(int).tolist(), Image.Resampling.HAMMING, box)
    return {"image": data_url(small, "WEBP"), "left": first[0], "top": first[1]}
