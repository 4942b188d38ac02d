"""Puts a scene, the style and the scripts into one HTML file."""

import base64
import hashlib
import html
import json
import string
from importlib import resources
from typing import Any

import numpy as np

from figureground._base import checks
from figureground._base.native import core
from figureground._base.types import PathLike, Shape
from figureground.drawing import colours, panels
from figureground.io import colour
from figureground.io.files import atomic_write, refuse_image_name
from figureground.io.picture import sampled
from figureground.objects.pipeline import objects as find_objects
from figureground.objects.things import Objects
from figureground.segmentation.regions import Regions
from figureground.segmentation.scene import Scene
from figureground.viewer.inline import data_url, packed
from figureground.viewer.layers import describe_objects

_LONGEST_SIDE = 1200  # pixels; keeps the page light and its slider smooth
# Each uses those before it.
_SCRIPTS = ("regions.js", "outlines.js", "stage.js", "parallax.js", "controls.js")


def write_page(
    scene: Scene,
    path: PathLike,
    *,
    regions: Regions | None = None,
    objects: Objects | bool = True,
    title: str = "Scene",
) -> None:
    """Write the page to `path`. It opens at the cut `regions`, by default `scene.regions()`.

    `objects` is `fg.objects(scene)`, True to find them now, or False to leave them out.
    """
    refuse_image_name(path, "a page", ".html")
    page = render_page(scene, regions=regions, objects=objects, title=title)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def render_page(
    scene: Scene,
    *,
    regions: Regions | None = None,
    objects: Objects | bool = True,
    title: str = "Scene",
) -> str:
    """The page's HTML."""
    regions = scene.regions() if regions is None else regions
    shape = panels.shrunk_to_fit(scene.hierarchy.shape, _LONGEST_SIDE)
    data = _describe(scene, shape) | {"initialCount": len(regions)}
    if objects is not False:
        found = find_objects(scene) if objects is True else objects
        data |= describe_objects(scene, checks.instance("objects", found, Objects), shape)
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    return string.Template(_asset("page.html")).substitute(
        title=html.escape(title),
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src {_hash(script)}",
        style=style,
        script=script,
        scene=json.dumps(data),
    )


def _describe(scene: Scene, shape: Shape) -> dict[str, Any]:
    """What the scripts read: numbers and base64 alone, so none of it can end its element."""
    leaves, (count, merges, levels) = scene.hierarchy.leaves, scene.hierarchy.tree

    # Totals come from the full-size maps, so that the page reports what `Regions` does.
    shown = colour.to_srgb(scene.image, scene.profile)
    totals = [
        core.region_sums(leaves, count, scene.order, 1),
        core.region_byte_sums(leaves, count, shown, 1)[:, 1:],
    ]
    return {
        "width": shape[1],
        "height": shape[0],
        "fullHeight": leaves.shape[0],
        "fullWidth": leaves.shape[1],
        "photo": data_url(panels.photo(scene.image, scene.profile, shape), "JPEG"),
        "leaves": packed(sampled(leaves, shape), "<i4"),
        "totals": packed(np.column_stack(totals)[1:], "<f8"),
        "merges": packed(merges, "<i4"),
        "levels": packed(levels, "<f4"),
        "orderColours": colours.ORDER_COLOURS,
        "speckShare": colours.SPECK_SHARE,
    }


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    """Lets the browser use exactly this text, by the page's content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
