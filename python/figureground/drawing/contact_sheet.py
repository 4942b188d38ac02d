"""Photos beside their cutouts, for checking many at a glance."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from figureground._base.types import PathLike
from figureground.drawing.panels import shrunk_to_fit
from figureground.io import decoding
from figureground.io.images import read_image
from figureground.io.picture import Picture, sampled

_SIDE, _GAP, _CAPTION, _COLUMNS, _SQUARE = 240, 10, 20, 3, 10  # pixels, but for the columns


def contact_sheet(entries: Iterable[tuple[str, Picture, PathLike]]) -> Image.Image:
    """Each entry is a caption, a photo, and the file of its result."""
    cells = [_cell(*entry) for entry in entries]
    width, height = (side + _GAP for side in cells[0].size)
    size = min(len(cells), _COLUMNS) * width + _GAP, -(-len(cells) // _COLUMNS) * height + _GAP
    sheet = Image.new("RGB", size, "white")
    for index, cell in enumerate(cells):
        sheet.paste(cell, (_GAP + index % _COLUMNS * width, _GAP + index // _COLUMNS * height))
    return sheet


def _cell(caption: str, photo: Picture, result: PathLike) -> Image.Image:
    cell = Image.new("RGB", (2 * _SIDE, _SIDE + _CAPTION), "white")
    ImageDraw.Draw(cell).text((0, 2), caption, "black", ImageFont.load_default(13))
    cell.paste(_thumbnail(photo), (0, _CAPTION))
    stored = decoding.read_file(result)
    cutout = _thumbnail(replace(read_image(stored.samples), profile=stored.profile))
    if stored.alpha is not None:
        opacity = sampled(stored.alpha, (cutout.height, cutout.width))
        squares = (np.indices(opacity.shape) // _SQUARE).sum(axis=0) % 2
        board = Image.fromarray((205 + 35 * squares).astype(np.uint8)).convert("RGB")
        seen = Image.fromarray((opacity * (255 / max(opacity.max(), 1e-9))).astype(np.uint8))
        cutout = Image.composite(cutout, board, seen)
    cell.paste(cutout, (_SIDE, _CAPTION))
    return cell


def _thumbnail(picture: Picture) -> Image.Image:
    return Image.fromarray(picture.resized(shrunk_to_fit(picture.shape, _SIDE)).shown().rgb8())
