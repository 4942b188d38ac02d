"""The result of `objects`."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from figureground._base.types import Bytes, Labels, Mask, PathLike
from figureground.extraction.boxes import Box
from figureground.io import coco, colour, openraster
from figureground.io.picture import Picture
from figureground.io.polygons import outlines
from figureground.objects.layers import Layer, filled_ground, layer

_CATEGORY = "object"


@dataclass(frozen=True, eq=False)
class Object:
    """One whole thing in a photo."""

    label: int  #: its number in `Objects.labels`, which is its index plus 1
    box: tuple[int, int, int, int]  #: left, top, right, bottom
    confidence: float  #: from 0 to 1
    hides: tuple[Object, ...] = field(repr=False)  #: the objects that it touches and is in front of
    _labels: Labels = field(repr=False)

    @property
    def mask(self) -> Mask:
        """(H, W), its visible pixels."""
        return self._labels == self.label


@dataclass(frozen=True, eq=False, repr=False)
class Objects(Sequence[Object]):
    """The whole things in a photo, from back to front. No two share a pixel."""

    labels: Labels  #: (H, W): 0 for the ground, and i + 1 for object i
    _things: tuple[Object, ...]
    _picture: Picture
    _threads: int

    def __len__(self) -> int:
        return len(self._things)

    def __getitem__(self, index: Any) -> Any:
        return self._things[index]

    def __repr__(self) -> str:
        return f"<{len(self)} object{'s' * (len(self) != 1)} in shape {self.labels.shape}>"

    def layers(self) -> list[Layer]:
        """Each object with soft edges, cropped and placed, from back to front."""
        return [layer(self._picture, thing.mask, Box(*thing.box), self._threads) for thing in self]

    @cached_property
    def ground(self) -> Bytes:
        """(H, W, 3): the photo without its objects. The fill is smooth; it invents no texture."""
        return filled_ground(self._picture.rgb8(), self.labels > 0, self._threads)

    def plot(self) -> Image.Image:
        """The photo beside its objects, numbered. Red is in front."""
        from figureground.drawing.sheet import objects_sheet  # whose fonts are slow to import

        return objects_sheet(self._picture.rgb8(), self._picture.profile, self.labels, len(self))

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.plot().save(file, "PNG")
        return file.getvalue()

    def to_coco(self, file_name: str, *, polygons: bool = False) -> dict[str, Any]:
        """A COCO data set of this photo, in RLE or polygons, with `score` and `hides` added."""
        things = (
            (
                _CATEGORY,
                t.mask,
                {"score": t.confidence, "hides": [other.label for other in t.hides]},
            )
            for t in self
        )
        return coco.data_set(str(file_name), self._picture.shape, things, polygons=polygons)

    def to_labelme(self, image_path: str) -> dict[str, Any]:
        """A LabelMe file's content. `image_path` leads from that file to the photo."""
        common = {"label": _CATEGORY, "shape_type": "polygon", "flags": {}}
        shapes = [
            common | {"points": polygon.tolist(), "group_id": thing.label}
            for thing in self
            for polygon in outlines(thing.mask)
        ]
        return {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": str(image_path),
            "imageData": None,
            "imageHeight": self.labels.shape[0],
            "imageWidth": self.labels.shape[1],
        }

    def save_layers(self, path: PathLike) -> None:
        """Write an OpenRaster file, `.ora`, of the ground and the layers, in sRGB."""
        picture = self._picture
        opacity = np.ones(picture.shape) if picture.alpha is None else picture.alpha
        opacity = (255 * opacity * (True if picture.mask is None else picture.mask)).round()

        def shown(rgb: Bytes, alpha: Any) -> Bytes:
            rgb = colour.to_srgb(np.ascontiguousarray(rgb), picture.profile)
            return np.dstack([rgb, alpha.astype(np.uint8)])

        layers = [("ground", shown(self.ground, opacity), 0, 0)]
        for number, (rgba, left, top) in enumerate(self.layers(), 1):
            layers.append((f"object {number}", shown(rgba[..., :3], rgba[..., 3]), left, top))
        openraster.write(path, shown(picture.rgb8(), opacity), layers, picture.dpi)
