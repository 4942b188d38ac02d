"""Puts a scene, the style and the scripts into one HTML file."""

import base64
import hashlib
import html
import io
import json
import string
import zlib
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from figureground._base.native import core
from figureground._base.types import PathLike
from figureground.drawing import colours, panels
from figureground.io import colour
from figureground.io.files import atomic_write, refuse_image_name
from figureground.io.picture import sampled
from figureground.segmentation.regions import Regions
from figureground.segmentation.scene import Scene

_LONGEST_SIDE = 1200  # pixels; keeps the page light and its slider smooth
_SCRIPTS = ("regions.js", "outlines.js", "stage.js", "controls.js")  # each uses those before it


def write_page(
    scene: Scene, path: PathLike, *, regions: Regions | None = None, title: str = "Scene"
) -> None:
    """Write the page to `path`. It opens at the cut `regions`, by default `scene.regions()`."""
    refuse_image_name(path, "a page", ".html")
    page = render_page(scene, regions=regions, title=title)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def render_page(scene: Scene, *, regions: Regions | None = None, title: str = "Scene") -> str:
    """The page's HTML."""
    regions = scene.regions() if regions is None else regions
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    return string.Template(_asset("page.html")).substitute(
        title=html.escape(title),
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src {_hash(script)}",
        style=style,
        script=script,
        scene=json.dumps(_describe(scene) | {"initialCount": len(regions)}),
    )


def _describe(scene: Scene) -> dict[str, Any]:
    """What the scripts read: numbers and base64 alone, so none of it can end its element."""
    leaves, (count, merges, levels) = scene.hierarchy.leaves, scene.hierarchy.tree
    height, width = shape = panels.shrunk_to_fit(leaves.shape, _LONGEST_SIDE)
    photo = io.BytesIO()
    panels.photo(scene.image, scene.profile, shape).save(photo, "JPEG", quality=90, subsampling=0)

    # Totals come from the full-size maps, so that the page reports what `Regions` does.
    shown = colour.to_srgb(scene.image, scene.profile)
    totals = [
        core.region_sums(leaves, count, scene.order, 1),
        core.region_byte_sums(leaves, count, shown, 1)[:, 1:],
    ]
    return {
        "width": width,
        "height": height,
        "fullHeight": leaves.shape[0],
        "fullWidth": leaves.shape[1],
        "photo": "data:image/jpeg;base64," + base64.b64encode(photo.getvalue()).decode(),
        "leaves": _packed(sampled(leaves, shape), "<i4"),
        "totals": _packed(np.column_stack(totals)[1:], "<f8"),
        "merges": _packed(merges, "<i4"),
        "levels": _packed(levels, "<f4"),
        "orderColours": colours.ORDER_COLOURS,
        "speckShare": colours.SPECK_SHARE,
    }


def _packed(values: ArrayLike, dtype: str) -> str:
    return base64.b64encode(zlib.compress(np.asarray(values, dtype).tobytes())).decode()


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    """Lets the browser use exactly this text, by the page's content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
