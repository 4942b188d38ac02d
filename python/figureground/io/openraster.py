"""OpenRaster 0.0.6, the layered format that GIMP, Krita and MyPaint share."""

import zipfile
from collections.abc import Iterable
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from figureground._base.types import Bytes, PathLike
from figureground.io.encoding import png_bytes
from figureground.io.files import atomic_write, refuse_image_name

_THUMBNAIL_SIDE = 256


def write(
    path: PathLike,
    merged: Bytes,
    layers: Iterable[tuple[str, Bytes, int, int]],
    dpi: tuple[float, float] | None,
) -> None:
    """`layers` are names, sRGB pixels, and their left and top, from back to front."""
    refuse_image_name(path, "a file of layers", ".ora")
    sizes = {"w": merged.shape[1], "h": merged.shape[0]} | dict(
        zip(("xres", "yres"), dpi or (), strict=False)
    )
    image = ElementTree.Element(
        "image", {k: str(round(v)) for k, v in sizes.items()}, version="0.0.6"
    )
    stack = ElementTree.SubElement(image, "stack")
    scale = min(_THUMBNAIL_SIDE / max(merged.shape[:2]), 1)
    thumbnail = Image.fromarray(merged).resize(
        [max(int(n * scale), 1) for n in merged.shape[1::-1]]
    )
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "image/openraster")  # first, and not compressed
        for number, (name, pixels, left, top) in enumerate(layers):
            archive.writestr(source := f"data/{number}.png", png_bytes(pixels))
            stack.insert(
                0, ElementTree.Element("layer", name=name, src=source, x=str(left), y=str(top))
            )
        archive.writestr("stack.xml", ElementTree.tostring(image, "utf-8", xml_declaration=True))
        archive.writestr("mergedimage.png", png_bytes(merged))
        archive.writestr("Thumbnails/thumbnail.png", png_bytes(np.asarray(thumbnail)))
